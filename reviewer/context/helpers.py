"""Chooses the definitions that explain a unit, and how much of each to show."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reviewer.context.cutting import GIANT_FUNCTION
from reviewer.context.outline import OUTSIDE, Definition, Outline, Target, Use
from reviewer.context.workspace import Workspace
from reviewer.domain import Background, Unit
from reviewer.domain.filekinds import is_test


class Allowance(NamedTuple):
    """What the names on one kind of line may bring. It is the unit's own, so no other unit can alter its digest."""

    same_file_lines: int  # Up to this length, a function that is called is shown whole.
    decorator_lines: int  # So is a decorator from any file: it runs at every call of the function under it.
    short_lines: int  # Up to this length, anything is.
    docstring_lines: int
    characters: int  # Once these are spent, only signatures follow,
    items: int  # and after this many, nothing.


# For added lines, and for the other lines of a unit. A fault in a test costs less, so it gets less.
IN_SOURCE = (Allowance(160, 50, 20, 12, 24_000, 80), Allowance(40, 50, 10, 2, 2_500, 12))
IN_TESTS = (Allowance(40, 10, 8, 2, 2_500, 12), Allowance(20, 10, 4, 1, 600, 3))
MOST_DEFINITIONS = 4  # Of one name: overloads, branches, assignments to a field.
MOST_CANDIDATES = 3  # For one use. With more, the name is left out.
MOST_DECORATOR_LINES = 12
_COMMENT = re.compile(r"\s*(/[/*]|\*|#(?!\[))")
_OUTCOME = re.compile(r"\W*(returns?|raises?|yields?|throws?)\b", re.IGNORECASE)


def helpers(unit: Unit, old: Outline, workspace: Workspace) -> tuple[list[Background], list[Background]]:
    """For decorators and the names on added lines, and for the other names; each with the most useful first."""
    new = workspace.outline(unit.path)
    own = {line.new for line in unit.lines if line.new}
    added = {line.number for line in unit.lines if line.mark == "+"}
    uses = workspace.uses(new, own)
    foremost = [use for use in uses if use.line in added or (use.role == "decorator" and unit.symbol)]
    others = workspace.uses(old, (line.number for line in unit.lines if not line.new))
    if unit.symbol:  # The margins of a run of top-level lines are other statements.
        untyped = {use.name for use in foremost if not _defined(use, workspace)}
        others += (use for use in uses if use.line not in added and not _only_names_a_class(use, untyped, workspace))
    generous, sparing = IN_TESTS if is_test(unit.path) else IN_SOURCE
    seen: set[Target] = set()
    first = [*_choose(foremost, generous, unit, own, seen, workspace), *_own_class(new, unit)]
    return first, list(_choose(others, sparing, unit, own, seen, workspace))


def _defined(use: Use, workspace: Workspace) -> list[Target]:
    return [target for target in use.targets if target.path and workspace.outline(target.path).named(target.name)]


def _only_names_a_class(use: Use, untyped: set[str], workspace: Workspace) -> bool:
    """As an annotation does. The members that the unit uses come by themselves, unless their object is `untyped`."""
    return use.role == "read" and any(
        any(found.kind == "class" for found in outline.named(name))
        and untyped.isdisjoint(member.short_name for member in outline.members(name))
        for outline, name in ((workspace.outline(path), name) for path, name in _defined(use, workspace))
    )


def _own_class(outline: Outline, unit: Unit) -> Iterator[Background]:
    number = next((line.new for line in unit.lines if line.new), 0)
    for found in (*outline.named(unit.symbol), *outline.named(unit.symbol.rpartition(".")[0])):
        if found.kind == "class" and found.signature_end < number <= found.end and not found.name.endswith(")"):
            lines = outline.numbered(found.signature)
            yield Background(outline.path, found.name, "enclosing class", lines, lines)


