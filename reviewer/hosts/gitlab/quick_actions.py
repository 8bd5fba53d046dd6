"""Keeps GitLab from running a line of our comments, such as `/merge`, as a quick action.

A quick action starts in the first column, so such a line is sent with one more space. That goes for fenced code too,
since GitLab's versions disagree on where a fence ends.
"""

import re

_SLASH_LINE = re.compile(r"^(?= */\w)", re.MULTILINE)
_ADDED_SPACE = re.compile(r"^ (?= */\w)", re.MULTILINE)


def escape(body: str) -> str:
    """Returns the text to send. Carriage returns go first, because GitLab deletes them before it looks."""
    return _SLASH_LINE.sub(" ", body.replace("\r", ""))


def unescape(body: str) -> str:
    """Returns one of our comments as it was before `escape`."""
    return _ADDED_SPACE.sub("", body)
