"""Recognises secrets and masks them."""
