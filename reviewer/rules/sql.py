"""Finds values that Python code formats into SQL, following local variables back to a function's arguments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from reviewer.rules.matching import Hit

_RUNS_SQL = r"(^|\.)(_?execute\w*|exec_driver_sql|raw|RawSQL|read_sql\w*|text|query|sql|fetch(row|val|_?all|_?one)?)$"
_STATEMENT = re.compile(
    r"(?is)^[\s(]*(select\s.{0,2000}?\sfrom\s|(insert|replace)\s+(or\s+\w+\s+)?into\s|update\s+\S+\s+set\s"
    r"|delete\s+from\s|with\s.{0,200}?\sas\s*\()"
)
_OTHER_STATEMENT = re.compile(r"^\s*(SELECT|CREATE|ALTER|DROP|TRUNCATE|CALL|EXEC)\s")
_BEFORE_A_VALUE = re.compile(
    r"""(?i)([=<>]|\b(i?like|between|limit|offset)|\bin\s*\(|\bvalues\s*\(([^()]*,)?)\s*["%]*$"""
)
_HARMLESS = re.compile(r"(?i)(^|\.)(int|float|len|bool|qn)$|quote|escape|sanit|identifier|literal|placeholder|marks$")
_PERCENT_FIELD = re.compile(r"%%|%(?:\((\w+)\))?[-#0 +.\d]*([a-z])")
_BRACE_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)[^{}]*?(:d)?\}")
_MOST_STEPS = 150  # For one statement, so that no file makes the search deep or slow.

_Origin = Literal["harmless", "unknown", "argument"]


class _Hole(NamedTuple):
    value: SgNode
    builder: SgNode  # The expression that puts it into the text.
    origin: _Origin


def sql_hits(root: SgNode) -> list[Hit]:
    if not re.search(r"(?i)select|insert|update|delete|drop|alter|create|replace|truncate", root.text()):
        return []
    hits: dict[int, Hit] = {}
    scopes = _Scopes(root)
    for text, runs in _statements(root):
        for hit in _judge(text, list(_Tracer(scopes).parts(text, text)), runs=runs):
            start = hit.node.range().start.index
            if start not in hits or hit.certain > hits[start].certain:
                hits[start] = hit
    return list(hits.values())


def _statements(root: SgNode) -> Iterator[tuple[SgNode, bool]]:
    """Expressions that may be SQL, and whether they are run right there."""
    for call in root.find_all(kind="call", has={"field": "function", "regex": _RUNS_SQL}):
        for first in _arguments(call)[:1]:
            yield first.field("value") or first if first.kind() == "keyword_argument" else first, True
    for node in root.find_all(
        any=[{"kind": "binary_operator"}, {"kind": "string"}, {"kind": "concatenated_string"}, {"kind": "call"}],
        regex=r"""^[a-zA-Z]{0,2}["']+\s*(SELECT|INSERT|UPDATE|DELETE)\s""",
    ):
        yield node, False


def _judge(statement: SgNode, parts: list[str | _Hole], *, runs: bool) -> Iterator[Hit]:
    texts = [part if isinstance(part, str) else "x" for part in parts]
    query = _STATEMENT.match("".join(texts))
    if not (query or (runs and _OTHER_STATEMENT.match("".join(texts)))):
        return
    for index, hole in enumerate(parts):
        if isinstance(hole, str) or hole.origin == "harmless":
            continue
        before, name = "".join(texts[:index]), " ".join(hole.value.text().split())[:60]
        as_value = before.count("'") % 2 == 1 or _BEFORE_A_VALUE.search(before[-200:]) is not None
        argument = hole.origin == "argument"
        if as_value and (runs or argument):
            certain = argument and runs and bool(query)
            effect = "so whoever supplies it can rewrite the query" if certain else "which is unsafe for outside input"
            message = f"`{name}` is formatted into SQL as a value, {effect}. Pass it as a parameter."
            yield Hit(hole.builder, message, certain, (statement,))
        elif argument and runs:
            message = f"`{name}` is formatted into SQL. Check it against a fixed list, or quote it as an identifier."
            yield Hit(hole.builder, message, False, (statement,))


