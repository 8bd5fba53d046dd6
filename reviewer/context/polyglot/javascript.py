"""Follows the imports and exports of JavaScript and TypeScript, through barrel files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reviewer.context.outline import OUTSIDE, Files, Target
from reviewer.context.polyglot import nodes
from reviewer.context.polyglot.specifiers import Specifiers
from reviewer.context.polyglot.syntax import SyntaxOutline

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_DEFAULT = re.compile(
    r"^(?:export default|module\.exports =) (?:async |abstract )?(?:function\*? |class |(?=[\w$]+;?$))([\w$]+)",
    re.MULTILINE,
)
_REQUIRE = re.compile(r"""(?:require|await import)\(["'](.+?)["']\)(?:\.([\w$]+))?""")


class _Link(NamedTuple):
    specifier: str  # Empty for the file itself.
    name: str  # Empty for the whole module.


class _Links(NamedTuple):
    imports: dict[str, _Link]
    exports: dict[str, _Link]  # Those in braces and the default; others are marked where they are defined.
    stars: list[str]
    lines: set[int]


class JavaScriptModules:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._specifiers = Specifiers(files)
        self._known: dict[SyntaxOutline, _Links] = {}

    def imported(self, outline: SyntaxOutline, name: str) -> list[Target]:
        return self._own(outline, name, set())

    def member(self, owner: Target, name: str) -> list[Target]:
        if owner.name:
            return [Target(owner.path, f"{owner.name}.{name}")]
        return self._exported(owner.path, name, set())

    def import_lines(self, outline: SyntaxOutline) -> set[int]:
        return self._links(outline).lines

    def _links(self, outline: SyntaxOutline) -> _Links:
        if outline not in self._known:
            self._known[outline] = _read_links(outline)
        return self._known[outline]

    def _own(self, outline: SyntaxOutline, name: str, seen: set[Target]) -> list[Target]:
        link = self._links(outline).imports.get(name)
        return self._follow(outline, link, seen) if link else [Target(outline.path, name)]

    def _follow(self, outline: SyntaxOutline, link: _Link, seen: set[Target]) -> list[Target]:
        if not link.specifier:
            return self._own(outline, link.name, seen)
        path = self._specifiers.find(outline.path, link.specifier)
        if not path:
            return [OUTSIDE]
        return self._exported(path, link.name, seen) if link.name else [Target(path, "")]

    def _exported(self, path: str, name: str, seen: set[Target]) -> list[Target]:
        outline = self._files.outline(path)
        if Target(path, name) in seen or not isinstance(outline, SyntaxOutline):
            return []
        seen.add(Target(path, name))
        links = self._links(outline)
        if name in links.exports:
            return self._follow(outline, links.exports[name], seen)
        if outline.named(name):
            line = outline.lines[outline.named(name)[0].signature_start - 1]
            if "export" in line or "exports" in self._files.text(path):
                return [Target(path, name)]
        targets = [] if outline.named(name) else [Target(path, name)]
        for other in filter(None, (self._specifiers.find(path, star) for star in links.stars)):
            text = self._files.text(other)
            if name in text or "export *" in text or other in self._files.changed:
                targets += self._exported(other, name, seen)
        return targets


def _read_links(outline: SyntaxOutline) -> _Links:
    links = _Links({}, {}, [], set())
    for node in outline.root.named_children():
        if node.kind() in ("import_statement", "export_statement") and not node.field("declaration"):
            source = node.field("source")
            specifier = source.text()[1:-1] if source else ""
            table = links.imports if node.kind() == "import_statement" else links.exports
            named = {alias: _Link(specifier, name) for alias, name in _clauses(node)}
            table.update(named)
            if source and not named and table is links.exports:
                links.stars.append(specifier)
            if source:
                links.lines.update(nodes.span(node))
        elif node.kind() in ("lexical_declaration", "variable_declaration"):
            for part in node.named_children():
                if required := dict(_required(part)):
                    links.imports.update(required)
                    links.lines.update(nodes.span(part))
    for name in _DEFAULT.findall("\n".join(outline.lines))[:1]:
        links.exports["default"] = _Link("", name)
    return links


def _clauses(statement: SgNode) -> Iterator[tuple[str, str]]:
    """Each name that a statement gives, and the name that it stands for."""
    outer = nodes.child(statement, "import_clause")
    for clause in (outer or statement).named_children():
        if clause.kind() == "identifier" and outer:
            yield clause.text(), "default"
        elif clause.kind() in ("namespace_import", "namespace_export"):
            yield clause.text().split()[-1], ""
        elif clause.kind() in ("named_imports", "export_clause"):
            for part in clause.named_children():
                if name := part.field("name"):
                    yield (part.field("alias") or name).text(), name.text()


def _required(declarator: SgNode) -> Iterator[tuple[str, _Link]]:
    name, value = declarator.field("name"), declarator.field("value")
    if name and value and (call := _REQUIRE.fullmatch(value.text())):
        if name.kind() == "identifier":
            yield name.text(), _Link(call[1], call[2] or "")
        for part in name.named_children():
            yield (part.field("value") or part).text(), _Link(call[1], (part.field("key") or part).text())
