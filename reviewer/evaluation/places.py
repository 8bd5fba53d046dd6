"""Where faults and findings are. Places are rows of the diff, so a removed line is next to its replacement."""

from collections.abc import Sequence
from math import comb

from reviewer.domain import FileChange, Finding, Line
from reviewer.domain.errors import ReviewerError
from reviewer.evaluation.cases import Fault

TOLERANCE = 3  # Rows between a finding and the fault that it can still hit.
RANDOM_LINES = 5

Rows = frozenset[tuple[str, int]]


class Places:
    def __init__(self, files: Sequence[FileChange]) -> None:
        self._lines = {(file.path, row): line for file in files for row, line in enumerate(file.lines())}
        self._changed = frozenset(row for row, line in self._lines.items() if line.changed)

    def around(self, fault: Fault) -> Rows:
        """The rows at which a finding is in the right place."""
        rows = self._of_fault(fault)
        if not rows or not {path for path, _ in rows} <= {path for path, _ in self._changed}:
            raise ReviewerError(f"The fault {fault.fault[:60]!r} is not in the change. Check its path, quote or line.")
        return frozenset((path, row + step) for path, row in rows for step in range(-TOLERANCE, TOLERANCE + 1))

    def of(self, finding: Finding) -> Rows:
        return self._span(finding.path, finding.side, finding.line, finding.end_line)

    def chance(self, fault: Fault) -> float:
        """How likely it is that one of a few changed lines, drawn at random, is in the right place."""
        drawn = min(RANDOM_LINES, len(self._changed))
        return 1 - comb(len(self._changed - self.around(fault)), drawn) / comb(len(self._changed), drawn)

    def _of_fault(self, fault: Fault) -> Rows:
        if fault.path and fault.line:
            return self._span(fault.path, fault.side, fault.line, fault.end_line or fault.line)
        rows = frozenset(row for row in self._changed if fault.path in (None, row[0]))
        if fault.quote:
            quote = fault.quote.strip()
            return frozenset(
                row for row in rows if self._lines[row].side == fault.side and quote in self._lines[row].text
            )
        return rows

    def _span(self, path: str, side: str, start: int, end: int) -> Rows:
        def inside(line: Line) -> bool:
            return start <= ((line.new if side == "new" else line.old) or 0) <= end

        return frozenset(row for row, line in self._lines.items() if row[0] == path and inside(line))
