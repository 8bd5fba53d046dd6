"""The errors that the package raises on purpose."""


class ReviewerError(Exception):
    """Bad usage, settings, rules or input. The message names the cause and the cure; commands exit 2."""


class FetchError(ReviewerError):
    """A shared pack cannot be had right now. The rules that name it may be sound, so commands exit 3."""
