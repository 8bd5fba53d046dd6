"""The form of a file's lines by their syntax tree. It tells a new layout from white space that changes the meaning."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple

from ast_grep_py import SgNode

from reviewer.domain.languages import language_of
from reviewer.domain.syntax import syntax_tree
from reviewer.domain.tokens import plain_form

# What a formatter may add or remove. Where it matters, the nodes around it differ.
_PUNCTUATION = frozenset({"", "(", ")", ",", ";", "\\"})
_WRAPPER = re.compile(r"parenthesized_|formal_parameters|required_parameter|line_continuation")
_STRING = re.compile(r"(?:^|_)string(?:_literal)?$|quote_scalar$")
_BLOCK = re.compile(r"<(?:block|body_statement|statements)>")
_SYNONYMS = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}
_MOST_SHORT_WALKS = 12  # Each starts at the root, so for many questions one walk over the whole tree is quicker.


class _Part(NamedTuple):
    text: str  # A token, or the kind of a node that starts here.
    depth: int
    line: int
    end_line: int


class Structure:
    """One side of a file in a parsable language. It is parsed when it is first asked about."""

    def __init__(self, path: str, text: str) -> None:
        self._language = language_of(path) or ""
        self._text = text
        self._walks = 0

    def of_lines(self, lines: range) -> tuple[object, ...]:
        """Returns a value that is equal for lines that mean the same at the same place."""
        parts, following = self._on(lines)
        form = [(part.text, part.depth) for part in parts]
        # How deep the next part lies tells whether the last line is continued.
        return (*form, *(part.depth for part in following)) if form else ()

    def of_definition(self, lines: range, name: str | None) -> tuple[object, ...]:
        """Returns a value that is equal for one definition at any depth. The first use of `name` is left out."""
        parts, _ = self._on(lines)
        # The block around it may start on the same line.
        parts = list(dropwhile(lambda part: _BLOCK.fullmatch(part.text), parts))
        own = next((part for part in parts if part.text == name), None)
        return tuple((part.text, part.depth - parts[0].depth) for part in parts if part is not own)

    def _on(self, lines: range) -> tuple[list[_Part], list[_Part]]:
        """Returns the parts on some lines, and the next part if there is one."""
        parts = self._parts_around(lines)
        first = bisect_left(parts, lines.start, key=lambda part: part.end_line)
        after = bisect_right(parts, lines[-1], key=lambda part: part.line)
        return parts[first:after], parts[after : after + 1]

    def _parts_around(self, lines: range) -> list[_Part]:
        self._walks += 1
        if self._walks > _MOST_SHORT_WALKS:
            return self._all_parts
        parts = []
        for part in self._walk(lines.start):
            parts.append(part)
            if part.line > lines[-1]:
                break
        return parts

    @cached_property
    def _all_parts(self) -> list[_Part]:
        return list(self._walk(1))

    @cached_property
    def _root(self) -> SgNode:
        return syntax_tree(self._text, self._language)

    def _walk(self, first_line: int) -> Iterator[_Part]:
        """Yields the parts in order, less those of the nodes that end above a line."""
        done, done_line = 0, 1
        waiting = [(child, 0) for child in reversed(self._root.children())]
        while waiting:
            node, depth = waiting.pop()
            kind, start, end = node.kind(), node.range().start, node.range().end
            if end.line + 1 < first_line:
                done, done_line = end.index, end.line + 1
                continue
            # Some grammars give part of the text no node, and so it is with the markup of a component.
            if gap := self._text[done : start.index].strip().removesuffix("\\"):
                last_line = done_line + self._text[done : start.index].rstrip().count("\n")
                yield _Part(gap, depth, done_line, last_line)
            done, done_line = max(done, start.index), start.line + 1
            is_string = node.is_named() and _STRING.search(kind)
            if not node.is_leaf() and not is_string and "comment" not in kind:
                if not _WRAPPER.match(kind):
                    yield _Part(f"<{_SYNONYMS.get(kind, kind)}>", depth, done_line, done_line)
                    depth += 1
                waiting += [(child, depth) for child in reversed(node.children())]
                continue
            text = plain_form(f"({node.text()}\n)", self._language) if is_string else node.text().strip()
            if "comment" not in kind and (text not in _PUNCTUATION or kind == "empty_statement"):
                yield _Part(text, depth, done_line, done_line + node.text().rstrip().count("\n"))
            done, done_line = end.index, end.line + 1
        if rest := self._text[done:].strip():
            yield _Part(rest, 0, done_line, self._text.count("\n") + 1)
