"""Finds what a file says outside its functions that bears on a unit: imports, and the values that it names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property

from reviewer.context.names import names_in
from reviewer.context.outline import CONSTRUCTORS, Definition, Outline, by_line
from reviewer.domain import Surroundings, Unit
from reviewer.domain.filekinds import is_prose

_MOST_LINES = 80  # Of imports, and of other top-level lines.
_MOST_AFFECTED = 100  # Names.
_LONGEST_STATEMENT = 60  # Lines.
_IMPORT = re.compile(
    r"""\s*(
        (import|package|using|(pub\s+)?use|require(_relative|_once)?|include(_once)?|source|alias)\b\s*[^\s=:.,)]
        | from\s+\S+\s+import\b
        | \#\s*include\b
        | .*=\s*require\b                    # const fs = require("fs")
        | ["']use\s\w+["'] | set\s+[-+]\w    # "use strict", set -e
    )""",
    re.VERBOSE,
)
_REACHES_EVERYTHING = re.compile(r"""\*\s*;?\s*$|__future__|^\s*(["']use\s|set\s+[-+])""")
_ASSIGNED = re.compile(r"#\s*define\s+\w+|[^=(#]*(?==(?!=))")


class TopLevel:
    """The lines of one file that lie outside its functions."""

    def __init__(self, outline: Outline, added: Set[int]) -> None:
        self._outline, self._added = outline, added
        self._imports: list[int] = []
        self._always: list[int] = []
        self._by_name: dict[str, list[int]] = defaultdict(list)
        if not is_prose(outline.path):
            self._read()

    def around(self, unit: Unit, old: Outline, *, is_function: bool) -> Unit:
        """Returns the unit with its surroundings."""
        names = names_in("\n".join(line.text for line in unit.lines))
        used, reached = self._followed(names | self._names_in_class_heading(unit))
        defines = frozenset(_defined_names(unit, old, self._outline, is_function))
        surroundings = Surroundings(
            imports=self._outline.numbered(self._imports[:_MOST_LINES]),
            used=self._outline.numbered(used - {line.new for line in unit.lines}),
            defines=defines,
            affects=self._with_unchanged_users({*defines, *self._set_names(unit, is_function)}) - defines,
            needs=frozenset(reached - names),
            is_function=is_function,
            is_parsed=bool(self._outline.definitions or old.definitions),
        )
        return replace(unit, surroundings=surroundings)

    def _read(self) -> None:
        lines = self._outline.lines
        in_function = by_line(found for found in self._outline.definitions if found.kind == "function")
        end = 0
        for number, text in enumerate(lines, 1):
            if number <= end or number in in_function:
                continue
            if _IMPORT.match(text):
                end = _statement_end(lines, number)
                self._note_import(range(number, end + 1))
            elif (self._outline.definitions or not text[:1].isspace()) and (assigned := _ASSIGNED.match(text)):
                for name in names_in(assigned[0]):
                    self._by_name[name].append(number)

    def _note_import(self, statement: range) -> None:
        self._imports += statement
        for number in statement:
            text = self._outline.lines[number - 1]
            if _REACHES_EVERYTHING.search(text):
                self._always.append(number)
            for name in names_in(text):
                self._by_name[name] += [statement[0], number, statement[-1]]

    def _names_in_class_heading(self, unit: Unit) -> frozenset[str]:
        owners = self._outline.named(unit.symbol.rpartition(".")[0])
        return frozenset().union(*(self._names_on(owner.signature) for owner in owners[:1]))

    def _followed(self, names: frozenset[str]) -> tuple[set[int], set[str]]:
        """Returns the lines that give names their meaning, and all names met: a constant may be made of another."""
        used, waiting, seen = set(self._always), sorted(names), set(names)
        while waiting and len(used) < _MOST_LINES:
            for number in self._by_name.get(waiting.pop(), [])[:_MOST_LINES]:
                used.add(number)
                if number not in self._import_lines:
                    statement = range(number, _statement_end(self._outline.lines, number) + 1)
                    fresh = self._names_on(statement) - seen
                    seen |= fresh
                    waiting += sorted(fresh)
        return used, seen

    def _set_names(self, unit: Unit, is_function: bool) -> Iterator[str]:
        """Yields the file's own names that a unit imports or assigns. In a list of constants, each moves the next."""
        for line in unit.lines:
            if line.changed and (line.new in self._import_lines or _IMPORT.match(line.text)):
                yield from names_in(line.text) & self._unchanged_users.keys()
            elif line.changed and (assigned := _ASSIGNED.match(line.text)):
                yield from filter(self._outline.named, names_in(assigned[0]))
            elif not is_function and line.new and "=" not in line.text:
                yield from (found.name for found in self._outline.definitions_at(line.new) if found.kind == "value")

    def _with_unchanged_users(self, names: set[str]) -> frozenset[str]:
        """Adds the names of the file's unchanged functions and values that use these, however indirectly."""
        waiting = sorted(names)
        while waiting and len(names) < _MOST_AFFECTED:
            for user in self._unchanged_users.get(waiting.pop(), [])[:_MOST_AFFECTED]:
                if user.short_name not in names:
                    names.add(user.short_name)
                    waiting.append(user.short_name)
        return frozenset(names)

    @cached_property
    def _unchanged_users(self) -> dict[str, list[Definition]]:
        users = defaultdict(list)
        for found in self._outline.definitions:
            lines = range(found.signature_start, found.end + 1)
            is_local = self._outline.enclosing(found.start) is not None and found.kind == "value"
            if found.kind in ("function", "value") and not is_local and self._added.isdisjoint(lines):
                for name in self._names_on(lines):
                    users[name].append(found)
        return dict(users)

    @cached_property
    def _import_lines(self) -> frozenset[int]:
        return frozenset(self._imports)

    def _names_on(self, numbers: range) -> frozenset[str]:
        return names_in("\n".join(self._outline.lines[numbers.start - 1 : numbers.stop - 1]))


def _statement_end(lines: list[str], start: int) -> int:
    depth = 0
    for number, text in enumerate(lines[start - 1 : start + _LONGEST_STATEMENT], start):
        depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
        if depth <= 0:
            return number
    return start


def _defined_names(unit: Unit, old: Outline, new: Outline, is_function: bool) -> Iterator[str]:
    """Yields the names whose meaning the unit changes, on both sides, so that a removed name counts too."""
    for line in unit.lines:
        if line.changed:
            outline = old if line.side == "old" else new
            for found in outline.definitions_at(line.number):
                yield found.short_name
                if found.short_name in CONSTRUCTORS:
                    yield found.owner.rpartition(".")[2]
    if is_function:
        yield unit.symbol.rpartition(".")[2]
    elif not new.definitions and not is_prose(unit.path):
        yield from names_in(_heading_above(new, unit))


def _heading_above(outline: Outline, unit: Unit) -> str:
    """Returns the last line that is not indented: without a parser, the best guess at the enclosing definition."""
    number = next((line.new for line in unit.lines if line.new and line.changed), None)
    number = number or next((line.new for line in unit.lines if line.new), 0)
    above = reversed(outline.lines[max(number - 400, 0) : number])
    return next((text for text in above if text[:1].isalpha()), "")
