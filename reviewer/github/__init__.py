"""Reviews a pull request, posts the result and keeps its `reviewer` status."""
