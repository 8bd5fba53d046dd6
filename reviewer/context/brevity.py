"""Decides how much of each unit is shown. Long functions, repeated edits and big deletions are shown briefly."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from textwrap import dedent

from reviewer.context.names import LONGEST_LINE, indent
from reviewer.context.render import UnitView, size_of
from reviewer.context.units import Piece, around, hunk_lines
from reviewer.domain import FileChange, Line
from reviewer.domain.filekinds import is_test
from reviewer.domain.languages import language_of
from reviewer.domain.limits import MAX_BULK_TOKENS
from reviewer.rules.policy import Policy

LONG_FUNCTION, _WINDOW_MARGIN = 80, 20  # Lines.
_LONG_TEST, _TEST_MARGIN = 40, 8  # A long test is mostly cases that have nothing to do with each other.
_FEWEST_LINES_SPARED = 20  # A smaller gap saves less than asking for its lines would cost.
_EXAMPLES_OF_AN_EDIT = 2
_SHORT_DELETED_FILE = 4_000  # Bytes.
_HEAD_LINES = 30  # What is shown of deleted lines outside a function, when they are cut.
_LAYOUT = re.compile(r"""[\s"'(),;]+""")
_TOKEN = re.compile(r"\w+|[^\w\s]")

_Pieces = Sequence[tuple[FileChange, Piece]]


class Brevity:
    """Units are known by their places among the pieces."""

    def __init__(self, pieces: _Pieces, policy: Policy | None) -> None:
        self._pieces, self._policy = pieces, policy
        self._moves = _moves(pieces, policy)
        self.repeated = _repeated(pieces)
        self._views = [self._view(place, piece) for place, (_, piece) in enumerate(pieces)]

    def views(self, still_used: Collection[int]) -> tuple[list[UnitView], list[str]]:
        """Returns a view of each unit, and the paths of the files whose deleted code is not shown in full."""
        views = list(self._views)
        deletions: dict[str, list[int]] = defaultdict(list)
        for place, (file, piece) in enumerate(self._pieces):
            if _only_deletes(piece):
                deletions[file.path].append(place)
        shortened = []
        for path, places in deletions.items():
            is_named = self._policy and any(rule.for_model for rule in self._policy.naming(path))
            most = _SHORT_DELETED_FILE if self._pieces[places[0]][0].deleted else MAX_BULK_TOKENS * 3
            if not is_named and sum(_size(views[place].lines) for place in places) > most:
                shortened.append(path)
                for place, lines in self._most_telling(places, still_used).items():
                    views[place] = UnitView(views[place].unit, lines, "deleted code is shown only in part")
        return views, shortened

    def _view(self, place: int, piece: Piece) -> UnitView:
        unit, function = piece.unit, piece.new or piece.old
        if place in self._moves and function:
            origin = self._pieces[self._moves[place]][0].path
            note = (
                f"lines {function.start}-{function.end} are old code from {origin}: report only what moving it breaks"
            )
            return UnitView(unit, unit.lines, note)
        if place in self.repeated:
            return UnitView(unit, hunk_lines(unit.lines, margin=2), "an edit that recurs is shown briefly")
        longest, margin = (_LONG_TEST, _TEST_MARGIN) if is_test(unit.path) else (LONG_FUNCTION, _WINDOW_MARGIN)
        if function and len(function.lines) > longest:
            windows = _windows(piece, margin)
            if len(windows) + _FEWEST_LINES_SPARED <= len(unit.lines):
                return UnitView(unit, windows, _layout_note(unit.lines))
        return UnitView(unit, unit.lines, _layout_note(unit.lines))

    def _most_telling(self, places: Sequence[int], still_used: Collection[int]) -> dict[int, tuple[Line, ...]]:
        """Shares the room out: first the head of each unit, then its body where that is worth comparing."""
        file = self._pieces[places[0]][0]
        rewritten = {piece.new.short_name for _, piece in self._pieces if piece.new and not piece.old}
        moved, room = set(self._moves.values()), MAX_BULK_TOKENS * 3
        kept: dict[int, tuple[Line, ...]] = dict.fromkeys(places, ())
        in_order = sorted(places, key=lambda place: place not in still_used)
        for place in in_order:
            head = _head(self._pieces[place][1])
            if _size(head) <= room:
                kept[place], room = head, room - _size(head)
        for place in in_order:
            piece = self._pieces[place][1]
            is_wanted = place in still_used or (piece.old and piece.old.short_name in rewritten) or not file.deleted
            more = _size(piece.unit.lines) - _size(kept[place])
            if is_wanted and place not in moved and more <= room:
                kept[place], room = piece.unit.lines, room - more
        return kept


