"""What is remembered about a pull request, and the hidden markers in our own comments that hold it."""

import base64
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from pydantic import TypeAdapter

from reviewer.domain import Finding, Gate, Usage, blocks
from reviewer.domain.errors import ReviewerError
from reviewer.github.event import Comment

VERSION = "1"
# Only at the very start of a comment, where no quoted text can stand.
_MARKER = re.compile(r"<!-- diff-reviewer:(\w+):(\w+) (.*?) -->\n")


@dataclass(frozen=True)
class Entry:
    """A finding of this or an earlier review, without its quote and suggestion."""

    finding: Finding
    evidence: str = ""  # For a model's finding: stands for its rule, its unit and that unit's background.
    offset: int = 0  # Which line of that unit it begins on.
    state: Literal["open", "fixed", "unchecked"] = "open"
    told: bool = False  # Whether it has had its turn at an inline comment.
    code: str = ""  # Stands for the quoted lines where there are several, as a fingerprint covers only one,
    code_lines: int = 0  # and how many they are.

    @property
    def id(self) -> str:
        return self.finding.fingerprint[:8]


@dataclass(frozen=True)
class Gap:
    """Files that went unreviewed for one reason."""

    failed: bool
    reason: str
    count: int
    paths: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How the latest run ended. Entries and usage carry over a run that reviewed nothing."""

    kind: Literal["reviewed", "skipped", "draft", "error"] = "draft"
    why: str = ""  # The reason for a skip or an error.
    head: str = ""
    base: str = ""
    merge_base: str = ""
    entries: tuple[Entry, ...] = ()
    forgotten: int = 0  # Open findings for which the comment had no room,
    forgotten_blockers: int = 0  # and how many of them block.
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()
    patterns_only: bool = False
    keyless: bool = False  # A model was wanted, and none was set.
    fail_on: Gate = "high"
    on_incomplete: Literal["fail", "warn"] = "fail"
    usage: Usage = field(default_factory=Usage)  # Of all reviews so far.

    @property
    def wants_maintainer(self) -> bool:
        return self.kind == "reviewed" and self.keyless and bool(self.unreviewed) and not self.advisory

    @property
    def unreviewed(self) -> int:
        return sum(gap.count for gap in self.gaps if gap.failed)

    @property
    def advisory(self) -> bool:
        """Whether every review passes, so that nobody needs a command. The advisory workflow hears none."""
        return (self.fail_on, self.on_incomplete) == ("never", "warn")

    def gates(self, finding: Finding) -> bool:
        return blocks(finding, self.fail_on)


@dataclass(frozen=True)
class Decision:
    """A dismissal, whose target is a fingerprint, or an override, whose target is a head commit and its base."""

    kind: Literal["dismiss", "override"]
    key: str  # The command's.
    by: str
    reason: str
    target: str
    base: str = ""
    code: str = ""  # The dismissed entry's. The dismissal lapses when that changes.
    comment: int = 0  # The command's.


@dataclass(frozen=True)
class Record:
    outcome: Outcome = field(default_factory=Outcome)
    decisions: tuple[Decision, ...] = ()
    seen: tuple[str, ...] = ()  # The keys of the commands that have been looked at.

    @property
    def dismissals(self) -> dict[str, Decision]:
        """Those that hold, by fingerprint."""
        codes = {entry.finding.fingerprint: entry.code for entry in self.outcome.entries}
        dismissals = (decision for decision in self.decisions if decision.kind == "dismiss")
        return {d.target: d for d in dismissals if d.code in ("", codes.get(d.target, d.code))}

    @property
    def standing(self) -> list[Entry]:
        dismissed = self.dismissals
        return [e for e in self.outcome.entries if e.state == "open" and e.finding.fingerprint not in dismissed]

    @property
    def blockers(self) -> int:
        return sum(self.outcome.gates(entry.finding) for entry in self.standing) + self.outcome.forgotten_blockers

    @property
    def findings(self) -> int:
        return len(self.standing) + self.outcome.forgotten

    @property
    def verdict(self) -> str:
        if self.outcome.kind != "reviewed":
            return "incomplete" if self.outcome.kind == "error" else self.outcome.kind
        return "blocked" if self.blockers else "incomplete" if self.outcome.unreviewed else "pass"

    def override(self, head: str, base: str) -> Decision | None:
        return next((d for d in self.decisions if (d.kind, d.target, d.base) == ("override", head, base)), None)


@dataclass(frozen=True)
class Thread:
    comment: Comment
    fingerprint: str
    head: str  # The commit that it was posted for.
    state: str  # "open", or why it is closed.
    packed: str = ""  # Its entry, so that a lost summary lifts no block.

    @property
    def entry(self) -> Entry | None:
        try:
            return replace(_unpack(_ENTRY, self.packed), told=True)
        except (ValueError, zlib.error):
            return None

    @property
    def text(self) -> str:
        """The comment as first posted, without its marker and the line that a closed thread gains."""
        text = self.comment.body.partition("\n")[2]
        return text if self.state == "open" else text.partition("\n\n")[2]


_RECORD, _ENTRY = TypeAdapter(Record), TypeAdapter(Entry)
_Stored = TypeVar("_Stored")


def marker(kind: str, *words: str) -> str:
    return f"<!-- diff-reviewer:{kind}:{VERSION} {' '.join(words)} -->\n"


def marked(comment: Comment, kind: str) -> bool:
    """Whether it has the look of one of ours. Anyone can write that: check the author too."""
    found = _MARKER.match(comment.body)
    return found is not None and found[1] == kind


def is_marked(comment: Comment) -> bool:
    return _MARKER.match(comment.body) is not None


def summary_marker(record: Record) -> str:
    return marker("summary", _pack(_RECORD, record))


def finding_marker(entry: Entry, head: str) -> str:
    return marker("finding", entry.finding.fingerprint, head, "open", _pack(_ENTRY, entry))


def read_record(summary: Comment) -> Record:
    try:
        return _unpack(_RECORD, _words(summary)[0])
    except (ValueError, IndexError, zlib.error):
        raise ReviewerError(
            f"The summary comment {summary.url} is damaged, or from a newer release. Delete it to start anew."
        ) from None


def read_threads(own: Iterable[Comment]) -> dict[str, Thread]:
    """By fingerprint."""
    found = ((comment, _words(comment)) for comment in own if comment.thread == comment.id)
    return {words[0]: Thread(comment, *words) for comment, words in found if len(words) in (3, 4)}


def remembered(outcome: Outcome, threads: Mapping[str, Thread]) -> Outcome:
    """With the findings that only their threads still know."""
    known = {entry.finding.fingerprint for entry in outcome.entries}
    lost = (thread.entry for thread in threads.values() if thread.fingerprint not in known and thread.state != "fixed")
    return replace(outcome, entries=(*outcome.entries, *filter(None, lost)))


def _pack(form: TypeAdapter[_Stored], value: _Stored) -> str:
    return base64.b64encode(zlib.compress(form.dump_json(value, exclude_defaults=True), 9)).decode()


def _unpack(form: TypeAdapter[_Stored], packed: str) -> _Stored:
    return form.validate_json(zlib.decompress(base64.b64decode(packed)))


def _words(comment: Comment) -> list[str]:
    found = _MARKER.match(comment.body)
    return found[3].split() if found and found[2] == VERSION else []