def _choose(
    uses: Iterable[Use], allowance: Allowance, unit: Unit, own: set[int], seen: set[Target], workspace: Workspace
) -> Iterator[Background]:
    characters, items = allowance.characters, allowance.items
    for use in sorted((use for use in uses if use.role != "import"), key=lambda use: use.role == "read"):
        targets = _defined(use, workspace)
        is_doubtful = len(targets) + (OUTSIDE in use.targets) > 1
        for target in targets if len(targets) <= MOST_CANDIDATES else ():
            if target in seen or not items:
                continue
            seen.add(target)
            outline, is_local = workspace.outline(target.path), target.path == unit.path
            definitions = [found for found in outline.named(target.name) if not (is_local and _is_shown(found, own))]
            if not definitions:
                continue
            whole = allowance.decorator_lines if use.role == "decorator" else allowance.short_lines
            if is_local and use.role != "read":
                whole = max(whole, allowance.same_file_lines)
            item = _background(outline, definitions, whole, allowance)
            if is_doubtful:
                item = replace(item, relation=f"uncertain: one of several things that `{use.name}` may be")
            if _size(item) > characters:
                item = replace(item, lines=item.signature)
            if definitions[-1].kind != "class" and item.lines and item.lines[-1][0] < definitions[-1].end:
                item = replace(item, relation=f"{item.relation}, in part")
            characters, items = characters - _size(item), items - 1
            yield item


def _is_shown(found: Definition, own: set[int]) -> bool:
    """A giant function shows its signature, and perhaps not its end."""
    return found.end in own or (found.length > GIANT_FUNCTION and found.signature_end in own)


def _size(item: Background) -> int:
    return sum(len(text) for _, text in item.lines)


def _background(outline: Outline, definitions: Sequence[Definition], whole: int, allowance: Allowance) -> Background:
    # The last of several functions is the one behind the overloads; the first value is the declaration.
    definitions = definitions[:MOST_DEFINITIONS] if definitions[-1].kind == "value" else definitions[-MOST_DEFINITIONS:]
    last = definitions[-1]
    shown = [number for found in definitions for number in _extract(outline, found, whole, allowance)]
    relation = {"function": "helper", "class": "class"}.get(last.kind, "field" if last.owner else "definition")
    return Background(outline.path, last.name, relation, outline.numbered(shown), outline.numbered(last.signature))


def _extract(outline: Outline, found: Definition, whole: int, allowance: Allowance) -> Iterator[int]:
    if found.kind == "value":
        yield from range(found.start, found.end + 1)[: allowance.short_lines]
        return
    above = range(found.start, found.signature_start)
    comments = [number for number in above if _COMMENT.match(outline.lines[number - 1])]
    yield from _docstring(outline, comments, allowance.docstring_lines)
    yield from sorted({*above} - {*comments})[:MOST_DECORATOR_LINES]
    yield from found.signature
    yield from _docstring(outline, range(found.signature_end + 1, found.docstring_end + 1), allowance.docstring_lines)
    if found.end - found.docstring_end <= (whole if found.kind == "function" else allowance.short_lines):
        yield from range(found.docstring_end + 1, found.end + 1)
    elif found.kind == "class":
        yield from list(_field_lines(outline, found))[: allowance.short_lines]


def _docstring(outline: Outline, numbers: Sequence[int], most: int) -> Sequence[int]:
    """Of a long one, the first paragraph and those on results and errors."""
    if len(numbers) <= most:
        return numbers
    kept: list[int] = []
    is_wanted = True
    for number, text in outline.numbered(numbers):
        if not text.strip(" \t\"'r/*#"):  # Nothing but quotes or comment marks.
            is_wanted = not kept
        elif is_wanted := is_wanted or bool(_OUTCOME.match(text)):
            kept.append(number)
    return kept[:most]


def _field_lines(outline: Outline, owner: Definition) -> Iterator[int]:
    for found in outline.members(owner.name):
        if found.kind == "value" and outline.enclosing(found.start) is owner:
            yield from range(found.start, found.end + 1)
