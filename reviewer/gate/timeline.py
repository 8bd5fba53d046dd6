"""Tells from a pull request's events what someone had before them when they wrote a command."""

from collections.abc import Sequence
from datetime import timedelta

from reviewer.gate.commands import Command
from reviewer.gate.host import Event, PullRequest

RETARGETED = "The target branch changed after the comment."
_UPDATE_LAG = timedelta(seconds=2)  # A comment is itself an update, which the host may note a moment later.


def may_have_changed_since(command: Command, pull: PullRequest) -> bool:
    """Tells, without the events, whether anything at all has happened since a command, such as a new target branch."""
    written = command.comment.created_at
    return bool(written and pull.updated_at and pull.updated_at > written + _UPDATE_LAG)


def was_retargeted_since(command: Command, events: Sequence[Event]) -> bool:
    written = command.comment.created_at
    return any(event.kind == "retargeted" and (written is None or event.at >= written) for event in events)


def why_outdated(command: Command, commit: str, events: Sequence[Event]) -> str | None:
    """Returns why a dismissal or override may not be meant for `commit` and the present base, or None if it is.

    An override is for the head of its time. A dismissal may be for a finding of any commit up to then.
    """
    written = command.comment.created_at
    pushes = [event for event in events if event.kind == "pushed" and written and event.at < written]
    if written is None or not pushes:
        return "The host does not show which commit the comment was written for."
    if was_retargeted_since(command, events):
        return RETARGETED
    if command.verb == "override":
        pushes = [max(pushes, key=lambda push: push.at)]
    if all(push.commit != commit for push in pushes):
        return "A push came after the comment."
    return None
