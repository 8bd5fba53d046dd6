"""Source lines for display."""

from reviewer.domain import Finding, split_lines

_QUOTED_LINES = 12
_LINE_CHARACTERS = 1000


def clip(line: str) -> str:
    """A minified file is one line of megabytes."""
    return line if len(line) <= _LINE_CHARACTERS else line[:_LINE_CHARACTERS] + "…"


def quoted(found: Finding) -> list[str]:
    lines = split_lines(found.quote)
    return [clip(line) for line in lines[:_QUOTED_LINES]] + (["…"] if len(lines) > _QUOTED_LINES else [])
