"""Tells from a pull request's events what someone had before them when they wrote a command."""

from collections.abc import Sequence

from reviewer.gate.commands import Command
from reviewer.gate.host import Event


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
        return "The target branch changed after the comment."
    if command.verb == "override":
        pushes = [max(pushes, key=lambda push: push.at)]
    if all(push.commit != commit for push in pushes):
        return "A push came after the comment."
    return None
