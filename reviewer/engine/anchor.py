"""Finds the lines that a quote was copied from. Models miscount lines far more often than they misquote."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import accumulate
from typing import NamedTuple

from reviewer.domain import FileChange, Line, Side, Unit, split_lines

_GUTTER = re.compile(r"(?:\d+ )?([-+|]) ?|\d+ ")
_TELLING_LENGTH = range(8, 300)  # A shorter line is like many others, and a longer one is slow to compare.
_MOST_LINES_COMPARED = 20
_SIDES: tuple[Side, ...] = ("new", "old")


class Anchor(NamedTuple):
    unit: Unit
    side: Side
    start: int
    end: int
    quote: str  # As it matched, less any line numbers and marks.


class Quotable:
    """One file, and the units of it that the model was asked about."""

    def __init__(self, file: FileChange, units: Sequence[Unit]) -> None:
        self.file = file
        self._shown = {(line.side, line.number): (unit, line) for unit in units for line in unit.lines}
        squeezed = {side: [_squeezed(line) for line in split_lines(file.text(side))] for side in _SIDES}
        self._text = {side: "".join(lines) for side, lines in squeezed.items()}
        self._ends = {side: list(accumulate(map(len, lines))) for side, lines in squeezed.items()}

    def anchor(self, quote: str, near: int | None) -> Anchor | None:
        """The best match under review: on the very line that was named, else near it, changed lines first."""
        for reading in _readings(quote):
            matches = [match for side in _SIDES for match in self._under_review(reading, side)]
            if matches:
                return min(matches, key=lambda match: self._distance(match, near))
        return None

    def holds(self, quote: str) -> bool:
        return any(_squeezed(reading) in self._text["new"] for reading in _readings(quote))

    def resembles_change(self, quote: str) -> bool:
        """Whether some line of the quote is a changed line, or nearly."""
        changed = [_squeezed(line.text) for _, line in self._shown.values() if line.changed]
        lines = (line for reading in _readings(quote) for line in reading.split("\n")[:_MOST_LINES_COMPARED])
        telling = {line for line in map(_squeezed, lines) if len(line) in _TELLING_LENGTH}
        return any(get_close_matches(line, changed, 1, cutoff=0.9) for line in telling)

    def is_changed(self, number: int | None) -> bool:
        return any(line.changed for side in _SIDES for line in self._lines(side, [number or 0]))

    def reaches(self, anchor: Anchor, end: int) -> bool:
        """Whether the anchor's unit goes on to line `end`."""
        return self._shown.get((anchor.side, end), (None,))[0] is anchor.unit

    def _lines(self, side: Side, numbers: Sequence[int]) -> list[Line]:
        return [self._shown[side, number][1] for number in numbers if (side, number) in self._shown]

    def _under_review(self, quote: str, side: Side) -> Iterator[Anchor]:
        wanted, ends = _squeezed(quote), self._ends[side]
        for found in re.finditer(re.escape(wanted), self._text[side]):
            first, last = (bisect_right(ends, offset) + 1 for offset in (found.start(), found.end() - 1))
            if lines := self._lines(side, range(first, last + 1)):
                unit = self._shown[side, next((line for line in lines if line.changed), lines[0]).number][0]
                numbers = [line.number for line in lines if self._shown[side, line.number][0] is unit]
                yield Anchor(unit, side, numbers[0], numbers[-1], quote)

    def _distance(self, anchor: Anchor, near: int | None) -> int:
        if anchor.side == "new" and anchor.start == near:
            return -1
        changed = any(line.changed for line in self._lines(anchor.side, range(anchor.start, anchor.end + 1)))
        handicap = 5 if anchor.side == "old" else 0 if changed else 6
        return handicap + (abs(anchor.start - near) if near else 0)


def source_lines(file: FileChange, side: Side, start: int, end: int) -> str:
    return "\n".join(split_lines(file.text(side))[start - 1 : end])


def _readings(quote: str) -> list[str]:
    """The quote as it is; then without the prompt's gutter, less its removed or its added lines."""
    lines = [(_GUTTER.match(line.lstrip()), line.lstrip()) for line in quote.split("\n")]
    bare = [(gutter[1], line[gutter.end() :]) if gutter else (None, line) for gutter, line in lines]
    sides = ("\n".join(text for mark, text in bare if mark != left_out) for left_out in "-+")
    return [reading for reading in dict.fromkeys([quote, *sides]) if reading.strip()]


def _squeezed(text: str) -> str:
    return "".join(text.split())
