"""Finds values that Python code formats into SQL. Only an argument that is run as a value is certain."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from reviewer.rules.matching import Hit
from reviewer.rules.variables import Origin, Variables, arguments, field_text, operands, start

_MAY_HOLD_SQL = re.compile(
    r"""(?i)["'](?:[\s(]|\\n?)*+(select|insert|update|delete|replace|with|create|alter|drop|truncate|call|exec)[\s\\]"""
)
_RUNS_SQL = (
    r"(^|\.)(_?execute[a-z_]*|exec_driver_sql|raw|RawSQL|read_sql(_query)?|text|query|sql|fetch_?(row|val|all|one)?)$"
)
_STARTS_AS_SQL = r"""^[a-zA-Z]{0,2}["']+\s*(SELECT|INSERT|UPDATE|DELETE)\s"""
_QUERY = re.compile(
    r"(?is)[\s(]*(select\s(?!(an?|the|one|your)\s(?!from\s|as\s)).{0,2000}?\sfrom\s"
    r"|(insert|replace)\s+(or\s+\w+\s+)?into\s|update\s+\S+\s+set\s"
    r"|delete\s+from\s|with\s.{0,200}?\sas\s*\()"
)
_OTHER_STATEMENT = re.compile(r"\s*(SELECT|CREATE|ALTER|DROP|TRUNCATE|CALL|EXEC)\s")
_BEFORE_A_VALUE = re.compile(
    r"""(?i)([=<>]|\b(i?like|between|between \S+ and|limit|offset)|\bin\s*\(|\bvalues\s*\(([^()]*,)?)\s*["%]*$"""
)
_FRAGMENT = re.compile(r"(?i)=|\b(from|where|like|values)\b")
_PERCENT_FIELD = re.compile(r"%%|%(?:\((\w+)\))?[-#0 +.\d]{0,10}([a-z])")
_BRACE_FIELD = re.compile(r"\{\{|\}\}|\{(\w*+)[^{}]*?(:d)?\}")
_MOST_STEPS = 150  # For one statement, so that no file makes the search deep or slow.


class _Hole(NamedTuple):
    value: SgNode
    builder: SgNode  # The expression that puts it into the text.


def sql_hits(root: SgNode) -> list[Hit]:
    if not _MAY_HOLD_SQL.search(root.text()):
        return []
    variables, hits = Variables(root), dict[int, Hit]()
    for statement, runs in _statements(root):
        for hit in _judge(statement, variables, runs=runs):
            if start(hit.node) not in hits or hit.certain > hits[start(hit.node)].certain:
                hits[start(hit.node)] = hit
    return list(hits.values())


def _statements(root: SgNode) -> Iterator[tuple[SgNode, bool]]:
    """Expressions that may be SQL, and whether they are run right there."""
    for call in root.find_all(kind="call", has={"field": "function", "regex": _RUNS_SQL}):
        for first in arguments(call)[:1]:
            yield operands(first)[-1] if first.kind() == "keyword_argument" else first, True
    for holder in root.find_all(
        any=[{"kind": "assignment"}, {"kind": "return_statement"}], regex="SELECT|INSERT|UPDATE|DELETE"
    ):
        value = operands(holder)[-1]
        if re.match(_STARTS_AS_SQL, value.text().lstrip("( \n")):
            yield value, False


