"""GitLab and GitLab CI."""
