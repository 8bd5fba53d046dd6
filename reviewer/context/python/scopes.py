"""Which statements give a name its value, scope by scope."""

import ast
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from reviewer.context.outline import Outline
from reviewer.context.python.syntax import Function, Named, blocks, field_name, last_line

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Step = Literal["item", "entered"] | int  # Iterating over a value, entering it, or unpacking it.
AT_END = sys.maxsize
MOST_BINDINGS = 8


class Import(NamedTuple):
    module: str
    level: int = 0
    name: str | None = None  # None for the module itself.
    drop: int = 0  # `import a.b.c` binds `a`, which is the module less two parts.


class Receiver(NamedTuple):
    """The first parameter of a method."""

    is_class: bool


@dataclass(frozen=True, eq=False)
class Binding:
    scope: "Scope"
    line: int
    source: ast.AST | Import | Receiver | None = None  # A definition or an expression; None where nothing is known.
    annotation: ast.expr | None = None
    steps: tuple[Step, ...] = ()
    certain_until: int = 0  # Up to this line it has surely run, and hides the bindings before it.
    holds_until: int = AT_END


class Scope:
    def __init__(self, outline: Outline, node: ast.AST, parent: "Scope | None" = None) -> None:
        self.outline = outline
        self.node = node
        self.parent = parent
        self.prefix: str = f"{parent.prefix}{getattr(node, 'name', '')}." if parent else ""
        self._children: dict[ast.AST, Scope] = {}

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    def child(self, node: ast.AST) -> "Scope":
        if node not in self._children:
            self._children[node] = Scope(self.outline, node, self)
        return self._children[node]

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def reaching(self, name: str, line: int = AT_END) -> list[Binding]:
        """The bindings that a name may have on a line. Before the first, as in a loop, any of them."""
        every = self.bindings.get(name, [])
        end = bisect_right(every, line, key=lambda binding: binding.line) or len(every)
        reaching = []
        for binding in reversed(every[max(0, end - MOST_BINDINGS) : end]):
            if line <= binding.holds_until:
                reaching.append(binding)
                if line <= binding.certain_until:
                    break
        return reaching

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        """Star imports are under `*`, and the fields that a method sets under `self.name`."""
        found: dict[str, list[Binding]] = defaultdict(list)
        for name, binding in sorted(self._bind(), key=lambda pair: pair[1].line):
            found[name].append(binding)
        for statement in self.statements() if self.parent else ():
            for name in statement.names if isinstance(statement, ast.Global | ast.Nonlocal) else ():
                found.pop(name, None)
        return dict(found)

    def field(self, name: str) -> list[Binding]:
        """What the methods of this class assign to `self.name`."""
        definitions = self.outline.named(self.prefix + name)
        methods = (
            self.child(node)
            for node in self.statements()
            if isinstance(node, Function) and any(node.lineno < found.start <= last_line(node) for found in definitions)
        )
        return [found for method in methods for found in method.bindings.get(f"self.{name}", ())][:MOST_BINDINGS]

    def statements(self) -> Iterator[ast.stmt]:
        return (statement for statement, _ in _flatten(self._body, AT_END))

    @property
    def _body(self) -> Sequence[ast.stmt]:
        return self.node.body if isinstance(self.node, ast.Module | ast.ClassDef | Function) else ()

    def _bind(self) -> Iterator[tuple[str, Binding]]:
        if isinstance(self.node, Function | ast.Lambda):
            yield from self._parameters(self.node)
        for loop in self.node.generators if isinstance(self.node, Comprehension) else ():
            yield from self._unpack(loop.target, loop.iter, ("item",), loop.iter.lineno, 0)
        for statement, until in _flatten(self._body, AT_END):
            yield from self._imports(statement, until)
            yield from self._assignments(statement, until)
            yield from self._tests(statement, until)

    def _parameters(self, node: Function | ast.Lambda) -> Iterator[tuple[str, Binding]]:
        named = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        marks = decorators(node)
        if named and self.parent and self.parent.is_class and "staticmethod" not in marks:
            yield named.pop(0).arg, Binding(self, node.lineno, Receiver("classmethod" in marks))
        yield from ((one.arg, Binding(self, node.lineno, annotation=one.annotation)) for one in named)
        yield from ((rest.arg, Binding(self, node.lineno)) for rest in (node.args.vararg, node.args.kwarg) if rest)

    def _imports(self, node: ast.stmt, until: int) -> Iterator[tuple[str, Binding]]:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(node, ast.ImportFrom):
                source = Import(node.module or "", node.level, alias.name)
            else:
                source = Import(alias.name, drop=0 if alias.asname else alias.name.count("."))
            yield name, Binding(self, node.lineno, source, certain_until=0 if source.drop else until)

    def _assignments(self, node: ast.stmt, until: int) -> Iterator[tuple[str, Binding]]:
        after = last_line(node) + 1
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, Binding(self, node.lineno, node, certain_until=until)
            case ast.Assign():
                for target in node.targets:
                    yield from self._unpack(target, node.value, (), after, until)
            case ast.AnnAssign() if name := _target_name(node.target):
                yield name, Binding(self, after, node.value, node.annotation, certain_until=until)
            case ast.For() | ast.AsyncFor():
                yield from self._unpack(node.target, node.iter, ("item",), last_line(node.iter) + 1, after - 1)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    line = last_line(item.context_expr) + 1
                    yield from self._unpack(item.optional_vars, item.context_expr, ("entered",), line, until)
            case ast.Try() | ast.TryStar():
                for case in (case for case in node.handlers if case.name):
                    end = last_line(case.body[-1])
                    yield str(case.name), Binding(self, case.lineno, None, case.type, (), end, end)

    def _tests(self, node: ast.stmt, until: int) -> Iterator[tuple[str, Binding]]:
        """Names that a condition or a pattern binds, or narrows with `isinstance`."""
        if isinstance(node, ast.Match):
            parts = (part for case in node.cases for part in ast.walk(case.pattern))
            captures = (part for part in parts if isinstance(part, ast.MatchAs | ast.MatchStar))
            yield from ((part.name, Binding(self, part.lineno)) for part in captures if part.name)
        if not isinstance(node, ast.If | ast.While | ast.Assert):
            return
        for part in ast.walk(node.test):
            if isinstance(part, ast.NamedExpr):
                yield from self._unpack(part.target, part.value, (), part.lineno, until)
        end = until if isinstance(node, ast.Assert) else last_line(node.body[-1])
        both = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
        for part in ast.iter_child_nodes(node.test) if both else [node.test]:
            match part:
                case ast.Call(ast.Name("isinstance"), [ast.Name(name), kind]) if isinstance(self.node, Function):
                    yield name, Binding(self, node.lineno, None, kind, (), end, end)

    def _unpack(
        self, target: ast.expr | None, value: ast.expr, steps: tuple[Step, ...], line: int, until: int
    ) -> Iterator[tuple[str, Binding]]:
        if isinstance(target, ast.Tuple | ast.List):
            for place, part in enumerate(target.elts):
                yield from self._unpack(part, value, (*steps, place), line, until)
        elif isinstance(target, ast.Starred) and (name := _target_name(target.value)):
            yield name, Binding(self, line, certain_until=until)
        elif target and (name := _target_name(target)):
            yield name, Binding(self, line, value, None, steps, until)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def decorators(node: ast.AST) -> set[str]:
    return {last_name(decorator) for decorator in getattr(node, "decorator_list", ())}


def _target_name(target: ast.expr) -> str | None:
    return target.id if isinstance(target, ast.Name) else (field := field_name(target)) and f"self.{field}"


def _flatten(body: Sequence[ast.stmt], until: int) -> Iterator[tuple[ast.stmt, int]]:
    """The statements of one scope, each with the last line of its block."""
    for statement in body:
        yield statement, until
        for block in () if isinstance(statement, Named) else blocks(statement):
            yield from _flatten(block, last_line(block[-1]))
