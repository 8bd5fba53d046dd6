"""Reads the issues in a reply, and says whether any may have been lost."""

import re
from typing import Any, NamedTuple

from reviewer.llm.replies import json_in, objects_with

# Signs of an answer that did not parse: one of its keys, or an object that has only just begun.
_REMAINS = re.compile(r"""["'](issues|rule_id|severity|quote)["']\s*:|\{\s*("\w*"?)?\s*\Z""")
_BROKEN_OBJECT = re.compile(r'\{\s*"')  # Enough to doubt an answer that is otherwise clean.
_EMPTY_LIST = re.compile(r"(```\w*)?\s*\[\s*\]\s*(```)?")
_FIELD = re.compile(r"""["'](rule_id|severity|path|quote|message)["']\s*:\s*["']([^"'\n]*)["']""")
SHORTEST_REASON = 8


class Issues(NamedTuple):
    items: list[Any]
    whole: bool  # If not, the items are what could be saved, and more may be missing.


def read_issues(text: str) -> Issues:
    values, rest = json_in(text)
    items: list[Any] = []
    answered = bool(_EMPTY_LIST.fullmatch(text.strip()))
    damaged = bool(_REMAINS.search(rest))
    for value in values:
        if (listed := _listed_issues(value)) is not None:
            items += listed
            answered = True
        elif _is_issue(value):
            items.append(value)
            answered = True
            damaged = damaged or "[" in rest  # A list was cut around it.
        elif isinstance(value, dict) and "issues" in value:
            damaged = True
    if _holds_other_issues(values, [*items, *_withdrawn_items(values)]):
        damaged = True
    if not items and _BROKEN_OBJECT.search(rest):
        damaged = True
    return Issues(items, answered and not damaged)


def broken_issues(text: str) -> list[dict[str, str]]:
    """Returns what can be told of each issue that does not parse, if that is enough to know it again."""
    found: list[dict[str, str]] = [{}]
    for name, value in _FIELD.findall(json_in(text)[1]):
        if name in found[-1]:
            found.append({})
        found[-1][name] = value
    return [fields for fields in found if "rule_id" in fields and ("quote" in fields or "message" in fields)]


def read_withdrawals(text: str) -> dict[int | None, str]:
    """Returns the reason for each claim that a reply withdraws, by its number. One without a reason does not count."""
    reasons = {}
    for item in _withdrawn_items(objects_with("withdrawn", text)):
        reason = item.get("reason")
        if isinstance(reason, str) and len(reason.strip()) >= SHORTEST_REASON:
            reasons[number_of(item)] = reason
    return reasons


def number_of(item: object) -> int | None:
    """Returns the number by which an item of a repair names the claim that it is about."""
    number = str(item.get("number")) if isinstance(item, dict) else ""
    return int(number) if re.fullmatch("[0-9]{1,4}", number) else None


def _listed_issues(value: object) -> list[Any] | None:
    if isinstance(value, dict):
        return value["issues"] if isinstance(value.get("issues"), list) else None
    return value if isinstance(value, list) and any(map(_is_issue, value)) else None


def _withdrawn_items(values: list[Any]) -> list[dict[str, Any]]:
    items = []
    for value in values:
        if isinstance(value, dict) and isinstance(value.get("withdrawn"), list):
            items += [item for item in value["withdrawn"] if isinstance(item, dict)]
    return items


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
    if not isinstance(value, dict):
        return False
    return "rule_id" in value or "quote" in value or ("severity" in value and "message" in value)
