"""What the past pull requests of a team tell: figures for `reviewer stats`, and notes for `reviewer learn`."""
