"""Turns changed files into units, each with the background that explains it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, NamedTuple

from reviewer.context.callers import Callers, Contract, changed_contracts
from reviewer.context.cutting import Piece, cut
from reviewer.context.helpers import helpers
from reviewer.context.outline import Outline
from reviewer.context.surroundings import TopLevel
from reviewer.context.symbols import outline_of
from reviewer.context.workspace import Workspace
from reviewer.domain import Background, FileChange, Snapshot, Unit


class _Draft(NamedTuple):
    """A unit that waits for its callers, which rank between the two kinds of helper."""

    unit: Unit
    contracts: Sequence[Contract] = ()
    first: Sequence[Background] = ()
    last: Sequence[Background] = ()


def build_units(
    files: Sequence[FileChange], snapshot: Snapshot, level: Literal["none", "functions", "full"]
) -> tuple[Unit, ...]:
    """Every changed line is in a unit. `none` gives hunks, `functions` whole functions, `full` adds background."""
    if level != "full":
        return tuple(unit for file in files for unit in _bare_units(file, parse=level == "functions"))
    workspace = Workspace(files, snapshot)
    drafts = [draft for file in files for draft in _drafts(file, workspace)]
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
    if file.visible is not None:
        yield from map(_Draft, _bare_units(file, parse=False))
        return
    workspace.make_room()
    old, new = workspace.parse(file.old_path or file.path, file.old_text), workspace.outline(file.path)
    for piece in _pieces(file, old, new):
        # What a deleted function used to call no longer matters.
        first, last = ([], []) if file.deleted or (piece.old and not piece.new) else helpers(piece.unit, old, workspace)
        yield _Draft(piece.unit, changed_contracts(piece, old, new), first, last)
