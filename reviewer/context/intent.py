"""Takes out of a change's description what a pull request template put there."""

import re

_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_CHECKLIST_ITEM = re.compile(r"\s*([-*+]|\d+[.)])\s+\[[ xX]\]")
_HEADING = re.compile(r"#{1,6}\s")


def without_boilerplate(description: str) -> str:
    """Returns the description without comments, checklists and the headings that are then empty."""
    kept: list[str] = []
    in_item = False
    for line in _COMMENT.sub("", description).splitlines():
        in_item = bool(_CHECKLIST_ITEM.match(line)) or (in_item and line[:1].isspace())
        if in_item or not line.strip():
            continue
        if kept and _HEADING.match(line) and _HEADING.match(kept[-1]):
            kept.pop()
        kept.append(line)
    if len(kept) > 1 and _HEADING.match(kept[-1]):
        kept.pop()
    return "\n".join(kept)
