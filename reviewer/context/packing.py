"""Makes units fit the model's window, and shares them out among requests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from reviewer.context.cutting import HUNK_MARGIN, WINDOW_MARGIN, around
from reviewer.context.layout import background_tokens, line_tokens, render, unit_tokens
from reviewer.domain import Background, Line, Unit

__all__ = ["as_hunks", "fit", "pack", "render"]

LONGEST_SIGNATURE = 20  # Lines, with the comments and decorators before it.
SMALLEST_PART = 50  # Tokens.


def fit(units: Iterable[Unit], room: int) -> list[Unit]:
    """Units that each add at most `room` tokens to a request without units. No changed line is lost."""
    return [_shrink_background(part, room) for unit in units for part in _parts(unit, room)]


def pack(units: Sequence[Unit], room: int) -> list[tuple[Unit, ...]]:
    """Requests in the order of the units, except that related units move up to share one."""
    requests = [_Request()]
    for group in _related(units):
        # A group starts a new request only if that keeps it together.
        for places in [group] if _Request().cost(units, group) <= room else _by_file(units, group, room):
            if requests[-1].places and requests[-1].tokens + requests[-1].cost(units, places) > room:
                requests.append(_Request())
            requests[-1].add(units, places)
    return [tuple(units[place] for place in sorted(request.places)) for request in requests if request.places]


def as_hunks(unit: Unit) -> Unit:
    """Returns a unit as a plain diff shows it: its changed lines with a margin, and no background."""
    changed = (place for place, line in enumerate(unit.lines) if line.changed)
    places = around(changed, HUNK_MARGIN, range(len(unit.lines)))
    return replace(unit, lines=tuple(unit.lines[place] for place in places), background=())


class _Request:
    def __init__(self) -> None:
        self.places: list[int] = []
        self.tokens = 0
        self._background: set[Background] = set()

    def cost(self, units: Sequence[Unit], places: Sequence[int]) -> int:
        fresh = {item for place in places for item in units[place].background if item not in self._background}
        return sum(unit_tokens(units[place]) for place in places) + sum(map(background_tokens, fresh))

    def add(self, units: Sequence[Unit], places: Sequence[int]) -> None:
        self.tokens += self.cost(units, places)
        self.places += places
        self._background.update(item for place in places for item in units[place].background)


def _related(units: Sequence[Unit]) -> list[list[int]]:
    """The units of one file are related, and so are two files when a unit of one is background in the other."""
    changed = {(unit.path, unit.symbol) for unit in units}
    links: dict[str, dict[str, None]] = defaultdict(dict)
    places: dict[str, list[int]] = defaultdict(list)
    for place, unit in enumerate(units):
        places[unit.path].append(place)
        for item in unit.background:
            if (item.path, item.name) in changed:
                links[unit.path][item.path] = links[item.path][unit.path] = None
    groups = []
    for first in list(places):
        group, paths = [], [first]
        for path in paths:
            if path in places:
                group += places.pop(path)
                paths += links[path]
        groups.append(group)
    return [group for group in groups if group]


def _by_file(units: Sequence[Unit], group: Sequence[int], room: int) -> Iterator[list[int]]:
    files: dict[str, list[int]] = defaultdict(list)
    for place in group:
        files[units[place].path].append(place)
    for places in files.values():
        yield from [places] if _Request().cost(units, places) <= room else ([place] for place in places)


def _shrink_background(unit: Unit, room: int) -> Unit:
    """Bodies go first, then signatures, then names; each from the least useful item up."""
    items = list(unit.background)
    excess = unit_tokens(unit) + sum(map(background_tokens, items)) - room
    for keep_signature in (True, False):
        for place in reversed(range(len(items))):
            if excess > 0:
                smaller = replace(items[place], lines=items[place].signature if keep_signature else ())
                excess -= background_tokens(items[place]) - background_tokens(smaller)
                items[place] = smaller
    while excess > 0 and items:
        excess -= background_tokens(items.pop())
    return replace(unit, background=tuple(items))


def _parts(unit: Unit, room: int) -> Iterator[Unit]:
    """The unit whole; or its signature and windows around its changes; or those windows in several parts."""
    if unit_tokens(unit) <= room:
        yield unit
        return
    signature = _signature_length(unit)
    changed = [place for place, line in enumerate(unit.lines) if line.changed]
    for margin in (WINDOW_MARGIN, HUNK_MARGIN):
        places = sorted({*range(signature), *around(changed, margin, range(len(unit.lines)))})
        windows = replace(unit, lines=tuple(unit.lines[place] for place in places))
        if unit_tokens(windows) <= room:
            yield windows
            return
    head = tuple((line.new, line.text) for line in unit.lines[:signature] if line.new)
    background = (Background(unit.path, unit.symbol, "signature", head, head),) if head else ()
    space = max(room * 3 // 4 - unit_tokens(replace(unit, lines=())), SMALLEST_PART)  # The rest is for background.
    for lines in _split(windows.lines, space):
        if any(line.changed for line in lines):
            yield replace(unit, lines=tuple(lines), background=background + unit.background)


def _signature_length(unit: Unit) -> int:
    name, begun = unit.symbol.rpartition(".")[2], False
    for length, line in enumerate(unit.lines[:LONGEST_SIGNATURE] if name else (), 1):
        begun = begun or name in line.text
        if begun and line.new and line.text.rstrip().endswith((":", "{")):
            return length
    return 1 if name else 0


def _split(lines: Iterable[Line], space: int) -> Iterator[list[Line]]:
    part: list[Line] = []
    used = 0
    for line in (piece for whole in lines for piece in _slices(whole, space)):
        if part and used + line_tokens(line.text) > space:
            yield part
            part, used = [], 0
        part.append(line)
        used += line_tokens(line.text)
    yield part


def _slices(line: Line, space: int) -> list[Line]:
    """A changed line that is longer than a part goes in slices, each under the line's own number."""
    if line_tokens(line.text) <= space:
        return [line]
    middle = len(line.text) // 2
    halves = (line.text[:middle], line.text[middle:]) if line.changed else ()
    return [piece for half in halves for piece in _slices(line._replace(text=half), space)]
