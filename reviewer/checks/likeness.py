"""Describes a match so that it is recognised after reformatting or a move, but not after its meaning has changed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from reviewer.domain import digest
from reviewer.domain.tokens import plain_form

# Parts of the names that the grammars give to their nodes.
_BLOCK = re.compile(r"^(module|program|source_file|translation_unit)$|block|body|compound_s|statement(s|_list)$")
_FUNCTION = re.compile(r"^(?!.*(call|invocation|type|declarator)).*(function|method|constructor)")
_CLASS = re.compile(r"^class(_definition|_declaration)?$")
_BINDING = re.compile(r"assignment|declarator|^(short_var|let)_declaration|^var_spec|^for_|^named_expression")
_NAME = re.compile(r"^(simple_)?identifier$|^variable_name$")
_MOST_STEPS_BACK = 3  # From a variable to those that its value is made of.


class Likeness(NamedTuple):
    code: str  # The match without the blocks in it, and what is assigned to its variables.
    statement: str  # The whole statement that holds it.
    function: str  # The dotted name of the function that holds it, if any.


class Shapes:
    """Reads the nodes of one syntax tree. It remembers its answers, so that many matches take linear time."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._statements: dict[tuple[int, int], str] = {}
        self._bindings: dict[tuple[int, int], dict[str, list[SgNode]]] = {}
        self._origins: dict[tuple[tuple[int, int], str, int], str] = {}

    def likeness(self, node: SgNode) -> Likeness:
        scope = _scope_of(node)
        origins = [self._origin(scope, name, _MOST_STEPS_BACK) for name in _names(node)]
        holders = [outer for outer in node.ancestors() if _FUNCTION.match(outer.kind()) or _CLASS.match(outer.kind())]
        function = ".".join(name.text() for outer in reversed(holders) if (name := outer.field("name")))
        return Likeness(digest(self._head(node), origins), self._statement(node), function)

    def sources(self, node: SgNode) -> list[SgNode]:
        """Returns what gives values to the node's variables: the last assignment to each, and the parameters."""
        scope = _scope_of(node)
        bindings = self._bindings_in(scope)
        found = [bindings[name][-1] for name in _names(node) if name in bindings]
        return found + [listed for listed in scope.children() if "parameter" in listed.kind()]

    def _head(self, node: SgNode) -> str:
        """Returns the form of a node up to its block. In parentheses, a wrapped string is read as one."""
        block = next((child for child in node.children() if _BLOCK.search(child.kind())), None)
        text = _nameless(node)
        if block:
            text = text[: block.range().start.index - node.range().start.index]
        return plain_form(f"({text}\n)", self._language)

    def _statement(self, node: SgNode) -> str:
        for outer in node.ancestors():
            if _BLOCK.search(outer.kind()):
                break
            node = outer
        if _place(node) not in self._statements:
            self._statements[_place(node)] = digest(plain_form(_nameless(node), self._language))
        return self._statements[_place(node)]

    def _origin(self, scope: SgNode, name: str, steps: int) -> str:
        """Returns a digest of everything that is assigned to a name in a function."""
        key = _place(scope), name, steps
        if key not in self._origins:
            parts = set()
            for value in self._bindings_in(scope).get(name, []):
                earlier = [self._origin(scope, used, steps - 1) for used in _names(value)] if steps > 1 else []
                parts.add(digest(self._head(value), earlier))
            self._origins[key] = digest(sorted(parts))
        return self._origins[key]

    def _bindings_in(self, scope: SgNode) -> dict[str, list[SgNode]]:
        """Returns the values that a function assigns to each name."""
        if _place(scope) not in self._bindings:
            by_name = defaultdict(list)
            for node in _descendants(scope, stop_at=_FUNCTION):
                if _BINDING.search(node.kind()):
                    target = node.field("left") or node.field("name") or node.field("pattern")
                    value = node.field("right") or node.field("value")
                    if target and value and target.field("object") is None:
                        for name in _names(target):
                            by_name[name].append(value)
            self._bindings[_place(scope)] = dict(by_name)
        return self._bindings[_place(scope)]


def _scope_of(node: SgNode) -> SgNode:
    for outer in node.ancestors():
        node = outer
        if _FUNCTION.match(outer.kind()):
            break
    return node


def _names(node: SgNode) -> list[str]:
    """Returns the names in a node, outside its blocks. A function's are its own, and have no value yet."""
    if _FUNCTION.match(node.kind()):
        return []
    return [inner.text() for inner in _descendants(node, stop_at=_BLOCK) if _NAME.match(inner.kind())]


def _descendants(node: SgNode, *, stop_at: re.Pattern[str]) -> Iterator[SgNode]:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += [child for child in reversed(node.named_children()) if not stop_at.search(child.kind())]


def _nameless(node: SgNode) -> str:
    """Returns a node's text. If it is a function, spaces stand in place of its name."""
    name = node.field("name") if _FUNCTION.match(node.kind()) else None
    if name is None:
        return node.text()
    start, end = (index - node.range().start.index for index in _place(name))
    return node.text()[:start] + " " * (end - start) + node.text()[end:]


def _place(node: SgNode) -> tuple[int, int]:
    where = node.range()
    return where.start.index, where.end.index
