"""Talks to the model: endpoints, requests, tools, budget and cache."""
