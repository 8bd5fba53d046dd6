"""Follows a name through scopes and imports to the place that defines it."""

import ast
import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from reviewer.context.outline import Outline, Target
from reviewer.context.python.modules import Modules
from reviewer.context.python.scopes import AT_END, Binding, Import, Scope
from reviewer.context.python.syntax import PythonOutline


@dataclass(frozen=True)
class Module:
    stem: str


class Slot(NamedTuple):
    """A name in a scope. Without bindings, the name was looked for there and not found."""

    scope: Scope
    name: str
    bindings: tuple[Binding, ...] = ()

    @property
    def target(self) -> Target:
        return Target(self.scope.outline.path, self.scope.prefix + self.name)


Place = Slot | Module | None  # None is outside the repository.


def is_found(place: Place) -> bool:
    return not isinstance(place, Slot) or bool(place.bindings)


class Names:
    def __init__(self, modules: Modules, outline: Callable[[str], Outline]) -> None:
        self._modules = modules
        self._outline = outline
        self._scopes: dict[Outline, Scope] = {}

    def top(self, outline: Outline) -> Scope:
        """A file that `ast` cannot read binds nothing, but names still lead to it, and its outline may know them."""
        if outline not in self._scopes:
            tree = outline.tree if isinstance(outline, PythonOutline) else ast.Module([], [])
            self._scopes[outline] = Scope(outline, tree)
        return self._scopes[outline]

    def look_up(self, scope: Scope, name: str, line: int) -> list[Place]:
        for outer in scope.outwards():
            if not outer.parent:
                return self._global(outer, name, line if outer is scope else AT_END, set())
            if (outer is scope or not outer.is_class) and (
                bindings := outer.reaching(name, line if outer is scope else AT_END)
            ):
                return self.follow(outer, name, bindings)
        return []

    def follow(self, scope: Scope, name: str, bindings: list[Binding], seen: set[Slot] | None = None) -> list[Place]:
        own = tuple(binding for binding in bindings if not isinstance(binding.source, Import))
        places: list[Place] = [Slot(scope, name, own)] if own else []
        for source in (binding.source for binding in bindings if isinstance(binding.source, Import)):
            places += self.imported(scope, source, seen) or [None]
        return places

    def imported(self, scope: Scope, source: Import, seen: set[Slot] | None = None) -> list[Place]:
        path = scope.outline.path
        stems = self._modules.find(path, source.module, source.level)
        if source.name is None:
            return [Module(stem.rsplit("/", source.drop)[0]) for stem in stems]
        places = [place for stem in stems for place in self.member(Module(stem), source.name, seen)]
        # The parts of a namespace package can lie under several roots.
        elsewhere = [] if source.level else self._modules.find(path, f"{source.module}.{source.name}")
        return places if any(map(is_found, places)) or not elsewhere else [Module(stem) for stem in elsewhere]

    def member(self, module: Module, name: str, seen: set[Slot] | None = None) -> list[Place]:
        file = self._modules.file(module.stem)
        places = self._global(self.top(self._outline(file)), name, AT_END, seen or set()) if file else []
        inner = posixpath.join(module.stem, name)
        if self._modules.exists(inner) and not any(place and is_found(place) for place in places):
            return [Module(inner)]
        return places

    def _global(self, scope: Scope, name: str, line: int, seen: set[Slot]) -> list[Place]:
        if Slot(scope, name) in seen:
            return []
        seen.add(Slot(scope, name))
        if bindings := scope.reaching(name, line):
            return self.follow(scope, name, bindings, seen)
        missing: list[Place] = [Slot(scope, name)]
        stars = (star.source for star in reversed(scope.bindings.get("*", [])) if isinstance(star.source, Import))
        for star in stars:
            files = map(self._modules.file, self._modules.find(scope.outline.path, star.module, star.level))
            for other in (self.top(self._outline(file)) for file in files if file):
                places = self._global(other, name, AT_END, seen) if _exports(other, name) else []
                if any(map(is_found, places)):
                    return places
                missing += places
        return missing


def _exports(scope: Scope, name: str) -> bool:
    """Whether `import *` takes the name. A name that the module has lost counts, for the sake of its callers."""
    match scope.reaching("__all__"):
        case [Binding(source=ast.List(listed) | ast.Tuple(listed))] if name in scope.bindings:
            is_whole = all(isinstance(item, ast.Constant) for item in listed)
            if is_whole and sum("__all__" in line for line in scope.outline.lines) == 1:
                return any(getattr(item, "value", None) == name for item in listed)
    return not name.startswith("_")
