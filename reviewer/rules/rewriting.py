"""Turns a pattern rule's `fix` into a suggestion for one match."""

import json
import re
from collections.abc import Sequence

from ast_grep_py import SgNode, SgRoot

from reviewer.domain.languages import COMPONENTS
from reviewer.rules.schema import Rule
from reviewer.rules.spelling import unknown
from reviewer.secrets.masking import MASK, mask

_METAVARIABLE = re.compile(r"\$(?:\$\$)?[A-Z][A-Z0-9_]*")
_OPERATION = re.compile(r"binary|unary|ternary|conditional|_operator$")


def check_fix(rule: Rule) -> None:
    """Raises ValueError unless the fix has a pattern that captures all of its metavariables."""
    if rule.fix is None:
        return
    key = f"rules[{rule.id}].fix"
    if rule.pattern is None or rule.check is not None:
        raise ValueError(f"{key}: a fix rewrites what a pattern matched. Give the rule a pattern, and no check.")
    if not rule.fix:
        raise ValueError(f"{key}: it is empty. Write the code that replaces the match.")
    captured = set(_METAVARIABLE.findall(json.dumps([rule.pattern, rule.constraints], default=str)))
    for name in _METAVARIABLE.findall(rule.fix):
        if name not in captured:
            raise ValueError(f"{key}: {unknown('metavariable', name, captured)}")
    if re.search(r"\$\$\$(?![A-Z])", rule.fix):
        raise ValueError(f"{key}: `$$$` needs a name, such as `$$$ARGS`, here and in the pattern.")


def suggested_lines(rule: Rule, match: SgNode, lines: Sequence[str], language: str) -> str | None:
    """Returns `lines`, which are those of the match, with the fix in its place. None if that would be unsafe."""
    if rule.fix is None:
        return None
    text, start = "\n".join(lines), match.range().start.column
    matched = match.text().rstrip("\n")
    if not text.startswith(matched, start):
        return None
    margin = text[: len(text) - len(text.lstrip(" \t"))]
    try:
        replacement = _METAVARIABLE.sub(lambda name: _captured(match, name[0]), rule.fix.replace("\n", f"\n{margin}"))
    except LookupError:
        return None
    # An empty `$$$ARGS` can leave a stray comma.
    if _syntax_errors(replacement, language) > _syntax_errors(matched, language):
        return None
    if _splits_an_operand(rule.fix, match, replacement, language):
        return None
    suggestion = text[:start] + replacement + text[start + len(matched) :]
    if suggestion == text or MASK in mask(suggestion):
        return None
    return suggestion


def _captured(match: SgNode, metavariable: str) -> str:
    """Returns the source text of a metavariable. Raises LookupError if this match did not capture it."""
    name = metavariable.lstrip("$")
    if not metavariable.startswith("$$$"):
        return match[name].text()
    nodes = match.get_multiple_matches(name)
    if not nodes:
        return ""
    # Taken from their parent's text, to keep the spacing and comments between them.
    parent = nodes[0].parent() or match
    offset = parent.range().start.index
    return parent.text()[nodes[0].range().start.index - offset : nodes[-1].range().end.index - offset]


def _splits_an_operand(fix: str, match: SgNode, replacement: str, language: str) -> bool:
    """Tells whether the fix binds part of a captured expression to something else, as `!$A` does with `a && b`."""
    for name in _METAVARIABLE.findall(fix):
        node = match.get_match(name.lstrip("$"))
        if node and _OPERATION.search(node.kind()):
            alike = _parsed(replacement, language).find_all(kind=node.kind())
            if not any(other.text() == node.text() for other in alike):
                return True
    return False


def _syntax_errors(code: str, language: str) -> int:
    return len(_parsed(code, language).find_all(kind="ERROR"))


def _parsed(code: str, language: str) -> SgNode:
    return SgRoot(code, "typescript" if language in COMPONENTS else language).root()
