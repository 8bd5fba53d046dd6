"""The team's rules: loading them, and all that is checked without a model."""
