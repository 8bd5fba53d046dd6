"""Searches the repository for the lines that explain a change. That takes most of a review's own time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from reviewer.context.brevity import Brevity
from reviewer.context.helpers import headings, helpers
from reviewer.context.libraries import Libraries
from reviewer.context.lookup import Lookup
from reviewer.context.render import Extract, Rank, UnitView
from reviewer.context.units import Piece
from reviewer.context.uses import RemainingUses
from reviewer.domain import FileChange, Snapshot, digest
from reviewer.domain.filekinds import is_data

Level = Literal["none", "functions", "full"]

SHORT_FILE = 60  # Lines. Up to this length, a changed file is shown whole.


@dataclass(frozen=True, kw_only=True)
class Background:
    """What a search has found. It names lines and holds no code."""

    extracts: tuple[tuple[Extract, ...], ...]  # For each piece.
    libraries: dict[str, tuple[tuple[str, str], ...]]  # For each changed file: a lock file, and a library's version.
    secret_holders: tuple[str, ...]  # The files in which the search met a secret.


@dataclass(frozen=True, kw_only=True)
class BackgroundSearch:
    files: Sequence[FileChange]
    pieces: Sequence[tuple[FileChange, Piece]]
    brevity: Brevity
    snapshot: Snapshot
    level: Level
    deadline: float

    @property
    def inputs_digest(self) -> str:
        """Stands for all that the search can read: the change, what is shown of it, and every file of the revision."""
        views, _ = self.brevity.views(still_used=())
        shown = [(view.unit.path, view.note, [(line.old, line.new) for line in view.lines]) for view in views]
        return digest(self.level, repr(self.files), shown, self.snapshot.contents_digest)

    @property
    def is_late(self) -> bool:
        """Past the deadline no model is asked, so the search leaves out what it has not done."""
        return time.monotonic() >= self.deadline

    def run(self) -> Background:
        lookup = Lookup(self.snapshot, self.files)
        uses = self._remaining_uses(lookup)
        views, _ = self.brevity.views(still_used(uses))
        found = [[*self._heading(view, lookup), *own] for view, own in zip(views, uses, strict=True)]
        libraries = {}
        if self._goes_beyond_the_change:
            for place, extracts in self._explanations(views, lookup).items():
                found[place] += extracts
            locked = Libraries(lookup)
            libraries = {file.path: tuple(locked.of(lookup.source(file.path))) for file in self.files}
        return Background(
            extracts=tuple(tuple(one._replace(numbers=tuple(one.numbers)) for one in own) for own in found),
            libraries=libraries,
            secret_holders=lookup.secret_holders(),
        )

    @property
    def _goes_beyond_the_change(self) -> bool:
        return self.level == "full" and not self.is_late

    def _remaining_uses(self, lookup: Lookup) -> list[list[Extract]]:
        """A move that is not edited is reviewed for its remaining uses alone, so those are shown at any level."""
        of_names = self._goes_beyond_the_change
        pieces = {
            place: (file, piece)
            for place, (file, piece) in enumerate(self.pieces)
            if file.visible is None and (of_names or not (file.added or file.removed))
        }
        found = dict(zip(pieces, RemainingUses(list(pieces.values()), lookup).by_unit(), strict=True))
        return [found.get(place, []) for place in range(len(self.pieces))]

    def _heading(self, view: UnitView, lookup: Lookup) -> list[Extract]:
        if self.level == "none" or self.is_late:
            return []
        changed = [line.new for line in view.lines if line.new and line.changed]
        numbers = changed or [line.new or 0 for line in view.lines]
        return [Extract(Rank.HEADING, view.unit.path, headings(lookup.source(view.unit.path), numbers[:1]))]

    def _explanations(self, views: Sequence[UnitView], lookup: Lookup) -> dict[int, list[Extract]]:
        """Returns the helpers of units, by place. What a deleted function used to call no longer matters."""
        wanting = {
            place: (file, views[place])
            for place, (file, _) in enumerate(self.pieces)
            if place not in self.brevity.repeated
            and file.visible is None
            and (file.added or file.removed)
            and any(line.new for line in views[place].lines)
        }
        found = dict(zip(wanting, helpers(list(wanting.values()), lookup), strict=True))
        for place, (file, _) in wanting.items():
            lines = lookup.source(file.path).lines
            is_short = next(islice(filter(str.strip, lines), SHORT_FILE, None), None) is None
            if is_short and not is_data(file.path):
                found[place].append(Extract(Rank.SHORT_FILE, file.path, range(1, len(lines) + 1)))
        return found


def still_used(extracts: Sequence[Sequence[Extract]]) -> set[int]:
    """Returns the places of the pieces that remove what other code still counts on."""
    return {place for place, own in enumerate(extracts) if any(one.rank == Rank.DANGLING for one in own)}
