"""Loads the team's rules and says which apply to a path."""
