"""Repeats a request to a host a few times, without doing anything twice."""

import time
from collections.abc import Callable
from typing import Any

from reviewer.gate.host import Comment, Host, HostError, RateLimitError

LONGEST_PAUSE = 60
_PAUSES = (1, 3)  # Seconds before the second and the third try.
pause = time.sleep


class TransientError(Exception):
    """One try failed in a way that may pass. `seconds` is how long the host asks to be left alone."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


def with_retries(send: Callable[[], Any], already_done: Callable[[], object] | None = None) -> Any:
    """Returns what `send` does. While that raises TransientError it is tried again, and at last HostError is raised.

    An error does not prove that the host stored nothing. So a retry first asks `already_done`, and returns its answer
    if that is true.
    """
    for usual_pause in (*_PAUSES, None):
        try:
            return send()
        except TransientError as error:
            failure = error
        if usual_pause is None:
            break
        seconds = usual_pause if failure.seconds is None else failure.seconds
        if seconds > LONGEST_PAUSE:
            break
        pause(seconds)
        if already_done and (answer := already_done()):
            return answer
    message = f"{failure}. Run it again later."
    if failure.seconds is not None:
        raise RateLimitError(message, failure.seconds)
    raise HostError(message)


def find_posted(host: Host, body: str) -> Comment | None:
    """Finds our comment with this text, which its marker makes unique."""
    for comment in host.comments():
        if comment.own and comment.body.strip() == body.strip():
            return comment
    return None


def has_changed(host: Host, comment: Comment) -> bool:
    """Tells whether an edit must not be repeated: it went through, or another job has written newer things."""
    return comment not in host.comments()
