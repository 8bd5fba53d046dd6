"""A change as the model is shown it: in one part or, if that is too large, in several."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from reviewer.assets.templates import Templates
from reviewer.context.background import Background, BackgroundSearch, Level, still_used
from reviewer.context.brevity import Brevity
from reviewer.context.lookup import Lookup
from reviewer.context.names import LONGEST_LINE
from reviewer.context.render import Extract, Rank, Renderer, UnitView, heading_size, size_of
from reviewer.context.units import cut, hunk_lines
from reviewer.context.uses import uses_of_old_paths
from reviewer.domain import FileChange, Line, Snapshot, Unit, estimate_tokens
from reviewer.domain.filekinds import is_data, is_prose, is_test
from reviewer.rules.policy import Policy

_BYTES_IN_A_TOKEN = 3  # As `estimate_tokens` has it.
_LEAST_BACKGROUND = 8_000  # Bytes that any change may have. A larger one may have a share of its own size.
_SHARE_OF_BACKGROUND = 0.3
_SMALLEST_SLICE = 200  # Bytes.
_MOST_NOTICES = 3
_SENSITIVE = re.compile(
    r"auth|login|permission|password|token|secret|crypt|payment|billing|sql|execute|subprocess|eval\(|delete"
)


def units_of(file: FileChange, level: Level) -> tuple[Unit, ...]:
    """Returns the lines of a file on which findings may lie."""
    return tuple(piece.unit for piece in cut(file, parse=level != "none"))


def moves_with_uses_left(files: Sequence[FileChange], snapshot: Snapshot) -> set[str]:
    """Returns the paths of the files that were moved, not edited, while something still counts on their old place."""
    moved = {file.path for file in files if not (file.added or file.removed) and file.new_text.strip()}
    return moved & uses_of_old_paths(files, Lookup(snapshot, files)).keys()


@dataclass(frozen=True)
class Part:
    """The code of one request."""

    _views: tuple[UnitView, ...]
    _change: "ChangeView" = field(compare=False, repr=False)
    _room: int = 0  # Bytes for background.

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(view.unit.path for view in self._views))

    @property
    def units(self) -> tuple[Unit, ...]:
        return tuple(view.unit for view in self._views)

    @cached_property
    def text(self) -> str:
        return self.text_after("")

    def text_after(self, intent: str) -> str:
        return self._change.render(self._views, self._room, intent)

    def halves(self) -> tuple["Part", ...]:
        """Returns smaller parts with the same changed lines, or none if it cannot get smaller."""
        groups = _grouped(self._views, _size(self._views) * 6 // 10)
        parts = tuple(Part(group, self._change, self._room // 2 if len(groups) > 1 else 0) for group in groups)
        return parts if all(len(part.text) < len(self.text) for part in parts) else ()

    def bare(self) -> "Part":
        """Returns the same changed lines as plain hunks, with no background."""
        views = (view._replace(lines=hunk_lines(view.lines), background=()) for view in self._views)
        return Part(tuple(views), self._change)


class ChangeView:
    def __init__(
        self,
        files: Sequence[FileChange],
        snapshot: Snapshot,
        policy: Policy | None,
        level: Level,
        templates: Templates,
        deadline: float = math.inf,
        find: Callable[[BackgroundSearch], Background] = BackgroundSearch.run,
    ) -> None:
        """`files` are those to review, masked. Past the deadline no model is asked, so files go as hunks.

        `find` may answer from an earlier search. All code is read after it, so the text is the same either way.
        """
        pieces = [
            (file, piece)
            for file in sorted(files, key=lambda file: file.path.split("/"))
            for piece in cut(file, parse=level != "none" and time.monotonic() < deadline)
        ]
        brevity = Brevity(pieces, policy)
        background = find(
            BackgroundSearch(
                files=files, pieces=pieces, brevity=brevity, snapshot=snapshot, level=level, deadline=deadline
            )
        )
        for path in background.secret_holders:
            snapshot.read(path)  # From now on its secrets are masked wherever they stand.
        views, shortened = brevity.views(still_used(background.extracts))
        self.notices = _notices(shortened)
        self._views = [view._replace(background=own) for view, own in zip(views, background.extracts, strict=True)]
        self._libraries = background.libraries
        self._source = Lookup(snapshot, files).source
        self._renderer = Renderer(files, self._source, templates)

    def parts(self, room: int) -> list[Part]:
        """Returns one part if the change fits `room` tokens. No changed line is lost, and none is in two parts."""
        if not self._views:
            return []
        whole = Part(tuple(self._views), self)
        if estimate_tokens(whole.text) <= room:
            return [_filled(whole, room)]
        free = room * _BYTES_IN_A_TOKEN - len(self.render((), 0).encode())
        groups = sorted(_grouped(self._views, free * 85 // 100), key=lambda group: min(map(_risk_order, group)))
        return [_filled(Part(group, self), room) for group in groups]

    def render(self, views: Sequence[UnitView], room: int, intent: str = "") -> str:
        """Returns the text of some units, with the most useful background that fits `room` bytes."""
        libraries: dict[str, set[str]] = defaultdict(set)
        for path in dict.fromkeys(view.unit.path for view in views):
            for lock, line in self._libraries.get(path, ()):
                if line in libraries.get(lock, ()):
                    continue
                cost = size_of([line]) + (0 if lock in libraries else heading_size(lock))
                if cost <= room:
                    libraries[lock].add(line)
                    room -= cost
        versions = {lock: "\n".join(sorted(lines)) for lock, lines in libraries.items()}
        return self._renderer.text(views, list(self._chosen(views, room)) if room else [], versions, intent)

    @cached_property
    def _reviewed(self) -> set[tuple[str, int | None]]:
        return {(view.unit.path, line.new) for view in self._views for line in view.lines}

    def _chosen(self, views: Sequence[UnitView], room: int) -> Iterator[Extract]:
        """Yields background by rank. What is under review, in this part or another, is never background."""
        headed = {view.unit.path for view in views}
        own = {(view.unit.path, line.new) for view in views for line in view.lines}
        allowance = min(room, max(_LEAST_BACKGROUND, int(_size(views) * _SHARE_OF_BACKGROUND)))
        for extract in sorted((one for view in views for one in view.background), key=lambda one: one.rank):
            path, lines = extract.path, self._source(extract.path).lines
            numbers = [n for n in {*extract.numbers} if (path, n) not in own and (path, n) not in self._reviewed]
            numbers = [n for n in numbers if n <= len(lines) and len(lines[n - 1]) <= LONGEST_LINE]
            if not numbers and not (extract.note and any((path, n) in own for n in extract.numbers)):
                continue
            cost = size_of([extract.note, *(lines[n - 1] for n in numbers)])
            if path not in headed:
                cost += heading_size(path)
            is_assured = extract.rank <= Rank.SHORT_FILE
            if cost <= (room if is_assured else min(room, allowance)):
                room -= cost
                if not is_assured:
                    allowance -= cost
                own.update((path, number) for number in numbers)
                headed.add(path)
                yield extract._replace(numbers=numbers)


def _filled(bare: Part, room: int) -> Part:
    """Returns a part with as much background as fits `room` tokens. Its size is only estimated, so that is checked."""
    spare = max(room - estimate_tokens(bare.text), 0) * _BYTES_IN_A_TOKEN
    while spare and estimate_tokens((part := replace(bare, _room=spare)).text) > room:
        spare = spare * 3 // 4
    return part if spare else bare


def _notices(paths: Sequence[str]) -> tuple[str, ...]:
    shown = "The model is shown part of it, starting with what is still used."
    if len(paths) > _MOST_NOTICES:
        return (f"{paths[0]} and {len(paths) - 1} other files lose much code. {shown}",)
    return tuple(f"{path} loses much code. {shown}" for path in paths)


def _size(views: Sequence[UnitView]) -> int:
    """Returns the bytes of some units without their background."""
    texts = {text for view in views for text in (view.unit.path, view.note) if text}
    return sum(map(heading_size, texts)) + size_of(line.text for view in views for line in view.lines)


def _grouped(views: Sequence[UnitView], room: int, depth: int = 1) -> list[tuple[UnitView, ...]]:
    """Splits by folder, then by file, by unit and by line, until each group fits `room` bytes. Neighbours share one."""
    if _size(views) <= room:
        return [tuple(views)]
    if len(views) == 1:
        return [(view,) for view in _sliced(views[0], room)]
    if len({view.unit.path for view in views}) == 1:
        branches = [[view] for view in views]
    else:
        branches = [list(own) for _, own in groupby(views, key=lambda view: view.unit.path.split("/")[:depth])]
    groups: list[list[UnitView]] = []
    used = 0
    for group in (group for branch in branches for group in _grouped(branch, room, depth + 1)):
        if not groups or used + _size(group) > room:
            groups.append([])
            used = 0
        groups[-1] += group
        used += _size(group)
    return list(map(tuple, groups))


def _sliced(view: UnitView, room: int) -> list[UnitView]:
    """Returns a unit that is too large as its hunks or, if those are too, as several runs of their lines."""
    view = view._replace(lines=hunk_lines(view.lines) or view.lines[-1:])
    if _size([view]) <= room:
        return [view]
    view = view._replace(note=f"shows {view.unit.symbol or 'the change'} in part; the rest is reviewed elsewhere")
    room = max(room - _size([view._replace(lines=())]), _SMALLEST_SLICE)
    runs: list[list[Line]] = [[]]
    used = 0
    for line in (piece for whole in view.lines for piece in _slices(whole, room)):
        if runs[-1] and used + size_of([line.text]) > room:
            runs.append([])
            used = 0
        runs[-1].append(line)
        used += size_of([line.text])
    changed = [tuple(run) for run in runs if any(line.changed for line in run)]
    if len(changed) <= 1:
        return [view._replace(lines=changed[0] if changed else (), note="")]
    return [view._replace(unit=replace(view.unit, lines=run), lines=run) for run in changed]


def _slices(line: Line, room: int) -> list[Line]:
    """A changed line that is longer than a part goes in slices, each under the line's own number."""
    if size_of([line.text]) <= room:
        return [line]
    middle = len(line.text) // 2
    halves = (line.text[:middle], line.text[middle:]) if line.changed else ()
    return [piece for half in halves for piece in _slices(line._replace(text=half), room)]


def _risk_order(view: UnitView) -> tuple[bool, bool, bool]:
    """Sorts source before tests before data, and within each what touches access, money or storage first."""
    path, changed = view.unit.path, "\n".join(line.text for line in view.lines if line.changed)
    return is_data(path) or is_prose(path), is_test(path), not _SENSITIVE.search(f"{path}\n{changed}".lower())
