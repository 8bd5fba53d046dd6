"""Turns a Review into text, one module a format."""
