"""Turns changed files into units, each with the background that explains it."""

from collections.abc import Sequence
from typing import Literal

from reviewer.context.cutting import cut
from reviewer.context.outline import Outline
from reviewer.context.symbols import outline_of
from reviewer.domain import FileChange, Snapshot, Unit


def build_units(
    files: Sequence[FileChange], snapshot: Snapshot, level: Literal["none", "functions", "full"]
) -> tuple[Unit, ...]:
    """Every changed line is in a unit. `none` gives hunks, `functions` whole functions, `full` adds background."""
    units = []
    for file in files:
        read = Outline if level == "none" or file.visible is not None else outline_of
        old, new = read(file.old_path or file.path, file.old_text), read(file.path, file.new_text)
        units += [piece.unit for piece in cut(file, old, new)]
    return tuple(units)
