"""A change: its files, the revisions around it, and the units in which the model is shown it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from reviewer.domain.text import digest, every_line, split_lines

Side = Literal["new", "old"]
SearchMode = Literal["text", "word", "regex"]
Unread = Literal[
    "binary", "symlink", "submodule", "too large", "not UTF-8", "not in the patch", "in Git LFS", "untracked"
]


class Line(NamedTuple):
    """A line of a diff, with its number on each side where it has one."""

    old: int | None
    new: int | None
    text: str

    @property
    def mark(self) -> str:
        if self.new is None:
            return "-"
        return "+" if self.old is None else " "

    @property
    def changed(self) -> bool:
        return self.old is None or self.new is None

    @property
    def side(self) -> Side:
        return "old" if self.new is None else "new"

    @property
    def number(self) -> int:
        return self.new or self.old or 0


class Match(NamedTuple):
    path: str
    line: int
    text: str


class Snapshot(Protocol):
    """The files of one revision, as text with LF line ends. Safe to share between threads."""

    @property
    def contents_digest(self) -> str:
        """While this is the same, so is every answer of the other methods."""

    def paths(self) -> Collection[str]:
        """The regular files; `in` is fast."""

    def read(self, path: str) -> str | None:
        """None for a file that is absent, binary, too large or behind a link."""

    def is_link(self, path: str) -> bool:
        """Whether the path, or a folder above it, is a symbolic link."""

    def links(self) -> Collection[str]:
        """The paths of the symbolic links."""

    def link_target(self, path: str) -> str | None:
        """Where one of `links` points, as it is written there."""

    def submodules(self) -> Collection[str]:
        """The paths of the submodules, whose files it does not hold."""

    def search(
        self, needles: Sequence[str], *, mode: SearchMode = "text", globs: Sequence[str] = ()
    ) -> Sequence[Match]:
        """Lines that hold any needle, in files that fit any glob (`*` crosses folders). Capped; one git process."""


class SnapshotView:
    """Shows another snapshot. A subclass overrides what it shows differently, and the digest with it."""

    def __init__(self, under: Snapshot) -> None:
        self._under = under

    @property
    def contents_digest(self) -> str:
        return self._under.contents_digest

    def paths(self) -> Collection[str]:
        return self._under.paths()

    def read(self, path: str) -> str | None:
        return self._under.read(path)

    def is_link(self, path: str) -> bool:
        return self._under.is_link(path)

    def links(self) -> Collection[str]:
        return self._under.links()

    def link_target(self, path: str) -> str | None:
        return self._under.link_target(path)

    def submodules(self) -> Collection[str]:
        return self._under.submodules()

    def search(
        self, needles: Sequence[str], *, mode: SearchMode = "text", globs: Sequence[str] = ()
    ) -> Sequence[Match]:
        return self._under.search(needles, mode=mode, globs=globs)


@dataclass(frozen=True)
class FileChange:
    path: str
    old_path: str | None  # None for a new file.
    old_text: str = ""
    new_text: str = ""
    removed: frozenset[int] = frozenset()
    added: frozenset[int] = frozenset()
    deleted: bool = False
    # Set where only some new-side lines are known, as in a patch without its file. The others are blank.
    visible: frozenset[int] | None = None
    unread: Unread | None = None
    former_path: str | None = None  # Of a moved file that counts as new.

    @property
    def moved_from(self) -> str | None:
        return self.former_path or (self.old_path if self.old_path != self.path else None)

    @property
    def vacated(self) -> str | None:
        """The path at which it no longer is."""
        return self.path if self.deleted else self.moved_from

    def text(self, side: Side) -> str:
        return self.new_text if side == "new" else self.old_text

    def quote(self, side: Side, start: int, end: int) -> str:
        return "\n".join(split_lines(self.text(side))[start - 1 : end])

    def lines(self) -> list[Line]:
        """The whole file as a diff: every known line of both sides, removed lines before their replacements."""
        old_lines, lines, old = split_lines(self.old_text), [], 1
        for new, text in enumerate(split_lines(self.new_text), 1):
            while old in self.removed:
                lines.append(Line(old, None, old_lines[old - 1]))
                old += 1
            if new in self.added:
                lines.append(Line(None, new, text))
                continue
            if self.visible is None or new in self.visible:
                lines.append(Line(old, new, text))
            old += 1
        return lines + [Line(number, None, old_lines[number - 1]) for number in sorted(self.removed) if number >= old]

    def as_deleted(self) -> "FileChange":
        """The loss of the old text, for a file that has one."""
        path = self.old_path or self.path
        return FileChange(path, path, self.old_text, removed=every_line(self.old_text), deleted=True)

    def as_new(self) -> "FileChange":
        added = every_line(self.new_text) if self.visible is None else self.visible
        return replace(self, old_path=None, old_text="", removed=frozenset(), added=added, former_path=self.moved_from)


@dataclass(frozen=True)
class Coverage:
    """What a change covers, in the names that people know. No model is shown it. Any name may be empty."""

    repository: str = ""
    base: str = ""  # Such as "main".
    head: str = ""  # Such as "feature", "pull request 12" or "a patch".
    uncommitted: Literal["included", "left out", "staged"] | None = None  # None where the question does not arise.
    paths: tuple[str, ...] = ()  # The files and folders that the review is narrowed to, from the top; else none.
    clone: str = ""  # The repository's folder, which tells two clones of one name apart.
    branch: str = ""  # The local branch whose memory the review shares.


@dataclass(frozen=True)
class Change:
    files: tuple[FileChange, ...]
    new: Snapshot  # The revision under review.
    trusted: Snapshot  # Where rules, templates and the team's docs are read from.
    base: str | None = None
    head: str | None = None
    intent: str = ""  # What the author says the change is for. Untrusted.
    notices: tuple[str, ...] = ()
    history: "LineHistory | None" = None
    coverage: Coverage = field(default_factory=Coverage)
    # On a pull request: the path in the repository of a file on disk that the change could have written, else None.
    tracked_path: Callable[[Path], str | None] = lambda _: None
    base_files: Snapshot | None = None  # The base's, where `trusted` holds the author's own.
    withheld: tuple[FileChange, ...] = ()  # Changed files that no model may see. They are not among `files`.
    untracked: frozenset[str] = frozenset()  # The paths in its snapshots that git does not track.

    @property
    def every_file(self) -> tuple[FileChange, ...]:
        """For the search for secrets and for reports. Never for a prompt."""
        return tuple(sorted((*self.files, *self.withheld), key=lambda file: file.path))

    def paths_before(self) -> set[str]:
        untouched = set(self.new.paths()).difference(file.path for file in self.files)
        return untouched.union(file.old_path for file in self.files if file.old_path)


class LineHistory(Protocol):
    def __call__(self, path: str, start: int, end: int) -> str:
        """The commits behind some lines of the revision under review, as text."""


class Symbol(NamedTuple):
    """A function, method or class, by its dotted name within its file. Both ends are included."""

    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Unit:
    """A changed function, or a run of changed lines with its margin. Findings may lie only on these lines."""

    path: str
    symbol: str  # Empty at the top level and in files that go as hunks.
    lines: tuple[Line, ...]
    defines: frozenset[str] = frozenset()  # The names that its changed lines belong to.

    def __hash__(self) -> int:
        return hash((self.path, self.lines[:1], len(self.lines)))  # Hashing every line at each look-up is slow.

    @cached_property
    def code_digest(self) -> str:
        """Stands for the code alone, wherever in its file it is."""
        return digest(self.path, self.symbol, [line.mark + line.text for line in self.lines])
