"""Reads the two kinds of answer: a list of issues, and a second opinion."""

import re
from typing import Any, NamedTuple

from reviewer.llm.replies import json_in, objects_with

# Signs of an answer that did not parse: one of its keys, or an object that has only just begun.
_REMAINS = re.compile(r"""["'](issues|rule_id|severity|quote)["']\s*:|\{\s*("\w*"?)?\s*\Z""")
_BROKEN_OBJECT = re.compile(r'\{\s*"')  # Enough to doubt an answer that is otherwise clean.
_EMPTY_LIST = re.compile(r"(```\w*)?\s*\[\s*\]\s*(```)?")
_FIELD = re.compile(r"""["'](rule_id|severity|path|quote)["']\s*:\s*["']([^"'\n]*)["']""")
_SHORTEST_REASON = 8


class Issues(NamedTuple):
    items: list[Any]
    whole: bool  # If not, the items are what could be saved, and more may be missing.


class Opinion(NamedTuple):
    keep: bool
    reason: str


def read_issues(text: str) -> Issues:
    values, rest = json_in(text)
    items: list[Any] = []
    answered, damaged = bool(_EMPTY_LIST.fullmatch(text.strip())), bool(_REMAINS.search(rest))
    for value in values:
        listed = value.get("issues") if isinstance(value, dict) else value
        if isinstance(listed, list) and (listed is not value or any(map(_is_issue, listed))):
            items += listed
            answered = True
        elif _is_issue(value):  # On its own, it is the answer only if no list was cut around it.
            items.append(value)
            answered, damaged = True, damaged or "[" in rest
        elif isinstance(value, dict) and "issues" in value:
            damaged = True
    damaged = damaged or _holds_other_issues(values, items) or (not items and bool(_BROKEN_OBJECT.search(rest)))
    return Issues(items, answered and not damaged)


def broken_issues(text: str) -> list[dict[str, str]]:
    """What can be told of each issue that got as far as its quote and does not parse."""
    found: list[dict[str, str]] = [{}]
    for name, value in _FIELD.findall(json_in(text)[1]):
        found += [{}] if name in found[-1] else []
        found[-1][name] = value
    return [fields for fields in found if "quote" in fields and "rule_id" in fields]


def read_opinion(text: str) -> Opinion | None:
    """None where it is unreadable. A drop with no reason, or with a keep beside it, keeps."""
    said = [(str(found["verdict"]).strip().lower(), found.get("reason")) for found in objects_with("verdict", text)]
    if not said or any(verdict not in ("keep", "drop") for verdict, _ in said):
        return None
    reason = said[-1][1].strip() if isinstance(said[-1][1], str) else ""
    return Opinion(any(verdict == "keep" for verdict, _ in said) or len(reason) < _SHORTEST_REASON, reason)


def _holds_other_issues(values: list[Any], taken: list[Any]) -> bool:
    """Whether an issue lies under another key, or deeper, than was asked for."""
    known, waiting = set(map(id, taken)), list(values)
    while waiting:
        value = waiting.pop()
        if id(value) not in known and isinstance(value, dict | list):
            if _is_issue(value):
                return True
            waiting += value.values() if isinstance(value, dict) else value
    return False


def _is_issue(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(("rule_id", "quote"))
