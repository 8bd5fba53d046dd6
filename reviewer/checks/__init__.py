"""The checks that need no model: patterns, SQL, secrets and silencers."""
