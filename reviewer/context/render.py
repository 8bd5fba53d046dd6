"""How code is laid out in a prompt: each file once, in line order, with its gaps marked."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from reviewer.assets.templates import Templates
from reviewer.context.names import Source
from reviewer.context.units import diff_lines, hunk_lines
from reviewer.domain import FileChange, Line, Unit, digest

_GAP = "..."
_BACKGROUND_MARK = "|"
_HEADING_SIZE = 60  # Bytes, less its path and notes.
_GUTTER_SIZE = 10  # Bytes for a line's number, its mark and now and then a gap.


class Rank(IntEnum):
    """What background matters most comes first, and is the last to go when room is short."""

    HEADING = auto()
    DANGLING = auto()
    SHORT_FILE = auto()
    SIGNATURE = auto()
    BODY = auto()
    CALLER = auto()
    FOREIGN_BODY = auto()
    MINOR_SIGNATURE = auto()
    MINOR_BODY = auto()


class Extract(NamedTuple):
    """Lines that explain a unit and are not themselves under review."""

    rank: Rank
    path: str
    numbers: Sequence[int]
    note: str = ""  # Why they are shown, where the code does not say so.


class UnitView(NamedTuple):
    """A unit, and what is shown of it and with it."""

    unit: Unit
    lines: tuple[Line, ...]
    note: str = ""
    background: tuple[Extract, ...] = ()


class ShownFile(NamedTuple):
    """One file in `prompts/change.j2`."""

    path: str
    relation: str
    code: str


def label(text: str) -> str:
    """Returns a name as it is or, if it could break the layout, in quotes."""
    return text if text.isprintable() else json.dumps(text)


def file_label(file: FileChange) -> str:
    """Returns a changed file's path, with what happened to it and how many lines came and went."""
    facts = [*_fate(file), f"+{len(file.added)} -{len(file.removed)}"]
    return f"{label(file.path)} ({', '.join(facts)})"


def file_diff(file: FileChange) -> str:
    """Returns the changed lines of a file with a margin, laid out as in a prompt."""
    lines = diff_lines(file)
    return _code(_DiffLayout(lines).rows(hunk_lines(lines), ()))


def size_of(texts: Iterable[str]) -> int:
    """Returns the bytes that some lines take in a prompt."""
    return sum(len(text.encode(errors="replace")) + _GUTTER_SIZE for text in texts)


def heading_size(*texts: str) -> int:
    return _HEADING_SIZE + size_of(map(label, texts))


def _fate(file: FileChange) -> list[str]:
    if file.deleted:
        return ["deleted"]
    if file.old_path is None:
        return ["new"]
    return [f"was {label(file.moved_from)}"] if file.moved_from else []


_Row = tuple[Line, str] | None  # A line with its mark, or a gap.


class _DiffLayout:
    """The lines of both sides of a file, in the order of its diff."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._old_places = {line.old: place for place, line in enumerate(lines)}
        self._new_places = {line.new: place for place, line in enumerate(lines)}

    def rows(self, reviewed: Iterable[Line], background: Iterable[int]) -> Iterator[_Row]:
        rows = [(self._place(line), line, line.mark) for line in reviewed]
        places = {self._new_places.get(number) for number in background} - {place for place, *_ in rows}
        rows += [(place, self._lines[place], _BACKGROUND_MARK) for place in places if place is not None]
        following = None
        for place, line, mark in sorted(rows, key=lambda row: row[0]):
            if following is not None and self._has_gap(following, place):
                yield None
            yield line, mark
            following = place + 1
        if following is not None and self._has_gap(following, len(self._lines)):
            yield None

    def _place(self, line: Line) -> int:
        return self._old_places[line.old] if line.new is None else self._new_places[line.new]

    def _has_gap(self, start: int, end: int) -> bool:
        """Whether more than blank lines lie between two places. A patch without its file lacks some altogether."""
        if start != end or end == len(self._lines):
            return any(self._lines[place].text.strip() for place in range(start, end))
        before, after = self._lines[start - 1].new, self._lines[end].new
        return bool(before and after and after > before + 1)


def _code(rows: Iterable[_Row]) -> str:
    texts = []
    for row in rows:
        if row is None:
            texts.append(_GAP)
        elif row[0].text.strip() or row[1] != _BACKGROUND_MARK:
            line, mark = row
            texts.append(f"{line.number} {mark} {line.text}" if line.text else f"{line.number} {mark}".rstrip())
    return "\n".join(texts)


class Renderer:
    def __init__(self, files: Sequence[FileChange], source: Callable[[str], Source], templates: Templates) -> None:
        self._files = {file.path: file for file in files}
        self._source, self._templates = source, templates
        self._lines: dict[str, _DiffLayout] = {}

    def text(
        self, views: Sequence[UnitView], extracts: Sequence[Extract], libraries: Mapping[str, str], intent: str = ""
    ) -> str:
        """The same input gives the same text. `libraries` has the lines to show for each lock file."""
        reviewed: dict[str, list[Line]] = defaultdict(list)
        numbers: dict[str, set[int]] = defaultdict(set)
        notes: dict[str, list[str]] = defaultdict(list)
        for view in views:
            reviewed[view.unit.path] += view.lines
            notes[view.unit.path].append(view.note)
        for extract in extracts:
            numbers[extract.path].update(extract.numbers)
            notes[extract.path].append(extract.note)

        def section(path: str, remarks: Sequence[str]) -> ShownFile:
            relation = "; ".join(dict.fromkeys(filter(None, [*remarks, *notes[path]])))
            code = _code(self._lines_of(path).rows(reviewed.get(path, ()), numbers[path]))
            return ShownFile(label(path), label(relation), code)

        change = [section(path, _fate(self._files[path])) for path in sorted(reviewed)]
        background = [section(path, []) for path in sorted(numbers.keys() - reviewed.keys())]
        background += [ShownFile(label(path), "locked versions", code) for path, code in sorted(libraries.items())]
        quoted = "\n".join(f"> {line}" for line in intent.splitlines() if line.strip())
        # No text can hold a hash of itself, so none can close its fence.
        fence = digest(quoted, change, background)[:16]
        values = {"fence": fence, "intent": quoted, "change": change, "background": background}
        return self._templates.render("prompts/change.j2", **values)

    def _lines_of(self, path: str) -> _DiffLayout:
        if path not in self._lines:
            if path in self._files:
                lines = diff_lines(self._files[path])
            else:
                lines = [Line(number, number, text) for number, text in enumerate(self._source(path).lines, 1)]
            self._lines[path] = _DiffLayout(lines)
        return self._lines[path]
