"""Reads the outline of a file: Python with `ast`, other languages through their row of the grammars."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from reviewer.context.grammars import GRAMMARS, parsed_as
from reviewer.context.outline import Definition, Kind, Outline
from reviewer.domain import Symbol, encodable, split_lines
from reviewer.domain.limits import MAX_SOURCE_CHARACTERS
from reviewer.domain.syntax import lines_of, parse_python, start_of, syntax_tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Findings in these languages were stored before they had outlines, so their ids and traces name no function.
# A language that gets its grammar after a release belongs here too.
_WITHOUT_SYMBOLS = ("bash", "dart", "hcl", "scala", "swift")
_DEEPEST_NESTING = 30
_NAMING_FIELDS = ("name", "declarator", "pattern", "left", "key", "property", "parameter")
_NAME_LIKE = ("name", "member_expression", "scope_resolution", "word", "user_type")
_NOT_PART_OF_NAME = re.compile(r"<.*>|^\$|^(module\.)?exports\b\.?|(?<=\.)prototype\.")
_BODIES = ("function_body", "class_body")
_SUITE = re.compile(r"(RSpec\.|test\.)?(describe|context|suite|namespace|define)\b|[(!]")
_CALLBACK = re.compile(r"""([\w$.]*)[\s(]*(?:["'`]([^"'`\n]{1,60}))?""")
_HANDS_OVER = re.compile("call|argument|statement|parenthesized|await")
_BLOCK_HEADING = ("identifier", "string_lit")
_BLOCK_PREFIXES = {"resource": "", "variable": "var", "locals": "local"}  # As Terraform refers to them.

_PythonDefinition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass
class _Parsed:
    outline: Outline | None = None


@lru_cache(maxsize=2048)  # Several stages of a review ask about the same files.
def _parsed(path: str, text: str) -> _Parsed:
    return _Parsed()


def outline_of(path: str, text: str, known: Iterable[Definition] | None = None) -> Outline:
    """`known` are the definitions that an earlier run found in this very text. They spare parsing it."""
    parsed = _parsed(path, text)
    if parsed.outline is None:
        parsed.outline = _read_outline(path, text) if known is None else Outline(known)
    return parsed.outline


def _read_outline(path: str, text: str) -> Outline:
    language = parsed_as(path)
    if language not in GRAMMARS or not text or len(text) > MAX_SOURCE_CHARACTERS:
        return Outline()
    if language == "python" and (outline := _python_outline(text)):
        return outline
    return Outline(_TreeReader(text, language).definitions)


def symbols(path: str, text: str) -> Sequence[Symbol]:
    """Returns the functions and classes that name findings. Stored ids and traces depend on each name and span."""
    definitions = () if parsed_as(path) in _WITHOUT_SYMBOLS else outline_of(path, text).definitions
    return tuple(Symbol(one.name, one.start, one.end) for one in definitions if one.kind in ("function", "class"))


def _python_outline(text: str) -> Outline | None:
    # Python ends a line at a lone carriage return and git does not. It also refuses a NUL, even in a comment.
    tree = parse_python(text.replace("\r", " ").replace("\0", " "))
    try:
        return Outline(_python_definitions(tree.body, split_lines(text), "", in_function=False)) if tree else None
    except RecursionError:  # Each `elif` lies inside the one before it.
        return None


def _python_definitions(
    body: Sequence[ast.stmt], lines: list[str], prefix: str, *, in_function: bool
) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, _PythonDefinition):
            yield _python_definition(node, lines, prefix)
            is_function = not isinstance(node, ast.ClassDef)
            yield from _python_definitions(node.body, lines, f"{prefix}{node.name}.", in_function=is_function)
            continue
        end = node.end_lineno or node.lineno
        if not in_function:
            yield Definition.plain("", "statement", node.lineno, end)
        for target in _assigned(node):
            match target:
                case ast.Name(id=name) if not in_function:
                    yield Definition.plain(prefix + name, "value", node.lineno, end)
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if prefix.count(".") > 1:
                    yield Definition.plain(f"{prefix.rsplit('.', 2)[0]}.{name}", "value", node.lineno, end)
        for block in _blocks(node):
            yield from _python_definitions(block, lines, prefix, in_function=in_function)


def _assigned(node: ast.stmt) -> list[ast.expr]:
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return [part for target in targets for part in getattr(target, "elts", [target])]


def _blocks(node: ast.stmt) -> list[list[ast.stmt]]:
    """Returns the bodies directly inside an `if`, a loop, a `try`, a `with` or a `match`."""
    if isinstance(node, ast.Match):
        return [case.body for case in node.cases]
    if not hasattr(node, "body"):
        return []
    handlers = (handler.body for handler in getattr(node, "handlers", ()))
    return [node.body, *handlers, getattr(node, "orelse", []), getattr(node, "finalbody", [])]


def _python_definition(node: _PythonDefinition, lines: list[str], prefix: str) -> Definition:
    start, first = _with_decorators(node), node.body[0]
    indent = lines[node.lineno - 1][: node.col_offset]
    while start > 1 and lines[start - 2].startswith(f"{indent}#"):
        start -= 1
    shares_a_line = lines[first.lineno - 1][: first.col_offset].strip()
    signature_end = first.lineno if shares_a_line else max(node.lineno, _with_decorators(first) - 1)
    while signature_end > node.lineno and lines[signature_end - 1].strip()[:1] in ("", "#"):
        signature_end -= 1
    docstring_end = (ast.get_docstring(node, clean=False) and first.end_lineno) or signature_end
    kind: Kind = "class" if isinstance(node, ast.ClassDef) else "function"
    end = node.end_lineno or node.lineno
    return Definition(prefix + node.name, kind, start, node.lineno, signature_end, docstring_end, end)


def _with_decorators(node: ast.stmt) -> int:
    return node.decorator_list[0].lineno if isinstance(node, _PythonDefinition) and node.decorator_list else node.lineno


class _Open(NamedTuple):
    """A node that the reader is inside."""

    end: int
    prefix: str
    is_function: bool


class _TreeReader:
    """One pass over the nodes that a row names, with no recursion."""

    def __init__(self, text: str, language: str) -> None:
        grammar = GRAMMARS[language]
        root = syntax_tree(encodable(text), language)
        self.definitions: list[Definition] = []
        self._lines = split_lines(text)
        self._lambdas = grammar.lambdas.split()
        self._preambles: dict[int, int] = {}
        self._suites: set[int] = set()  # Lambdas that only group functions, as a class does.
        self._open = [_Open(root.range().end.index + 1, "", is_function=False)]
        actions = (
            (grammar.functions, self._block if language == "hcl" else self._function),
            (grammar.classes, self._class),
            (grammar.values, self._value),
            (grammar.lambdas, self._lambda),
            (grammar.callbacks, self._callback),
            (grammar.preambles, self._preamble),
        )
        action_for = {kind: action for kinds, action in actions for kind in kinds.split()}
        for node in root.find_all(any=[{"kind": kind} for kind in action_for]):
            start = start_of(node)
            while self._open[-1].end <= start:
                self._open.pop()
            if len(self._open) <= _DEEPEST_NESTING:
                action_for[node.kind()](node)

    def _function(self, node: SgNode) -> None:
        receiver = node.field("receiver")
        owner = receiver and receiver.find(kind="type_identifier")
        name = _name(node) or node.kind().removesuffix("_declaration")
        self._define(node, f"{owner.text()}.{name}" if owner else name, "function", node)

    def _block(self, node: SgNode) -> None:
        if not self._open[-1].is_function:
            kind, *labels = (part.text().strip('"') for part in node.children() if part.kind() in _BLOCK_HEADING)
            name = ".".join(filter(None, [_BLOCK_PREFIXES.get(kind, kind), *labels]))
            self._define(node, name, "class" if kind == "locals" else "function", node)

    def _class(self, node: SgNode) -> None:
        is_mention = node.kind().endswith("specifier") and not node.field("body")  # `struct point *p`
        if not is_mention and (name := _name(node)):
            self._define(node, name, "class", node)

    def _value(self, node: SgNode) -> None:
        function, in_function = _value_of(node), self._open[-1].is_function
        if function and not in_function:
            function = self._lambda_in(function)
        if function and function.kind() in self._lambdas and (name := _name(node)):
            self._define(node, name, "function", function)
        elif not in_function and not _declares_no_value(node) and (name := _name(node)):
            self._define(node, name, "value", node)

    def _lambda(self, node: SgNode) -> None:
        where = node.range()
        if where.start.index not in self._suites:
            self._open.append(_Open(where.end.index, self._open[-1].prefix, is_function=True))

    def _callback(self, node: SgNode) -> None:
        if self._open[-1].is_function:
            return
        is_export = node.kind() == "export_statement"
        call = node.field("value") if is_export else node
        if call and (function := self._lambda_in(call)):
            head = self._lines[_first_line(node) - 1].strip()
            label = " ".join(word for words in _CALLBACK.findall(head)[:1] for word in words if word).replace(".", " ")
            is_suite = _SUITE.match(head)
            name = "default" if is_export else f"({label})"
            self._define(node, name, "class" if is_suite else "function", function)
            if is_suite:
                self._suites.add(start_of(function))

    def _lambda_in(self, node: SgNode) -> SgNode | None:
        """Returns a lambda that is the node, or is handed to the call that the node is."""
        level = [node]
        for _ in range(4):
            if found := next((one for one in level if one.kind() in self._lambdas), None):
                return found
            level = [inner for one in level if _HANDS_OVER.search(one.kind()) for inner in one.named_children()]
        return None

    def _preamble(self, node: SgNode) -> None:
        start = node.range().start
        if start.line < len(self._lines) and self._lines[start.line][: start.column].strip() in ("", "template"):
            self._preambles[lines_of(node)[-1]] = start.line + 1

    def _define(self, node: SgNode, name: str, kind: Kind, holder: SgNode) -> None:
        """`holder` has the body: the node itself, or the lambda that it names."""
        name, first = self._open[-1].prefix + name, _first_line(node)
        start, end = first, min(lines_of(node)[-1], len(self._lines))
        while start - 1 in self._preambles:
            start = self._preambles[start - 1]
        signature_end = min(max(first, _signature_end(holder)), end)
        self.definitions.append(Definition(name, kind, start, first, signature_end, signature_end, end))
        self._open.append(_Open(node.range().end.index, f"{name}.", is_function=kind == "function"))


def _first_line(node: SgNode) -> int:
    return node.range().start.line + 1


def _field(node: SgNode, *names: str) -> SgNode | None:
    return next(filter(None, map(node.field, names)), None)


def _is_name(node: SgNode) -> bool:
    return "identifier" in node.kind() or node.kind() in ("name", "variable_name", "constant")


def _name(node: SgNode) -> str:
    name = next(_declared(node), None)
    return _NOT_PART_OF_NAME.sub("", name.text().replace("::", ".")) if name else ""


def _declared(node: SgNode) -> Iterator[SgNode]:
    """Yields what a declaration declares. The types and values in it do not count."""
    if signature := node.field("signature"):  # Dart, where the last name of `Cart.empty` is the constructor's own.
        own = signature.named_children()[0] if signature.kind() == "method_signature" else signature
        yield from reversed(own.field_children("name"))
    fields = next(filter(None, map(node.field_children, _NAMING_FIELDS)), None)
    if node.kind() == "impl_item":
        fields = [found.field("type") or found for found in node.field_children("type")]
    for part in fields or (inner for inner in node.named_children() if inner not in node.field_children("type")):
        while part.kind().endswith("declarator") and (inner := part.field("declarator") or _inner_name(part)):
            part = inner
        if part.kind() in ("expression_list", "pattern_list", "variable_declaration", "pattern"):
            yield from filter(_is_name, part.named_children())
        elif _is_name(part) or (fields and part.kind().endswith(_NAME_LIKE)):
            yield part


def _inner_name(node: SgNode) -> SgNode | None:
    return next((inner for inner in node.named_children() if _is_name(inner) or "declarator" in inner.kind()), None)


def _value_of(node: SgNode) -> SgNode | None:
    value = _field(node.field("declarator") or node, "value", "right")
    if not value and node.kind() in ("variable_declarator", "property_declaration"):
        value = node.named_children()[-1]
    return value.named_children()[0] if value and value.kind() == "expression_list" else value


def _declares_no_value(node: SgNode) -> bool:
    """Whether it is an embedded struct, or the prototype of a function."""
    if node.field("declarator"):
        return bool(node.find(kind="function_declarator"))
    return node.kind() == "field_declaration" and not node.field("name")


def _signature_end(node: SgNode) -> int:
    body = node.field("body") or next((one for one in node.named_children() if one.kind() in _BODIES), None)
    if not body:
        return lines_of(node)[-1] if "signature" in node.kind() else _first_line(node)
    opens_itself = body.text().startswith(("{", "=", "("))
    before = body.prev()
    return _first_line(body) if opens_itself or not before else lines_of(before)[-1]
