"""Turns changed files into units, each with the background that explains it."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, NamedTuple

from reviewer.context.callers import Callers, Contract, changed_contracts
from reviewer.context.cutting import Piece, cut
from reviewer.context.helpers import helpers
from reviewer.context.outline import Outline
from reviewer.context.surroundings import TopLevel
from reviewer.context.symbols import Outlines, outline_of
from reviewer.context.workspace import Workspace
from reviewer.domain import Background, FileChange, Snapshot, Unit


class _Draft(NamedTuple):
    """A unit that waits for its callers, which rank between the two kinds of helper."""

    unit: Unit
    contracts: Sequence[Contract] = ()
    first: Sequence[Background] = ()
    last: Sequence[Background] = ()


def build_units(
    files: Sequence[FileChange],
    snapshot: Snapshot,
    level: Literal["none", "functions", "full"],
    deadline: float = math.inf,
    outlines: Outlines | None = None,
) -> tuple[Unit, ...]:
    """Every changed line is in a unit. `none` gives hunks, `functions` whole functions, `full` adds background.

    Past the deadline no model is asked, so the remaining files are only cut into hunks, which is quick.
    """
    workspace = Workspace(files, snapshot, outlines or Outlines())
    drafts: list[_Draft] = []
    for file in files:
        in_time = time.monotonic() < deadline
        if level == "full" and in_time and file.visible is None:
            drafts += _drafts(file, workspace)
        else:
            drafts += map(_Draft, _bare_units(file, parse=level != "none" and in_time))
    if level != "full" or time.monotonic() >= deadline:
        return tuple(draft.unit for draft in drafts)
    callers = Callers([contract for draft in drafts for contract in draft.contracts], files, workspace)
    return tuple(
        replace(unit, background=(*first, *chain.from_iterable(map(callers.of, contracts)), *last))
        for unit, contracts, first, last in drafts
    )


def _bare_units(file: FileChange, *, parse: bool) -> list[Unit]:
    read = outline_of if parse and file.visible is None else Outline
    old, new = read(file.old_path or file.path, file.old_text), read(file.path, file.new_text)
    return [piece.unit for piece in _pieces(file, old, new)]


def _pieces(file: FileChange, old: Outline, new: Outline) -> Iterator[Piece]:
    top_level = TopLevel(new, file.added)
    for piece in cut(file, old, new):
        unit = replace(piece.unit, moved=file.moved.intersection(line.new for line in piece.unit.lines))
        yield piece._replace(unit=top_level.around(unit, old, is_function=bool(piece.old or piece.new)))


def _drafts(file: FileChange, workspace: Workspace) -> Iterator[_Draft]:
    workspace.make_room()
    old, new = workspace.parse(file.old_path or file.path, file.old_text), workspace.outline(file.path)
    for piece in _pieces(file, old, new):
        # What a deleted function used to call no longer matters.
        first, last = ([], []) if file.deleted or (piece.old and not piece.new) else helpers(piece.unit, old, workspace)
        yield _Draft(piece.unit, changed_contracts(piece, old, new), first, last)