def _judge(statement: SgNode, variables: Variables, *, runs: bool) -> Iterator[Hit]:
    parts = list(_Layout(variables).parts(statement, statement))
    texts = [part if isinstance(part, str) else "x" for part in parts]
    is_query = _QUERY.match("".join(texts)) is not None
    if not (is_query or (runs and _OTHER_STATEMENT.match("".join(texts)))):
        return
    for index, hole in enumerate(parts):
        if isinstance(hole, str) or (origin := variables.origin(hole.value)) is Origin.HARMLESS:
            continue
        before, name = "".join(texts[:index]), " ".join(hole.value.text().split())[:60]
        as_value = before.count("'") % 2 == 1 or _BEFORE_A_VALUE.search(before[-200:]) is not None
        argument = origin is Origin.ARGUMENT
        if as_value and (runs or argument):
            certain = argument and runs and is_query
            effect = "so whoever supplies it can rewrite the query" if certain else "which is unsafe for outside input"
            message = f"`{name}` is formatted into SQL as a value, {effect}. Pass it as a parameter."
            yield Hit(hole.builder, message, certain, (statement,))
        elif argument and runs and hole.value.kind() != "attribute":
            message = f"`{name}` is formatted into SQL. Check it against a fixed list, or quote it as an identifier."
            yield Hit(hole.builder, message, False, (statement,))


class _Layout:
    """Lays one statement out as its literal text and the holes in it."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._steps = 0
        self._followed: set[int] = set()

    def parts(self, node: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        self._steps += 1
        kind, operator = node.kind(), field_text(node, "operator")
        if self._steps > _MOST_STEPS:
            return
        if kind == "string":
            yield from self._string(node, builder)
        elif kind in ("concatenated_string", "parenthesized_expression", "conditional_expression") or operator == "+":
            for operand in operands(node)[:: 2 if kind == "conditional_expression" else 1]:
                yield from self.parts(operand, builder)
        elif operator == "%" or field_text(node, "function").endswith(".format"):
            yield from self._formatted(node, builder)
        elif re.search(r"(^|\.)dedent$", field_text(node, "function")) and arguments(node):
            yield from self.parts(arguments(node)[0], builder)
        elif kind == "identifier":
            yield from self._variable(node, builder)
        else:
            yield _Hole(node, builder)

    def _string(self, string: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        for piece in operands(string):
            if piece.kind() == "string_content":
                yield re.sub(r"\\[nt\n]", " ", piece.text()).replace('\\"', '"')
            elif piece.kind() == "interpolation":
                # A t-string keeps its values apart from the text, and `:d` lets only a number through.
                safe = re.match(r"(?i)r?t", string.text()) or piece.text().endswith(":d}")
                yield from ["0"] if safe else self._filled(operands(piece)[0], builder)

    def _variable(self, name: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        values = self._variables.values(name)
        aliased = [other for value in values if value.kind() == "identifier" for other in self._variables.values(value)]
        if not any(map(_builds_text, values + aliased)):
            yield _Hole(name, builder)
            return
        for value in values:
            if start(value) not in self._followed:  # `sql = sql + more` would bring the earlier ones again.
                self._followed.add(start(value))
                is_sql = builder.kind() == "identifier" or _FRAGMENT.search(value.text())
                yield from self.parts(value, value if is_sql else builder)

    def _filled(self, value: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        """A variable may fill several holes, so it is followed afresh for each."""
        followed, self._followed = self._followed, set()
        yield from self.parts(value, builder)
        self._followed = followed

    def _formatted(self, node: SgNode, builder: SgNode) -> Iterator[str | _Hole]:
        left, right = operands(node)[0], operands(node)[-1]
        percent = node.kind() == "binary_operator"
        given = operands(right) if right.kind() in ("tuple", "dictionary", "argument_list") else [right]
        by_name = {str(number): one for number, one in enumerate(given)} | {
            operands(one)[0].text().strip("\"'"): operands(one)[-1]
            for one in given
            if one.kind() in ("pair", "keyword_argument")
        }
        in_order = iter(given)
        for part in self.parts(left if percent else operands(left)[0], builder):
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
                value = by_name.get(field[1]) if field[1] else next(in_order, None)
                yield from self._filled(value, builder) if value and field[2] in (None, "s", "r") else ["0"]
            yield part[done:]


def _builds_text(node: SgNode) -> bool:
    if node.kind() == "call":
        return field_text(node, "function").endswith((".format", "dedent"))
    return node.kind() in ("string", "concatenated_string", "parenthesized_expression", "conditional_expression") or (
        field_text(node, "operator") in ("+", "%")
    )