class _Scope(NamedTuple):
    assignments: dict[str, list[SgNode]]
    arguments: frozenset[str]
    checked: frozenset[str]  # Names that are tested against a list or a form.


class _Scopes:
    def __init__(self, root: SgNode) -> None:
        self._root = root
        self._known: dict[int, _Scope] = {}

    def around(self, node: SgNode) -> list[_Scope]:
        """Of each function around the node, from the innermost, and of the module."""
        return [self._scope(owner) for owner in (*_functions_around(node), self._root)]

    def _scope(self, owner: SgNode) -> _Scope:
        key = -1 if owner is self._root else owner.range().start.index
        if key not in self._known:
            assignments = defaultdict(list)
            for node in owner.find_all(any=[{"kind": "assignment"}, {"kind": "augmented_assignment"}]):
                if node.field("right") and (key >= 0 or not _functions_around(node)):
                    assignments[_text(node, "left")].append(node)
            parameters = owner.field("parameters")
            names = [re.findall(r"\w+", one.text())[:1] for one in parameters.named_children()] if parameters else []
            checks = re.findall(
                r"\b(?:if|assert)(?: not)? (?:(\w+)(?: not in | in |\.is(?:digit|alnum|ident|decimal|numeric))"
                r"|isinstance\((\w+), int|[\w.]+match\(.{0,100}?(\w+)\):)",
                owner.text() if parameters else "",
            )
            self._known[key] = _Scope(
                assignments,
                frozenset(name for found in names for name in found) - {"self", "cls"},
                frozenset(name for found in checks for name in found),
            )
        return self._known[key]


