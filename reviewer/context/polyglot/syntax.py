"""The outline of a file, read through its language's row."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reviewer.context.outline import Definition, Kind, Outline
from reviewer.context.polyglot import nodes
from reviewer.context.polyglot.grammars import GRAMMARS, Grammar
from reviewer.context.polyglot.nodes import Chain
from reviewer.domain import encodable, split_lines
from reviewer.domain.languages import COMPONENTS
from reviewer.domain.syntax import syntax_tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

DEEPEST_NESTING = 30
_SUITE = re.compile(r"(RSpec\.|test\.)?(describe|context|suite|namespace|define)\b|[(!]")
_CALLBACK = re.compile(r"""([\w$.]*)[\s(]*(?:["'`]([^"'`\n]{1,60}))?""")
_NOT_PART_OF_NAME = re.compile(r"<.*>|^\$|^(module\.)?exports\b\.?|(?<=\.)prototype\.")
_HIDDEN_SELF = re.compile(r"\b(this|base)$")


class Typed(NamedTuple):
    """A type as it is written, and where."""

    chain: Chain
    line: int


class Local(NamedTuple):
    scope: range
    type: Typed


class Reference(NamedTuple):
    chain: Chain  # It starts with "" where it hangs on an expression, as in `f().g`.
    is_called: bool


class _Open(NamedTuple):
    """A node that the reader is inside."""

    end: int
    prefix: str
    function: range | None


class SyntaxOutline(Outline):
    def __init__(self, path: str, text: str, language: str) -> None:
        self.language = "typescript" if language in COMPONENTS else language
        self.grammar = GRAMMARS[language]
        self._text = encodable(text)
        self.root = syntax_tree(self._text, language)
        reader = _Reader(self.root, self.grammar, split_lines(text))
        super().__init__(path, text, reader.definitions)
        self.types, self.bases, self.locals = reader.types, reader.bases, reader.locals

    @cached_property
    def references(self) -> dict[int, list[Reference]]:
        """By line. What joins two names is read from the text between them, which no grammar differs on."""
        found: dict[int, list[Reference]] = defaultdict(list)
        accessors, end = tuple(self.grammar.accessors.split()), 0
        chain: Chain = ()
        for node in nodes.search(self.root, self.grammar.names):
            where = node.range()
            if where.start.index < end:
                continue
            between, end = self._text[end : where.start.index].strip(), where.end.index
            if between in accessors:
                chain = (*chain, node.text()) if len(chain) < DEEPEST_NESTING else ("", node.text())
            elif between.endswith(accessors) and not between.endswith(".."):
                hidden = _HIDDEN_SELF.search(between[-10:-1])
                chain = (hidden[0] if hidden else "", node.text())
            else:
                chain = (node.text(),)
            if len(chain) > 1 or node.kind() not in ("property_identifier", "field_identifier"):
                is_called = self._text.startswith(("(", "<", "?.(", "!("), end) or self.language == "ruby"
                found[where.start.line + 1].append(Reference(chain, is_called))
        return found


class _Reader:
    """One pass over the nodes that a row names, with no recursion."""

    def __init__(self, root: SgNode, grammar: Grammar, lines: list[str]) -> None:
        self.definitions: list[Definition] = []
        self.types: dict[str, Typed] = {}
        self.bases: dict[str, list[Typed]] = defaultdict(list)
        self.locals: dict[str, list[Local]] = defaultdict(list)
        self._lines = lines
        self._lambdas = grammar.lambdas.split()
        self._preambles: dict[int, int] = {}
        self._suites: set[int] = set()  # Lambdas that only group functions, as a class does.
        self._open = [_Open(root.range().end.index + 1, "", None)]
        actions = (
            (grammar.functions, self._function),
            (grammar.classes, self._class),
            (grammar.values, self._value),
            (grammar.locals, self._local),
            (grammar.lambdas, self._lambda),
            (grammar.callbacks, self._callback),
            (grammar.bases, self._base),
            (grammar.preambles, self._preamble),
        )
        action_for = {kind: action for kinds, action in actions for kind in kinds.split()}
        for node in nodes.search(root, " ".join(action_for)):
            while self._open[-1].end <= node.range().start.index:
                self._open.pop()
            if len(self._open) <= DEEPEST_NESTING:
                action_for[node.kind()](node)

    def _function(self, node: SgNode) -> None:
        receiver = node.field("receiver")
        owner = receiver and receiver.find(kind="type_identifier")
        name = _name(node) or node.kind().removesuffix("_declaration")
        self._define(node, f"{owner.text()}.{name}" if owner else name, "function", node)

    def _class(self, node: SgNode) -> None:
        is_mention = node.kind().endswith("specifier") and not node.field("body")  # `struct point *p`
        if not is_mention and (name := _name(node)):
            self._define(node, name, "class", node)

    def _value(self, node: SgNode) -> None:
        value, name, inside = nodes.value_of(node), _name(node), self._open[-1]
        function = value and (value if value.kind() in self._lambdas or inside.function else self._lambda_in(value))
        if name and function and function.kind() in self._lambdas:
            self._define(node, name, "function", function)
        elif inside.function:
            if node.kind() not in ("pair", "assignment_expression"):
                self._local(node)
        elif node.kind() == "field_declaration" and not nodes.field(node, "name", "declarator"):
            self._base(node)  # An embedded struct.
        elif name and not (node.field("declarator") and node.find(kind="function_declarator")):
            self._define(node, name, "value", node)

    def _local(self, node: SgNode) -> None:
        line, typed = nodes.first_line(node), nodes.type_of(node)
        scope, parent = self._open[-1].function, node.parent()
        if not scope or (parent and parent.kind() == "property_declaration" and node.kind() == "variable_declaration"):
            return
        for place, name in enumerate(nodes.bound_names(node)):
            # Of `a, b := f()`, only the first has the type that `f` is known by.
            self.locals[name.text()].append(Local(scope, Typed(() if place and node.field("left") else typed, line)))
            if self._open[-1].prefix.endswith(".constructor.") and nodes.child(node, "accessibility_modifier"):
                field = self._open[-1].prefix.removesuffix("constructor.") + name.text()
                self.definitions.append(Definition.plain(field, "value", line, line))
                self.types[field] = Typed(typed, line)

    def _lambda(self, node: SgNode) -> None:
        if node.range().start.index not in self._suites:
            self._open.append(_Open(node.range().end.index, self._open[-1].prefix, nodes.span(node)))
        if (only := nodes.field(node, "parameter", "parameters")) and nodes.is_name(only):
            self.locals[only.text()].append(Local(nodes.span(node), Typed((), nodes.first_line(node))))

    def _callback(self, node: SgNode) -> None:
        is_export = node.kind() == "export_statement"
        call = node.field("value") if is_export else node
        if call and not self._open[-1].function and (function := self._lambda_in(call)):
            head = self._lines[nodes.first_line(node) - 1].strip()
            label = " ".join(word for words in _CALLBACK.findall(head)[:1] for word in words if word).replace(".", " ")
            self._define(
                node, "default" if is_export else f"({label})", "class" if _SUITE.match(head) else "function", function
            )
            if _SUITE.match(head):
                self._suites.add(function.range().start.index)

    def _lambda_in(self, node: SgNode) -> SgNode | None:
        """A lambda that is the node, or is handed to the call that the node is."""
        level = [node]
        for _ in range(4):
            if found := next((one for one in level if one.kind() in self._lambdas), None):
                return found
            through = (one for one in level if re.search("call|argument|statement|parenthesized|await", one.kind()))
            level = [inner for one in through for inner in one.named_children()]
        return None

    def _base(self, node: SgNode) -> None:
        for part in node.named_children():
            if chain := nodes.type_chain(part.text()):
                self.bases[self._open[-1].prefix[:-1]].append(Typed(chain, nodes.first_line(node)))

    def _preamble(self, node: SgNode) -> None:
        start = node.range().start
        if start.line < len(self._lines) and self._lines[start.line][: start.column].strip() in ("", "template"):
            self._preambles[nodes.last_line(node)] = start.line + 1

    def _define(self, node: SgNode, name: str, kind: Kind, holder: SgNode) -> None:
        """`holder` has the body: the node itself, or the lambda that it names."""
        name, first = self._open[-1].prefix + name, nodes.first_line(node)
        start, end = first, min(nodes.last_line(node), len(self._lines))
        while start - 1 in self._preambles:
            start = self._preambles[start - 1]
        signature_end = min(max(first, _signature_end(holder)), end)
        self.definitions.append(Definition(name, kind, start, first, signature_end, signature_end, end))
        self.types[name] = Typed(nodes.type_of(holder) if kind != "class" else (), first)
        self._open.append(_Open(node.range().end.index, f"{name}.", nodes.span(node) if kind == "function" else None))


def _name(node: SgNode) -> str:
    name = next(nodes.bound_names(node), None)
    return _NOT_PART_OF_NAME.sub("", name.text().replace("::", ".")) if name else ""


def _signature_end(node: SgNode) -> int:
    body = node.field("body") or nodes.child(node, "function_body", "class_body")
    if not body:
        return nodes.last_line(node) if "signature" in node.kind() else nodes.first_line(node)
    opens_itself = body.text().startswith(("{", "=", "("))
    before = body.prev()
    return nodes.first_line(body) if opens_itself or not before else nodes.last_line(before)
