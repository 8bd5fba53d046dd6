"""Runs a review: triage, the model's passes, the findings and the cache of answers."""