class _Tracer:
    """Lays one statement out as its literal text and the holes in it."""

    def __init__(self, scopes: _Scopes) -> None:
        self._scopes = scopes
        self._steps = 0
        self._followed: set[int] = set()

    def parts(self, node: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        self._steps += 1
        kind, children = node.kind(), _children(node)
        if self._steps > _MOST_STEPS or kind in ("string_start", "string_end"):
            return
        if kind == "string_content":
            yield node.text().replace("\\n", "\n").replace('\\"', '"')
        elif kind == "interpolation":
            yield from ["0"] if node.text().endswith(":d}") else self._filled(children[0], builder)
        elif kind in ("string", "concatenated_string", "parenthesized_expression") or _text(node, "operator") == "+":
            for child in children:
                yield from self.parts(child, builder)
        elif kind == "conditional_expression":
            for branch in children[::2]:
                yield from self.parts(branch, builder)
        elif _text(node, "operator") == "%" or _text(node, "function").endswith(".format"):
            yield from self._formatted(node, builder)
        elif kind == "identifier" and (values := self._values(node)) and any(map(_is_text, values)):
            for value in values:
                if value.range().start.index not in self._followed:
                    self._followed.add(value.range().start.index)
                    yield from self.parts(value, value)
        else:
            yield _Hole(node, builder, self._origin(node))

    def _filled(self, value: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        """A variable may fill several holes, so it is followed afresh for each."""
        followed, self._followed = self._followed, set()
        yield from self.parts(value, builder)
        self._followed = followed

    def _formatted(self, node: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        left, right = _children(node)[0], _children(node)[-1]
        percent = node.kind() == "binary_operator"
        given = _children(right) if right.kind() in ("tuple", "dictionary", "argument_list") else [right]
        named = {(_text(one, "name") or _text(one, "key")).strip("\"'"): one.field("value") for one in given}
        in_order = iter(given)
        for part in self.parts(left if percent else _children(left)[0], builder):
            if isinstance(part, _Hole):
                yield part
                continue
            done = 0
            for field in (_PERCENT_FIELD if percent else _BRACE_FIELD).finditer(part):
                yield part[done : field.start()]
                done = field.end()
                if field[0] in ("%%", "{{", "}}"):
                    yield field[0][0]
                    continue
                numbered = {str(number): one for number, one in enumerate(given)}
                value = (named | numbered).get(field[1]) if field[1] else next(in_order, None)
                yield from self._filled(value, builder) if value and field[2] in (None, "s", "r") else ["0"]
            yield part[done:]

    def _values(self, name: SgNode) -> list[SgNode]:
        """What was assigned to a variable before this use, back to an assignment that surely ran."""
        position, blocks = name.range().start.index, {outer.range().start.index for outer in name.ancestors()}
        for scope in self._scopes.around(name):
            values: list[SgNode] = []
            for assignment in reversed(scope.assignments.get(name.text(), [])):
                if assignment.range().end.index > position and scope.arguments:
                    continue
                if assignment.range().start.index <= position < assignment.range().end.index:
                    continue
                values.insert(0, _children(assignment)[-1])
                surely_ran = assignment.ancestors()[1].range().start.index in blocks
                if len(values) > _MOST_STEPS or (assignment.kind() == "assignment" and surely_ran):
                    break
            if values or name.text() in scope.arguments:
                return values
        return []

    def _origin(self, node: SgNode) -> _Origin:
        self._steps += 1
        kind, text, children = node.kind(), node.text(), _children(node)
        name = _text(node, "function") or (text if kind in ("identifier", "attribute") else "")
        if kind in ("integer", "float", "true", "false", "none") or name.rpartition(".")[2].isupper():
            return "harmless"
        if _HARMLESS.search(name) and (kind == "call" or re.search(r"quoted|escaped|placeholder|marks$", name)):
            return "harmless"
        if self._steps > _MOST_STEPS:
            return "unknown"
        if kind == "identifier":
            return self._origin_of_name(node)
        if name.endswith(".join") and re.search(r"""["'](\?|%s)["']|["'][$:]\{""", children[-1].text()):
            return "harmless"
        if name in ("str", "repr") or name.endswith(".join"):
            return _worst([self._origin(argument) for argument in _arguments(node)])
        if kind in ("attribute", "subscript") or "." in name or _text(node, "operator") == "*":
            return self._origin(children[0])
        if kind in ("string", "interpolation", "boolean_operator", "parenthesized_expression", "list", "tuple"):
            return _worst([self._origin(child) for child in children if not child.kind().startswith("string_")])
        return "unknown"

    def _origin_of_name(self, name: SgNode) -> _Origin:
        scopes = self._scopes.around(name)
        if values := self._values(name):
            origin = _worst([self._origin(value) for value in values])
        elif name.text() == "request" or any(name.text() in scope.arguments for scope in scopes):
            origin = "argument"
        else:
            origin = "unknown"
        return "unknown" if origin == "argument" and name.text() in scopes[0].checked else origin


def _worst(origins: list[_Origin]) -> _Origin:
    return max(origins, key=("harmless", "unknown", "argument").index, default="harmless")


def _is_text(node: SgNode) -> bool:
    return re.match(r"""[\s(]*[a-zA-Z]{0,2}["'](?!.{0,4}["']\.join| ?\?)""", node.text()) is not None or (
        node.kind() in ("binary_operator", "identifier") or _text(node, "function").endswith(".format")
    )


def _children(node: SgNode) -> list[SgNode]:
    return [child for child in node.named_children() if child.kind() not in ("comment", "line_continuation")]


def _arguments(call: SgNode) -> list[SgNode]:
    last = _children(call)[-1]
    return _children(last) if last.kind() == "argument_list" else [last]


def _text(node: SgNode, field: str) -> str:
    return child.text() if (child := node.field(field)) else ""


def _functions_around(node: SgNode) -> list[SgNode]:
    return [outer for outer in node.ancestors() if outer.kind() == "function_definition"]
