"""The server behind `reviewer serve`. Needs the `web` extra."""
