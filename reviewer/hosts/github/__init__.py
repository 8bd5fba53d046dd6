"""GitHub and GitHub Actions."""