def _size(lines: Sequence[Line]) -> int:
    return size_of(line.text for line in lines)


def _layout_note(lines: Sequence[Line]) -> str:
    """Layout can change the meaning too, so the note says what differs and leaves that judgement to the model."""
    old, new = (_LAYOUT.sub("", "".join(line.text for line in lines if line.mark != other)) for other in "+-")
    added = [line.number for line in lines if line.mark == "+" and line.text.strip()]
    if not added or old != new:
        return ""
    return f"lines {added[0]}-{added[-1]} differ only in layout and punctuation: report only what that breaks"


def _words(lines: Sequence[Line], mark: str) -> Counter[str]:
    return Counter(_TOKEN.findall(" ".join(line.text for line in lines if line.mark == mark)))


def _only_deletes(piece: Piece) -> bool:
    """A function that loses lines and stays is an edit, however many it loses."""
    marks = {line.mark for line in piece.unit.lines}
    return "-" in marks and "+" not in marks and not piece.new


def _head(piece: Piece) -> tuple[Line, ...]:
    if piece.old:
        lines = [line for line in piece.unit.lines if line.old in piece.old.signature]
    else:
        first = next(place for place, line in enumerate(piece.unit.lines) if line.changed)
        lines = [line for line in piece.unit.lines[: first + _HEAD_LINES] if line.text.strip()]
    return tuple(line._replace(text=line.text[:LONGEST_LINE]) for line in lines)


def _windows(piece: Piece, margin: int) -> tuple[Line, ...]:
    """Returns a function's signature, the lines around its changes, and the conditions and loops that they are in."""
    lines = piece.unit.lines
    changed = [place for place, line in enumerate(lines) if line.changed] or [len(lines) - 1]
    shown = {*around(changed, margin, range(len(lines))), *_openers(lines, set(changed))}
    last = piece.new.signature_end if piece.new else 0
    return tuple(line for place, line in enumerate(lines) if place in shown or line.number <= last)


def _openers(lines: Sequence[Line], changed: Collection[int]) -> Iterator[int]:
    depth = 0
    for place in reversed(range(len(lines))):
        text = lines[place].text
        if text.strip() and place in changed:
            depth = max(depth, indent(text))
        elif text.strip() and indent(text) < depth:
            depth = indent(text)
            yield place


def _repeated(pieces: _Pieces) -> set[int]:
    """Returns the units that take out and put in the same words as some before them. Source comes before tests."""
    alike: dict[object, list[int]] = defaultdict(list)
    for place, (_, piece) in sorted(enumerate(pieces), key=lambda pair: is_test(pair[1][0].path)):
        old, new = _words(piece.unit.lines, "-"), _words(piece.unit.lines, "+")
        if old != new and bool(piece.old) == bool(piece.new):
            alike[frozenset(old - new), frozenset(new - old)].append(place)
    return {place for places in alike.values() for place in places[_EXAMPLES_OF_AN_EDIT:]}


def _moves(pieces: _Pieces, policy: Policy | None) -> dict[int, int]:
    """Returns the place of each moved function's unit, with that of the unit which removes it. Copies are new code."""
    gone: dict[str, list[int]] = defaultdict(list)
    arrived: dict[int, str] = {}
    for place, (_, piece) in enumerate(pieces):
        if piece.old and not piece.new:
            gone[_code(piece)].append(place)
        elif piece.new and not piece.old:
            arrived[place] = _code(piece)
    found = {}
    for place, code in arrived.items():
        if gone[code] and _has_met_the_rules(pieces[gone[code][-1]][0].path, pieces[place][0].path, policy):
            found[place] = gone[code].pop()
    return found


def _code(piece: Piece) -> str:
    """Returns a function at any depth, and under any name."""
    lines = [line.text for line in piece.unit.lines if line.text.strip()]
    return dedent("\n".join(lines)).replace(piece.unit.symbol.rpartition(".")[2], "", 1)


def _has_met_the_rules(old_path: str, path: str, policy: Policy | None) -> bool:
    old_rules, rules = ({rule.terms for rule in policy.rules_for(one)} if policy else set() for one in (old_path, path))
    return language_of(old_path) == language_of(path) and rules <= old_rules
