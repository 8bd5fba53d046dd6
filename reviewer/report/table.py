"""Lines up rows of text for a terminal."""

from collections.abc import Sequence

from reviewer.report.escape import inert_line


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[inert_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
