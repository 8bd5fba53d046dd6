"""Chooses the code that the model sees, and lays it out in requests."""
