"""How code is laid out in a prompt, and how much room that takes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reviewer.assets.templates import Templates
from reviewer.context.cutting import cut
from reviewer.context.outline import Outline
from reviewer.domain import Background, FileChange, Line, Unit, digest, estimate_tokens

MAX_INTENT_CHARACTERS = 3_000
_GAP = "..."
_ALSO_CHANGED = "changed too; reviewed in another request, but may be quoted"
_OLD_LINES = "lines {} are old code, only moved or reformatted: report only what moving it breaks"
_HEADING_TOKENS = 12  # A heading, less its path and name.


class Section(NamedTuple):
    path: str
    name: str
    relation: str
    code: str


def render(
    units: Sequence[Unit],
    intent: str,
    templates: Templates,
    *,
    also_changed: Sequence[Unit] = (),
    surrounding: Sequence[Background] = (),
) -> str:
    """Returns the intent, background and change of one request. The same input gives the same text."""
    if len(intent) > MAX_INTENT_CHARACTERS:
        intent = f"{intent[:MAX_INTENT_CHARACTERS]} {_GAP}"
    quoted = "\n".join(f"> {line}" for line in intent.strip().splitlines() if line.strip())
    change = [_section(unit, _old_lines(unit)) for unit in units]
    background = [
        *_background(units, also_changed, surrounding),
        *(_section(unit, _ALSO_CHANGED) for unit in also_changed),
    ]
    # No text can hold a hash of itself, so none can close its fence.
    fence = digest(quoted, change, background)[:16]
    return templates.render("prompts/change.j2", fence=fence, intent=quoted, change=change, background=background)


def file_label(file: FileChange) -> str:
    """Returns a changed file's path, with what happened to it and how many lines came and went."""
    size = f"+{len(file.added)} -{len(file.removed)}"
    if file.deleted:
        size = f"deleted, {size}"
    elif file.old_path is None:
        size = f"new, {size}"
    elif file.old_path != file.path:
        size = f"was {label(file.old_path)}, {size}"
    return f"{label(file.path)} ({size})"


def file_diff(file: FileChange) -> str:
    """Returns the changed lines of a file with a margin, laid out as in a prompt."""
    hunks = cut(file, Outline(file.path, file.old_text), Outline(file.path, file.new_text))
    return _unit_code([line for hunk in hunks for line in hunk.unit.lines])


def line_tokens(text: str) -> int:
    """At most, with its number, its mark and a gap before it."""
    return estimate_tokens(text) + 5


def unit_tokens(unit: Unit) -> int:
    """Without its background."""
    return _section_tokens(unit.path + unit.symbol + _old_lines(unit), _unit_code(unit.lines))


def background_tokens(item: Background) -> int:
    return _section_tokens(item.path + item.name + item.relation, _background_code(item.lines))


def _section_tokens(heading: str, code: str) -> int:
    return _HEADING_TOKENS + estimate_tokens(label(heading) + code)


def label(text: str) -> str:
    """Returns a name as it is or, if it could break the layout, in quotes."""
    return text if text.isprintable() else json.dumps(text)


def _old_lines(unit: Unit) -> str:
    """Says which of the added lines are old code, if any are."""
    added = (line.number for line in unit.lines if line.mark == "+")
    ranges = []
    for is_old, group in groupby(added, key=unit.moved.__contains__):
        numbers = list(group)
        if is_old:
            ranges.append(f"{numbers[0]}-{numbers[-1]}")
    return _OLD_LINES.format(", ".join(ranges)) if ranges else ""


def _section(unit: Unit, relation: str) -> Section:
    return Section(label(unit.path), label(unit.symbol), relation, _unit_code(unit.lines))


def _background(
    units: Sequence[Unit], also_changed: Sequence[Unit], surrounding: Sequence[Background]
) -> Iterator[Section]:
    """No line appears twice, or beside the unit that shows it."""
    shown = {(unit.path, line.new) for unit in (*units, *also_changed) for line in unit.lines}
    named = {(unit.path, unit.symbol) for unit in units}
    items = dict.fromkeys(item for unit in units for item in unit.background)
    sections = []
    for item in [*sorted(items, key=lambda item: -len(item.lines)), *surrounding]:
        lines = [(number, text) for number, text in item.lines if (item.path, number) not in shown]
        if any(text.strip() for _, text in lines) or not (item.lines or (item.path, item.name) in named):
            shown.update((item.path, number) for number, _ in lines)
            named.add((item.path, item.name))
            section = Section(label(item.path), label(item.name), label(item.relation), _background_code(lines))
            sections.append((item.path, lines[:1], section))
    return (section for *_, section in sorted(sections))


def _unit_code(lines: Sequence[Line]) -> str:
    return _code([(line.number, line.new, line.mark, line.text) for line in lines])


def _background_code(lines: Iterable[tuple[int, str]]) -> str:
    return _code([(number, number, "|", text) for number, text in lines])


def _code(lines: Sequence[tuple[int, int | None, str, str]]) -> str:
    width = len(str(max((number for number, *_ in lines), default=0)))
    rows, previous = [], None
    for number, new, mark, text in lines:
        if new and previous and new > previous + 1:
            rows.append(_GAP)
        previous = new or previous
        rows.append(f"{number:>{width}} {mark} {text}" if text else f"{number:>{width}} {mark}".rstrip())
    return "\n".join(rows)
