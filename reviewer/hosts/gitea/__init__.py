"""Gitea and Gitea Actions."""
