"""Questions about one node that can be asked in the same way in every grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Chain = tuple[str, ...]  # `a.b.c`, however the language spells it.

_NAMING_FIELDS = ("name", "declarator", "pattern", "left", "key", "property", "parameter")
_PATH = r"([\w$]+(?:(?:\.|::)[\w$]+)*)"
_TYPE = re.compile(rf"(?:[\s:*&?(<]|(?:const|mut|struct|extends|public|use|Promise) ?\b)*{_PATH}(?![\w$.]|\[\])")
_MADE = re.compile(rf"(?:await |new |&)*{_PATH}\s*(?:[({{<]|$)")
_LOOPS = ("for", "range", "enhanced_for")  # Their variable is an item of the value, and not the value.
_INFERRED = {"var", "auto"}
_LONGEST_CHAIN = 200  # Characters.


def search(root: SgNode, kinds: str) -> list[SgNode]:
    """In the order of the text, outer before inner."""
    return root.find_all(any=[{"kind": kind} for kind in kinds.split()])


def first_line(node: SgNode) -> int:
    return node.range().start.line + 1


def last_line(node: SgNode) -> int:
    end = node.range().end
    return max(end.line + bool(end.column), first_line(node))


def span(node: SgNode) -> range:
    return range(first_line(node), last_line(node) + 1)


def field(node: SgNode, *names: str) -> SgNode | None:
    return next(filter(None, map(node.field, names)), None)


def child(node: SgNode, *kinds: str) -> SgNode | None:
    return next((inner for inner in node.named_children() if inner.kind() in kinds), None)


def is_name(node: SgNode) -> bool:
    return "identifier" in node.kind() or node.kind() in ("name", "variable_name", "constant")


def bound_names(node: SgNode) -> Iterator[SgNode]:
    """What a declaration declares. The types and values in it do not count."""
    fields = next(filter(None, map(node.field_children, _NAMING_FIELDS)), None)
    if node.kind() == "pair_pattern":
        fields = node.field_children("value")
    elif node.kind() == "impl_item":
        fields = [field(found, "type") or found for found in node.field_children("type")]
    for part in fields or (inner for inner in node.named_children() if inner not in node.field_children("type")):
        while part.kind().endswith("declarator") and (inner := part.field("declarator") or child_name(part)):
            part = inner
        if part.kind() in ("expression_list", "pattern_list", "variable_declaration"):
            yield from (inner for inner in part.named_children() if is_name(inner))
        elif is_name(part) or (fields and part.kind().endswith(("name", "member_expression", "scope_resolution"))):
            yield part


def child_name(node: SgNode) -> SgNode | None:
    return next((inner for inner in node.named_children() if is_name(inner) or "declarator" in inner.kind()), None)


def value_of(node: SgNode) -> SgNode | None:
    declarator = node.field("declarator")
    value = field(declarator or node, "value", "right")
    if not value and node.kind() in ("variable_declarator", "property_declaration"):
        value = node.named_children()[-1]
    return value.named_children()[0] if value and value.kind() == "expression_list" else value


def type_chain(text: str) -> Chain:
    written = _TYPE.match(text[:_LONGEST_CHAIN])
    return _chain(written[1]) if written and written[1] not in _INFERRED else ()


def type_of(node: SgNode) -> Chain:
    """The type that a declaration states or returns; else the class or function whose call gives its value."""
    holder = child(node, "variable_declaration") or node
    stated = field(node, "return_type", "result", "returns", "type") or child(holder, "user_type", "nullable_type")
    if not stated and node.kind() in ("variable_declarator", "property_element") and (parent := node.parent()):
        stated = parent.field("type")
    if stated and (chain := type_chain(stated.text())):
        return chain
    value = None if node.kind().startswith(_LOOPS) else value_of(node)
    made = _MADE.match(value.text()[:_LONGEST_CHAIN]) if value and not _ends_in_member(value) else None
    chain = _chain(made[1]) if made else ()
    return chain[:-1] if chain[-1:] == ("new",) else chain


def _ends_in_member(value: SgNode) -> bool:
    """As `Query().first()` does, which is no Query."""
    return bool(re.search(r"[)}>]\s*[?!]*(\.|->)\s*\w", value.text()[: _LONGEST_CHAIN * 10]))


def _chain(path: str) -> Chain:
    return tuple(re.split(r"\.|::", path))
