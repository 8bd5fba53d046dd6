"""Settings, and the folders that they name on the user's machine."""
