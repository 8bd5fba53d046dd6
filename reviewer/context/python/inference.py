"""Works out what an expression is, as far as annotations, constructors and returns tell."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reviewer.context.python.names import Module, Names, Place, Slot
from reviewer.context.python.scopes import MOST_BINDINGS, Binding, Receiver, Scope, Step, decorators, last_name
from reviewer.context.python.syntax import Function
from reviewer.domain.python_syntax import parse_python


@dataclass(frozen=True)
class Object:
    """A function or class, an instance of that class, or `super()` inside it."""

    scope: Scope
    kind: Literal["definition", "instance", "super"] = "definition"


@dataclass(frozen=True)
class Holder:
    """A container, by what it holds. A tuple has a column for each place, a mapping one for keys and one for values."""

    kind: Literal["sequence", "tuple", "mapping"]
    columns: tuple["Values", ...]


Values = tuple[Module | Object | Holder, ...]

_UNIONS = {"Optional", "Union"}
_WRAPPERS = {"Annotated", "ClassVar", "Final", "Required", "NotRequired", "Awaitable", "Mapped"}
_MAPPINGS = ("dict", "mapping")
_SEQUENCES = ("list", "set", "deque", "queue", "sequence", "collection", "iterable", "iterator", "generator")
_HOLDERS = (*_SEQUENCES, "contextmanager", "contextvar")
_SAME_ITEMS = {"list", "set", "frozenset", "tuple", "sorted", "reversed", "iter"}
_MEMBERLESS_BASES = {"object", "ABC", "Generic", "Protocol"}


class Inference:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._known: dict[Binding | Scope, Values] = {}
        self._aliases: dict[Binding, Values] = {}
        self._lineages: dict[Scope, list[Scope | None]] = {}

    def places(self, node: ast.AST, scope: Scope) -> list[Place]:
        """Where a name or an attribute is defined."""
        if isinstance(node, ast.Name):
            return self.names.look_up(scope, node.id, node.lineno)
        if isinstance(node, ast.Attribute):
            return [place for owner in self.values(node.value, scope) for place in self.member(owner, node.attr)]
        return []

    def member(self, owner: Module | Object | Holder, name: str) -> list[Place]:
        if isinstance(owner, Module):
            return self.names.member(owner, name)
        if isinstance(owner, Holder) or not owner.scope.is_class:
            return [None]
        passed: list[Place] = []
        set_in_passing: list[Place] = []  # By a method of a class whose base may declare it.
        for scope in self._lineage(owner.scope)[owner.kind == "super" :]:
            if scope and (bindings := scope.reaching(name) + scope.field(name)):
                places = passed + self.names.follow(scope, name, bindings)
                if any(one.scope is scope or one.scope.prefix.endswith(".__init__.") for one in bindings):
                    return places
                set_in_passing = set_in_passing or places
            else:
                passed.append(Slot(scope, name) if scope else None)
        return set_in_passing or passed

    def values(self, node: ast.AST | None, scope: Scope) -> Values:
        match node:
            case ast.Attribute(owner, "__class__"):
                return _as("definition", self.values(owner, scope))
            case ast.Name() | ast.Attribute():
                return _union(self._place_values(place) for place in self.places(node, scope))
            case ast.Call():
                return self._call(node, scope)
            case ast.Await(inner) | ast.NamedExpr(_, inner):
                return self.values(inner, scope)
            case ast.BoolOp(_, [first, *_, last]) | ast.IfExp(_, first, last):
                return _union([self.values(first, scope), self.values(last, scope)])
            case ast.Subscript(owner, index):
                owners = self.values(owner, scope)
                return owners if isinstance(index, ast.Slice) else _union(_subscript(one, index) for one in owners)
            case ast.Tuple(items):
                return (Holder("tuple", tuple(self.values(item, scope) for item in items[:MOST_BINDINGS])),)
            case ast.List(items):
                return (Holder("sequence", (_union(self.values(item, scope) for item in items[:MOST_BINDINGS]),)),)
        return ()

    def _lineage(self, scope: Scope) -> list[Scope | None]:
        """A class and its bases, in the order in which members are looked up. None is a base that we cannot see."""
        if scope not in self._lineages:
            self._lineages[scope] = [scope]  # For a class that is its own base.
            order: list[Scope | None] = [scope]
            for written in getattr(scope.node, "bases", ()):
                base = written.value if isinstance(written, ast.Subscript) else written
                known = _classes(self.values(base, scope.parent or scope))
                if known or last_name(base) not in _MEMBERLESS_BASES:
                    order += self._lineage(known[0]) if known else [None]
            # A shared base comes after every class that derives from it.
            self._lineages[scope] = list(dict.fromkeys(reversed(order)))[::-1]
        return self._lineages[scope]

    def _place_values(self, place: Place) -> Values:
        if not isinstance(place, Slot):
            return (place,) if place else ()
        declared = (binding for binding in place.scope.bindings.get(place.name, ())[:1] if binding.annotation)
        return _union(map(self._binding_values, place.bindings)) or _union(map(self._binding_values, declared))

    def _binding_values(self, binding: Binding) -> Values:
        if binding not in self._known:
            self._known[binding] = ()  # For a value that depends on itself.
            values = self._annotated(binding.annotation, binding.scope) or self._source_values(binding)
            for step in binding.steps:
                values = _union(self._step(value, step) for value in values)
            self._known[binding] = values
        return self._known[binding]

    def _source_values(self, binding: Binding) -> Values:
        source, scope = binding.source, binding.scope
        if isinstance(source, Receiver) and scope.parent:
            return (Object(scope.parent, "definition" if source.is_class else "instance"),)
        if isinstance(source, Function) and any(mark.endswith(("property", "setter")) for mark in decorators(source)):
            getter = scope.bindings[source.name][0].source
            return self._returned(scope.child(getter)) if isinstance(getter, Function) else ()
        if isinstance(source, Function | ast.ClassDef):
            return (Object(scope.child(source)),)
        return self.values(source, scope) if isinstance(source, ast.AST) else ()

    def _step(self, value: Module | Object | Holder, step: Step) -> Values:
        if isinstance(value, Holder):
            if value.kind == "tuple":
                return _union(value.columns[step : step + 1] if isinstance(step, int) else value.columns)
            return value.columns[0]
        methods = (place for name in ("__enter__", "__aenter__") for place in self.member(value, name))
        entered = _union(self._place_values(place) for place in methods) if step == "entered" else ()
        return _union(self._result(method, (value,)) for method in entered)

    def _call(self, node: ast.Call, scope: Scope) -> Values:
        name, first = last_name(node.func), node.args[0] if node.args else None
        owners = self.values(node.func.value, scope) if isinstance(node.func, ast.Attribute) else ()
        if name == "__class__":
            called = _as("definition", owners)
        elif owners:
            places = (place for owner in owners for place in self.member(owner, name))
            called = _union(map(self._place_values, places))
        else:
            called = self.values(node.func, scope) if isinstance(node.func, ast.Name) else ()
        if called or owners:
            held = (_holder_method(owner, name) for owner in owners if isinstance(owner, Holder))
            return _union([*(self._result(one, owners) for one in called), *held])
        if name == "super":
            return tuple(Object(outer, "super") for outer in scope.outwards() if outer.is_class)[:1]
        if name == "type":
            return _as("definition", self.values(first, scope))
        if name == "cast":
            return self._annotated(first, scope)
        return self.values(first, scope) if name in _SAME_ITEMS else ()

    def _result(self, called: Module | Object | Holder, owners: Values) -> Values:
        if not isinstance(called, Object) or called.kind != "definition":
            return ()
        if called.scope.is_class:
            return (Object(called.scope, "instance"),)
        returned = self._returned(called.scope)
        # A method that returns its own class is taken to return that of its receiver.
        is_fluent = called.scope.parent and returned == (Object(called.scope.parent, "instance"),)
        return (is_fluent and _as("instance", owners)) or returned

    def _returned(self, function: Scope) -> Values:
        if function not in self._known:
            self._known[function] = ()
            returns = (statement.value for statement in function.statements() if isinstance(statement, ast.Return))
            annotation = getattr(function.node, "returns", None)
            self._known[function] = (
                self._annotated(annotation, function)
                if annotation
                else _union(self.values(value, function) for value in returns)
            )
        return self._known[function]

    def _annotated(self, node: ast.AST | None, scope: Scope) -> Values:
        """The values that an annotation allows."""
        match node:
            case ast.Constant(str(text)):
                return self._annotated(_unquoted(text, node.lineno), scope)
            case ast.BinOp(left, ast.BitOr(), right):
                return _union([self._annotated(left, scope), self._annotated(right, scope)])
            case ast.Tuple(parts):
                return _union(self._annotated(part, scope) for part in parts)
            case ast.Subscript(generic, ast.Tuple(arguments)):
                return self._generic(generic, arguments, scope)
            case ast.Subscript(generic, argument):
                return self._generic(generic, [argument], scope)
            case ast.Name("Self") | ast.Attribute(_, "Self"):
                return tuple(Object(outer, "instance") for outer in scope.outwards() if outer.is_class)[:1]
            case ast.Call(keywords=keywords) if last_name(node.func) == "TypeVar":
                return _union(self._annotated(given.value, scope) for given in keywords if given.arg == "bound")
            case ast.Name() | ast.Attribute():
                return _as("instance", self.values(node, scope)) or self._aliased(self.places(node, scope))
        return ()

    def _aliased(self, places: Iterable[Place]) -> Values:
        aliases = [binding for place in places if isinstance(place, Slot) for binding in place.bindings]
        for alias in aliases:
            if isinstance(alias.source, ast.expr) and alias not in self._aliases:
                self._aliases[alias] = ()
                self._aliases[alias] = self._annotated(alias.source, alias.scope)
        return _union(self._aliases.get(alias, ()) for alias in aliases)

    def _generic(self, generic: ast.expr, arguments: list[ast.expr], scope: Scope) -> Values:
        if own := _as("instance", self.values(generic, scope)):
            return own
        name, columns = last_name(generic), tuple(self._annotated(argument, scope) for argument in arguments) or ((),)
        if name in _UNIONS or name in _WRAPPERS:
            return _union(columns) if name in _UNIONS else columns[0]
        if name.lower() == "type":
            return _as("definition", columns[0])
        if name.lower().endswith(_MAPPINGS):
            return (Holder("mapping", columns),)
        if name.lower() == "tuple":
            return (Holder("tuple", columns),)
        return (Holder("sequence", columns[:1]),) if name.lower().endswith(_HOLDERS) else ()


def _unquoted(text: str, line: int) -> ast.AST | None:
    match parse_python(f"({text})"):
        case ast.Module([ast.Expr(annotation)]):
            return ast.increment_lineno(annotation, line - 1)
    return None


def _union(groups: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(value for group in groups for value in group))[:MOST_BINDINGS]


def _classes(values: Values) -> list[Scope]:
    return [value.scope for value in values if isinstance(value, Object) and value.scope.is_class]


def _as(kind: Literal["definition", "instance"], values: Values) -> Values:
    return tuple(Object(scope, kind) for scope in _classes(values))


def _subscript(owner: Module | Object | Holder, index: ast.expr) -> Values:
    if not isinstance(owner, Holder):
        return (owner,) if isinstance(owner, Object) and owner.kind == "definition" else ()
    if owner.kind == "tuple" and isinstance(index, ast.Constant) and isinstance(index.value, int):
        return _union(owner.columns[index.value : index.value + 1])
    return _union(owner.columns) if owner.kind == "tuple" else owner.columns[-1]


def _holder_method(owner: Holder, name: str) -> Values:
    if name == "values":
        return (Holder("sequence", owner.columns[-1:] or ((),)),)
    if name == "items":
        return (Holder("sequence", ((Holder("tuple", owner.columns),),)),)
    return _union(owner.columns[-1:]) if name in ("get", "pop", "popleft", "setdefault") else ()
