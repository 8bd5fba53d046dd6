"""Cuts the diff of one file into units."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reviewer.context.notebooks import without_filler
from reviewer.context.outline import Definition, Outline, by_line
from reviewer.domain import FileChange, Line, Unit
from reviewer.domain.filekinds import is_notebook, is_test

HUNK_MARGIN = 3
WINDOW_MARGIN = 25
GIANT_FUNCTION = 160  # Lines. Past this, only the signature and windows around the changes are shown.
GIANT_TEST, TEST_MARGIN = 40, 8  # A long test is mostly cases that have nothing to do with each other.
GIANT_STATEMENT = 80


class Piece(NamedTuple):
    """A unit, with the function that it shows as it was and as it is."""

    unit: Unit
    old: Definition | None = None
    new: Definition | None = None


class _Pair(NamedTuple):
    old: Definition | None
    new: Definition | None


def around(places: Iterable[int], margin: int, within: range) -> list[int]:
    """Ascending places, each with its neighbours."""
    kept: list[int] = []
    for place in places:
        start = max(place - margin, kept[-1] + 1 if kept else within.start)
        kept += range(start, min(place + margin + 1, within.stop))
    return kept


def cut(file: FileChange, old: Outline, new: Outline) -> list[Piece]:
    """Every changed line ends in exactly one piece. Under outlines without definitions, the pieces are hunks."""
    lines = without_filler(file.lines()) if is_notebook(file.path) else file.lines()
    owners = _owners(lines, old, new)
    places: dict[_Pair, list[int]] = defaultdict(list)
    for place, owner in enumerate(owners):
        if owner:
            places[owner].append(place)
    pieces = {
        own[0]: _function_piece(file.path, pair, [lines[place] for place in own])
        for pair, own in places.items()
        if any(lines[place].changed for place in own)
    }
    classes = by_line(found for found in new.definitions if found.kind == "class")
    for hunk in _hunks(lines, owners, old, new):
        first = next(lines[place] for place in hunk if lines[place].changed)
        inside = classes.get(first.new or next((lines[place].new or 0 for place in hunk if lines[place].new), 0))
        pieces[hunk[0]] = Piece(Unit(file.path, inside.name if inside else "", tuple(lines[place] for place in hunk)))
    return [pieces[place] for place in sorted(pieces)]


def _outermost(definitions: Iterable[Definition], giant: int) -> list[Definition]:
    """Leaves out what lies inside another, unless that one is too long to be shown whole."""
    kept, covered = [], 0
    for found in definitions:
        if found.end > covered:
            kept.append(found)
            covered = found.end if found.length <= giant else covered
    return kept


def _functions(outline: Outline) -> list[Definition]:
    return _outermost((found for found in outline.definitions if found.kind == "function"), GIANT_FUNCTION)


def _owners(lines: Sequence[Line], old: Outline, new: Outline) -> list[_Pair | None]:
    """For each line, the function that it belongs to."""
    old_functions, new_functions = _functions(old), _functions(new)
    was, now = by_line(old_functions), by_line(new_functions)
    kept = [(was[line.old], now[line.new], line) for line in lines if line.old in was and line.new in now]
    successors = _successors(old_functions, new_functions, kept)
    predecessors = {after: before for before, after in reversed(successors.items())}
    owners: list[_Pair | None] = []
    following = 1  # The number of the next line of the new side.
    for line in lines:
        before = None if line.new else was.get(line.number)
        after = now.get(line.new) if line.new else successors.get(before) if before else now.get(following)
        if not line.new and not before and after and after.start == following:
            after = None
        owners.append(_Pair(predecessors.get(after), after) if after else _Pair(before, None) if before else None)
        following = line.new + 1 if line.new else following
    _adopt_blank_lines(lines, owners)
    return owners


def _successors(
    old: Sequence[Definition], new: Sequence[Definition], kept: Sequence[tuple[Definition, Definition, Line]]
) -> dict[Definition, Definition]:
    """What each old function became: its namesake or, after a renaming, the one that kept most of its lines."""
    shared = Counter((before, after) for before, after, line in kept if len(line.text.strip()) > 2).most_common()
    successors = {before: after for (before, after), _ in reversed(shared) if before.name == after.name}
    taken = set(successors.values())
    free: dict[str, list[Definition]] = defaultdict(list)
    for after in reversed(new):
        if after not in taken:
            free[after.name].append(after)
    for before in old:
        if before not in successors and free[before.name]:
            successors[before] = free[before.name].pop()
    taken = set(successors.values())
    for (before, after), _ in shared:
        if after not in taken:
            successors.setdefault(before, after)
    return successors


def _adopt_blank_lines(lines: Sequence[Line], owners: list[_Pair | None]) -> None:
    """The blank lines that come and go with a function are not worth a unit of their own."""
    for order in (range(len(lines) - 1, -1, -1), range(len(lines))):
        neighbour = None
        for place in order:
            if not lines[place].changed:
                neighbour = None
            elif owners[place] or lines[place].text.strip():
                neighbour = owners[place]
            else:
                owners[place] = neighbour


def _function_piece(path: str, pair: _Pair, lines: list[Line]) -> Piece:
    function = pair.new or pair.old
    assert function
    giant, margin = (GIANT_TEST, TEST_MARGIN) if is_test(path) else (GIANT_FUNCTION, WINDOW_MARGIN)
    if function.length > giant:
        changed = (place for place, line in enumerate(lines) if line.changed)
        shown = set(around(changed, margin, range(len(lines))))
        lines = [line for place, line in enumerate(lines) if place in shown or line.number <= function.signature_end]
    return Piece(Unit(path, function.name, tuple(lines)), *pair)


def _hunks(lines: Sequence[Line], owners: Sequence[_Pair | None], old: Outline, new: Outline) -> Iterator[list[int]]:
    """Changed lines outside functions, with their whole statements and a margin that stops at any function."""
    was, now = _statements(old), _statements(new)
    statements = [{was.get(line.old or 0), now.get(line.new or 0)} - {None} for line in lines]
    for owned, group in groupby(range(len(lines)), key=lambda place: bool(owners[place])):
        if owned:
            continue
        run = list(group)
        changed = [place for place in run if lines[place].changed]
        touched = {statement for place in changed for statement in statements[place]}
        whole = (place for place in run if statements[place] & touched)
        shown = sorted({*whole, *around(changed, HUNK_MARGIN, range(run[0], run[-1] + 1))})
        for _, neighbours in groupby(enumerate(shown), key=lambda pair: pair[1] - pair[0]):
            hunk = [place for _, place in neighbours]
            telling = [place for place in hunk if lines[place].changed or lines[place].text.strip()]
            if any(lines[place].changed for place in hunk):
                yield list(range(telling[0], telling[-1] + 1))


def _statements(outline: Outline) -> dict[int, Definition]:
    short = (found for found in outline.definitions if found.kind != "class" and found.length <= GIANT_STATEMENT)
    return by_line(_outermost(short, GIANT_STATEMENT))
