"""The names that some lines of Python use, and where each leads."""

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from reviewer.context.outline import OUTSIDE, Outline, Target, Use
from reviewer.context.python.inference import Inference, Object
from reviewer.context.python.modules import Modules
from reviewer.context.python.names import Names, Place, Slot
from reviewer.context.python.scopes import Comprehension, Import, Scope, last_name
from reviewer.context.python.syntax import Named, first_line, last_line

_Scoped = Named | ast.Lambda | Comprehension


class PythonUses:
    def __init__(self, modules: Modules, outline: Callable[[str], Outline]) -> None:
        self._names = Names(modules, outline)
        self._inference = Inference(self._names)

    def uses(self, outline: Outline, numbers: Iterable[int], wanted: Callable[[str], bool]) -> list[Use]:
        found: list[Use] = []
        lines = sorted(numbers)
        for node, scope, is_called in _nodes(self._names.top(outline), lines):
            with suppress(RecursionError):  # A chain of thousands of calls or aliases leads nowhere.
                if isinstance(node, ast.ImportFrom):
                    found += self._imports(node, scope, wanted)
                elif isinstance(node, ast.Name | ast.Attribute) and wanted(last_name(node)):
                    found += self._references(node, scope, is_called)
        on_lines = set(lines)
        return [use for use in found if use.line in on_lines]

    def _imports(self, node: ast.ImportFrom, scope: Scope, wanted: Callable[[str], bool]) -> Iterator[Use]:
        for alias in (alias for alias in node.names if wanted(alias.name)):
            places = self._names.imported(scope, Import(node.module or "", node.level, alias.name))
            yield Use(alias.lineno, alias.name, _targets(places) or (OUTSIDE,), "import")

    def _references(self, node: ast.Name | ast.Attribute, scope: Scope, is_called: bool) -> Iterator[Use]:
        name, line = last_name(node), last_line(node)
        places = self._inference.places(node, scope)
        if not places and isinstance(node, ast.Attribute) and None in self._inference.places(node.value, scope):
            places = [None]
        yield Use(line, name, _targets(places), scope.outline.role_at(line, is_called=is_called))
        for value in self._inference.values(node, scope) if is_called else ():
            if isinstance(value, Object):
                # What is called under another name: an alias, a class held in a field, a callable object.
                target = Target(value.scope.outline.path, value.scope.prefix[:-1])
                if value.kind == "definition" and target not in _targets(places):
                    yield Use(line, name, (target,), "read")
                if value.scope.is_class:
                    method = "__init__" if value.kind == "definition" else "__call__"
                    yield Use(line, name, _targets(self._inference.member(value, method)), "read")


def _targets(places: Iterable[Place]) -> tuple[Target, ...]:
    return tuple(dict.fromkeys(place.target if isinstance(place, Slot) else OUTSIDE for place in places))


def _nodes(top: Scope, lines: Sequence[int]) -> Iterator[tuple[ast.AST, Scope, bool]]:
    """The nodes on any of the ascending lines, each with its scope and whether it is called."""
    pending: list[tuple[ast.AST, Scope, bool]] = [(top.node, top, False)]
    while pending and lines:
        node, scope, is_called = pending.pop()
        yield node, scope, is_called
        opens = isinstance(node, _Scoped)
        called = (node.func,) if isinstance(node, ast.Call) else getattr(node, "decorator_list", ())
        for child in reversed(_children(node, lines)):
            # Decorators, bases and defaults belong to the scope around a definition.
            is_inside = opens and (
                isinstance(child, ast.stmt) or child is getattr(node, "body", None) or isinstance(node, Comprehension)
            )
            pending.append((child, scope.child(node) if is_inside else scope, child in called))


def _children(node: ast.AST, lines: Sequence[int]) -> list[ast.AST]:
    children: list[ast.AST] = []
    for _, field in ast.iter_fields(node):
        parts = field if isinstance(field, list) else [field]
        if parts and isinstance(parts[0], ast.stmt):
            start, stop = bisect_left(parts, lines[0], key=last_line), bisect_left(parts, lines[-1] + 1, key=first_line)
            parts = [
                part
                for part in parts[start:stop]
                if bisect_left(lines, first_line(part)) < bisect_left(lines, last_line(part) + 1)
            ]
        children += (part for part in parts if isinstance(part, ast.AST) and part._fields)
    return children
