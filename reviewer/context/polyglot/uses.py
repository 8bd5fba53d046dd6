"""The names that some lines use, and where each leads."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from reviewer.context.outline import CONSTRUCTORS, OUTSIDE, Files, Target, Use
from reviewer.context.polyglot.go import GoPackages
from reviewer.context.polyglot.javascript import JavaScriptModules
from reviewer.context.polyglot.syntax import SyntaxOutline, Typed

_SELF = {"this", "$this", "self", "Self", "cls", "static"}
_SUPER = {"super", "base", "parent"}
MOST_STEPS = 5  # From a name to its type, and on to that one's bases.
MOST_TARGETS = 8


class Linker(Protocol):
    """Follows names out of their file. A target without a name is a whole module."""

    def imported(self, outline: SyntaxOutline, name: str) -> list[Target]: ...

    def member(self, owner: Target, name: str) -> list[Target]: ...


class _Unlinked:
    """For languages whose imports are not followed. What is defined elsewhere is known by name only."""

    def imported(self, outline: SyntaxOutline, name: str) -> list[Target]:
        return [Target(outline.path, name), Target("", name)]

    def member(self, owner: Target, name: str) -> list[Target]:
        return [Target(owner.path, f"{owner.name}.{name}")]


class SyntaxUses:
    def __init__(self, files: Files) -> None:
        self._files = files
        scripts = JavaScriptModules(files)
        self._linkers: dict[str, Linker] = dict.fromkeys(("javascript", "typescript", "tsx"), scripts)
        self._linkers["go"] = GoPackages(files)

    def uses(self, outline: SyntaxOutline, numbers: Iterable[int], wanted: Callable[[str], bool]) -> Iterator[Use]:
        for line in sorted(numbers):
            for chain, is_called in outline.references.get(line, ()):
                if not wanted(name := chain[-1]) or name in _SELF:
                    continue
                targets = self._resolve(outline, Typed(chain, line), MOST_STEPS)
                is_import = outline.lines[line - 1].startswith("import ") or line in self._import_lines(outline)
                yield Use(
                    line, name, tuple(targets), "import" if is_import else outline.role_at(line, is_called=is_called)
                )
                for made in filter(self._is_class, targets if is_called else ()):
                    methods = (*CONSTRUCTORS, made.name.rpartition(".")[2])
                    yield Use(line, name, tuple(Target(made.path, f"{made.name}.{one}") for one in methods), "read")

    def _import_lines(self, outline: SyntaxOutline) -> set[int]:
        linker = self._linker(outline)
        return linker.import_lines(outline) if isinstance(linker, JavaScriptModules) else set()

    def _linker(self, outline: SyntaxOutline) -> Linker:
        return self._linkers.get(outline.language) or _Unlinked()

    def _resolve(self, outline: SyntaxOutline, written: Typed, steps: int) -> list[Target]:
        """What a chain of names stands for. Targets that define nothing are where else it was looked for."""
        if not written.chain or not written.chain[0] or not steps:
            return []
        first, *rest = written.chain
        if first in _SELF or first in _SUPER:
            owners = [Target(outline.path, name) for name in _scopes(outline, written.line) if _is_owner(outline, name)]
            targets = owners[:1] if first in _SELF else self._bases(owners[:1], steps)
        if not (first in _SELF or first in _SUPER) or not targets:
            local = _local(outline, first, written.line)
            if local and not rest:
                return [OUTSIDE]
            targets = (
                self._types(self._resolve(outline, local, steps - 1), steps - 1)
                if local
                else self._look_up(outline, first, written.line, steps)
            )
        for name in rest:
            owners = self._types(targets, steps - 1)
            targets = [found for owner in owners for found in self._member(outline, owner, name, steps)]
        return targets

    def _look_up(self, outline: SyntaxOutline, name: str, line: int, steps: int) -> list[Target]:
        missing: list[Target] = []
        for scope in _scopes(outline, line):
            is_owner = _is_owner(outline, scope)
            if is_owner and outline.grammar.implicit_self:
                missing += self._member(outline, Target(outline.path, scope), name, steps)
                if found := self._defined(missing):
                    return found
            elif not is_owner and outline.named(f"{scope}.{name}"):
                return [Target(outline.path, f"{scope}.{name}")]
        if any(found.signature_start not in self._import_lines(outline) for found in outline.named(name)):
            return [Target(outline.path, name)]
        return missing + self._linker(outline).imported(outline, name)

    def _member(self, user: SyntaxOutline, owner: Target, name: str, steps: int) -> list[Target]:
        if owner == OUTSIDE:
            return [OUTSIDE]
        targets = self._linker(user).member(owner, name)
        if found := self._defined(targets):
            return found
        for base in self._bases([owner], steps - 1) if steps > 1 else ():
            targets += self._member(user, base, name, steps - 1)
            if found := self._defined(targets):
                return found
        return targets

    def _bases(self, owners: Iterable[Target], steps: int) -> list[Target]:
        return [
            base
            for owner in owners
            if (outline := self._syntax(owner))
            for written in outline.bases.get(owner.name, ())[:MOST_TARGETS]
            for base in self._look_up_base(outline, written, steps)
            if base != owner
        ]

    def _look_up_base(self, outline: SyntaxOutline, written: Typed, steps: int) -> list[Target]:
        """From outside the class, whose own bases would otherwise be searched for it."""
        around = outline.enclosing(written.line)
        return self._resolve(outline, written._replace(line=around.start - 1) if around else written, steps)

    def _types(self, targets: list[Target], steps: int) -> list[Target]:
        """What has the members: a class or module itself, else the type of a value, or that of a function's result."""
        types: list[Target] = []
        for target in (self._defined(targets) or targets)[:MOST_TARGETS]:
            outline = self._syntax(target)
            written = outline.types.get(target.name) if outline else None
            if outline and written and written.chain:
                types += self._types(self._resolve(outline, written, steps), steps - 1) if steps > 0 else []
            elif not written or self._is_class(target) or (outline and outline.members(target.name)):
                types.append(target)
        return list(dict.fromkeys(types))

    def _syntax(self, target: Target) -> SyntaxOutline | None:
        outline = self._files.outline(target.path) if target.path and target.name else None
        return outline if isinstance(outline, SyntaxOutline) else None

    def _defined(self, targets: Iterable[Target]) -> list[Target]:
        return [target for target in targets if (outline := self._syntax(target)) and outline.named(target.name)]

    def _is_class(self, target: Target) -> bool:
        outline = self._syntax(target)
        return outline is not None and any(found.kind == "class" for found in outline.named(target.name))


def _scopes(outline: SyntaxOutline, line: int) -> Iterator[str]:
    around = outline.enclosing(line)
    name = around.name if around else ""
    while name:
        yield name
        name = name.rpartition(".")[0]


def _is_owner(outline: SyntaxOutline, name: str) -> bool:
    """Whether it has members, which need `this`, and not names that are simply in scope."""
    definitions = outline.named(name)
    is_namespace = any(re.search(r"\b(mod|namespace) ", outline.lines[one.signature_start - 1]) for one in definitions)
    return not (is_namespace or name.endswith(")") or any(found.kind == "function" for found in definitions))


def _local(outline: SyntaxOutline, name: str, line: int) -> Typed | None:
    declared = outline.locals.get(name, [])
    end = bisect_right(declared, line, key=lambda local: local.type.line)
    return next((local.type for local in reversed(declared[max(0, end - 50) : end]) if line in local.scope), None)
