"""The errors that the package raises on purpose."""


class ReviewerError(Exception):
    """Bad usage, settings, rules or input. The message names the cause and the cure; commands exit 2."""
