"""The `/reviewer` commands in people's comments, and what dismissals and overrides do to the record."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from reviewer.domain import digest
from reviewer.github.event import Comment, Event, Pull
from reviewer.github.memory import Decision, Record, Thread, is_marked, remembered
from reviewer.secrets.masking import mask

_COMMAND = re.compile(r"/reviewer(?:\s+(\S+)\s*(.*))?", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r"\A(?:[^\S\n]*(?:>.*)?\n)*\s*")  # What GitHub's "Quote reply" puts first.
_NEXT_COMMAND = re.compile(r"[^\n]*\n\s*(?=/reviewer\s)", re.IGNORECASE)
_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.MULTILINE)
_MISPLACED = re.compile(r"^[ \t]*`?/reviewer (?:dismiss|override|review|ask)\b", re.IGNORECASE | re.MULTILINE)
_ID = re.compile(r"(?=.*\d)[0-9a-f]{6,16}")
_LONGEST_REASON = 200
_MOST_COMMANDS = 20  # In one comment.
_MOST_SEEN = 500


class History(Protocol):
    """What only GitHub can tell about a command."""

    def may_write(self, login: str) -> bool: ...

    def had_status(self, sha: str, before: str) -> bool: ...

    def retargeted_after(self, time: str | None) -> bool: ...


@dataclass(frozen=True)
class Command:
    comment: Comment
    verb: str
    text: str

    @property
    def key(self) -> str:
        return digest(self.comment.id, self.comment.thread, self.verb, self.text)[:10]


def parse_commands(comment: Comment) -> list[Command]:
    """The lines that open a comment. After any other text, or a question, a command may be merely quoted."""
    rest = _QUOTED.sub("", comment.body.lstrip("\ufeff")).strip()
    commands: list[Command] = []
    while len(commands) < _MOST_COMMANDS and (found := _COMMAND.fullmatch(rest)):
        verb = (found[1] or "").lower().rstrip(":,.!")
        line = _NEXT_COMMAND.match(rest) if verb != "ask" else None
        end = line.end() if line else len(rest)
        commands.append(Command(comment, verb, rest[found.start(2) : end].strip() if found[2] else ""))
        rest = rest[end:]
    return commands


def has_misplaced_command(comment: Comment) -> bool:
    """Whether someone may have meant a command that does not count, and now waits."""
    written = _MISPLACED.findall(_FENCED.sub("", comment.body))
    return len(written) > len(parse_commands(comment)) and not is_marked(comment)


def decide(
    record: Record,
    commands: Iterable[Command],
    threads: Mapping[str, Thread],
    pull: Pull,
    event: Event,
    history: History,
) -> Record:
    """Takes in every command not yet looked at, so none depends on its own job's having run, or written last."""
    of_this_event = parse_commands(event.comment) if event.comment else []
    for command in commands:
        own = command in of_this_event
        if command.verb not in ("dismiss", "override") or decided(record, command):
            continue
        fresh = command.key not in record.seen
        if not (fresh or own):
            continue
        record = with_seen(record, [command])
        if not history.may_write(command.comment.author):
            continue
        if command.verb == "dismiss":
            target, reason = named_finding(command, record, threads)
        else:
            target, reason = overridden_head(command, pull, history, event if own else None, fresh=fresh), command.text
            if target and history.retargeted_after(command.comment.created_at):
                continue
        # A mended typo is no new judgement of code that has changed since.
        again = any((d.comment, d.target) == (command.comment.id, target) for d in record.decisions)
        if target and reason and not again:
            entries = remembered(record.outcome, threads).entries
            decision = Decision(
                kind="dismiss" if command.verb == "dismiss" else "override",
                key=command.key,
                by=command.comment.author,
                reason=as_reason(reason),
                target=target,
                base=pull.base,
                code=next((e.code for e in entries if e.finding.fingerprint == target), ""),
                comment=command.comment.id,
            )
            record = replace(record, decisions=(*record.decisions, decision))
    return record


def as_reason(text: str) -> str:
    return " ".join(mask(text).split())[:_LONGEST_REASON]


def decided(record: Record, command: Command) -> bool:
    return any(decision.key == command.key for decision in record.decisions)


def with_seen(record: Record, commands: Iterable[Command]) -> Record:
    keys = dict.fromkeys((*record.seen, *(command.key for command in commands)))
    return replace(record, seen=tuple(keys)[-_MOST_SEEN:])


def named_finding(command: Command, record: Record, threads: Mapping[str, Thread]) -> tuple[str | None, str]:
    """The fingerprint that the command's first word or else its thread stands for, and the rest of its text."""
    first, rest = [*command.text.split(maxsplit=1), "", ""][:2]
    prefix = first.strip("`#[]():,.;").lower()
    known = {*threads, *(entry.finding.fingerprint for entry in record.outcome.entries)}
    named = [fingerprint for fingerprint in known if len(prefix) >= 6 and fingerprint.startswith(prefix)]
    if len(named) == 1:
        return named[0], rest
    if command.verb == "dismiss" and _ID.fullmatch(prefix):  # Mistyped, and maybe not meant for this thread.
        return None, rest
    here = (thread.fingerprint for thread in threads.values() if thread.comment.id == command.comment.thread)
    return next(here, None), command.text


def overridden_head(command: Command, pull: Pull, history: History, own: Event | None, *, fresh: bool) -> str | None:
    """A comment names no commit. It holds for the present head unless that may have been pushed after it."""
    if own and own.head:
        return own.head if own.head == pull.head else None
    written, pushed = command.comment.created_at, pull.pushed_at
    if not (written and pushed) or written == pushed:
        return pull.head if own and fresh else None
    # In a busy repository the later push was to another branch. A fork's author could have pushed an old commit again.
    return pull.head if pushed < written or (not pull.fork and history.had_status(pull.head, written)) else None
