"""Reads changes and revisions out of git."""
