"""The rule packs and templates that ship with the package."""
