"""Finds the added lines that are old code, only moved or reformatted, so that the model can be told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from reviewer.context.outline import Definition, Outline
from reviewer.context.symbols import outline_of
from reviewer.domain import FileChange, Line, digest
from reviewer.domain.languages import language_of
from reviewer.domain.tokens import Token, tokens
from reviewer.engine.triage import gains_rules
from reviewer.rules.policy import Policy

_INDENTATION_COUNTS = (None, "haskell", "markdown", "python", "rst", "scala", "text", "yaml")


class _Block(NamedTuple):
    """A function, class or constant."""

    path: str
    form: str
    lines: range


def with_moves(files: Sequence[FileChange], policy: Policy) -> list[FileChange]:
    """Fills in `moved` for the files under review. Each removed block accounts for one added block, not for copies."""
    moved = {file.path: _reformatted_lines(file) for file in files}
    whole = [file for file in files if file.visible is None]
    if not any(file.removed for file in whole) or not any(file.added for file in whole):
        whole = []
    gone: dict[str, list[_Block]] = defaultdict(list)
    arrived = []
    for file in whole:
        in_place, removed, added = _blocks(file)
        moved[file.path].update(*(block.lines for block in in_place))
        arrived += added
        for block in removed:
            gone[block.form].append(block)
    for block in arrived:
        origins = gone[block.form]
        if origins and not gains_rules(origins[-1].path, block.path, policy):
            origins.pop()
            moved[block.path].update(block.lines)
    return [replace(file, moved=file.added & moved[file.path]) for file in files]


def _blocks(file: FileChange) -> tuple[list[_Block], list[_Block], list[_Block]]:
    """Returns the touched blocks that kept their name and form, and the others of the old and of the new side."""
    old, new = outline_of(file.old_path or file.path, file.old_text), outline_of(file.path, file.new_text)
    touched = {found.name for found in _touched(old, file.removed)} | {
        found.name for found in _touched(new, file.added)
    }
    before: dict[tuple[str, str], list[_Block]] = defaultdict(list)
    for found in old.definitions:
        if found.name in touched:
            block = _block(old, found)
            before[found.name, block.form].append(block)
    in_place, added = [], []
    for found in new.definitions:
        if found.name in touched:
            block = _block(new, found)
            if before[found.name, block.form]:
                before[found.name, block.form].pop()
                in_place.append(block)
            else:
                added.append(block)
    return in_place, [block for blocks in before.values() for block in blocks], added


def _touched(outline: Outline, changed: frozenset[int]) -> Iterator[Definition]:
    for found in outline.definitions:
        # The methods of a class speak for themselves, unless the class itself comes or goes.
        lines = found.signature if found.kind == "class" else range(found.start, found.end + 1)
        if found.name and not changed.isdisjoint(lines):
            yield found


def _block(outline: Outline, found: Definition) -> _Block:
    language = language_of(outline.path)
    parts = tokens("\n".join(outline.lines[found.start - 1 : found.end]), language)
    if found.kind == "function":  # It may have been renamed.
        parts = [token._replace(text="") if token.text == found.short_name else token for token in parts]
    return _Block(outline.path, digest(_form(parts, language)), range(found.start, found.end + 1))


def _reformatted_lines(file: FileChange) -> set[int]:
    """Returns the lines of each run of added lines that has the form of the run it replaces."""
    language = language_of(file.path)
    runs = []
    for changed, group in groupby(file.lines() if file.added and file.removed else (), key=lambda line: line.changed):
        lines = list(group)
        old, new = [line for line in lines if line.old], [line for line in lines if line.new]
        if changed and old and new and _words(old, language) == _words(new, language):
            runs.append((old, new))
    if not runs:
        return set()
    # Only the whole file shows how deep a line is, and whether it lies in a string.
    was, now = _ByLine(file.old_text, language), _ByLine(file.new_text, language)
    reformatted: set[int] = set()
    for old, new in runs:
        form = _form(now.tokens_on(new), language)
        if form and form == _form(was.tokens_on(old), language):
            reformatted.update(line.number for line in new)
    return reformatted


class _ByLine:
    def __init__(self, text: str, language: str | None) -> None:
        self._tokens = tokens(text, language)
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, token in enumerate(self._tokens):
            for number in range(token.line, token.end_line + 1):
                self._places[number].append(place)

    def tokens_on(self, lines: Sequence[Line]) -> list[Token]:
        places = {place for line in lines for place in self._places[line.number]}
        return [self._tokens[place] for place in sorted(places)]


def _words(lines: Sequence[Line], language: str | None) -> list[str]:
    found = tokens("\n".join(line.text for line in lines), language)
    return [token.text for token in found if token.text.isidentifier()]


def _form(parts: Sequence[Token], language: str | None) -> list[tuple[str, int]]:
    return [(token.text, token.depth if language in _INDENTATION_COUNTS else 0) for token in parts]
