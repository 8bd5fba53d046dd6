"""An issue as the model writes it, and the names in it matched with real rules and paths."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from reviewer.domain import Place, Severity, rank
from reviewer.rules.schema import Rule

_MOST_PLACES = 10
_SEVERITIES: dict[str, Severity] = {"low": "low", "medium": "medium", "high": "high"}
_PATH_AND_LINE = re.compile(r"(.*?)(?::(\d{1,9})\b.*)?", re.DOTALL)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch("[0-9]{1,9}", str(value)) else None


def _places(value: object) -> list[Place]:
    places = []
    for item in value[:_MOST_PLACES] if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            places.append(Place(_text(item.get("path")), _number(item.get("line"))))
        elif parts := _PATH_AND_LINE.fullmatch(_text(item)):
            places.append(Place(parts[1], _number(parts[2])))
    return places


_Text = Annotated[str, BeforeValidator(_text)]
_Number = Annotated[int | None, BeforeValidator(_number)]


class Issue(BaseModel, frozen=True, defer_build=True):
    """A field of another type counts as missing."""

    rule_id: _Text = ""
    severity: _Text = ""
    path: _Text = ""
    line: _Number = None
    end_line: _Number = None
    quote: _Text = ""
    message: _Text = ""
    suggestion: _Text = ""
    related: Annotated[tuple[Place, ...], BeforeValidator(_places)] = ()

    def severity_under(self, rule: Rule) -> Severity:
        """Returns the rule's severity, unless the model chose a lower one and the rule lets it."""
        if rule.graded is False:
            return rule.severity
        return min(self._stated_severity, rule.severity, key=rank)

    def severity_at_stake(self, rule: Rule | None, rules: Sequence[Rule]) -> Severity | None:
        """Returns the most that the issue could weigh once it is repaired. None if it could never block."""
        if rule:
            return self.severity_under(rule) if rule.blocking else None
        pinned = [other.severity for other in rules if other.graded is False and other.blocking]
        return max([self._stated_severity, *pinned], key=rank)

    @property
    def _stated_severity(self) -> Severity:
        return _SEVERITIES.get(self.severity.strip().lower(), "high")


def matching_rule(given: str, rules: Sequence[Rule]) -> Rule | None:
    """Returns the one rule that a name plainly means: `Logic_Error`, `logic-error (high)` or `logic-errors`."""
    for rule in rules:
        if rule.id == given.strip():
            return rule
    by_id = {_plain(rule.id): rule for rule in rules}
    plain = _plain(given[:200])
    if plain in by_id:
        return by_id[plain]
    # Only a whole word: `no-print-in-tests` is not `no-print`.
    words = {_plain(word) for word in re.findall(r"[\w.-]+", given[:200])}
    candidates = [rule_id for rule_id in by_id if rule_id in words] or get_close_matches(plain, by_id, cutoff=0.92)
    return by_id[candidates[0]] if len(candidates) == 1 else None


def tidy_path(given: str) -> str:
    return given.strip().strip("`").replace("\\", "/").removeprefix("./")


def paths_like(given: str, paths: Collection[str]) -> list[str]:
    """Returns the paths that a missing, shortened or lengthened path could stand for."""
    if not given:
        return list(paths)
    return [path for path in paths if f"/{path}".lower().endswith(f"/{given.lower()}") or given.endswith(f"/{path}")]


def _plain(rule_id: str) -> str:
    return re.sub(r"[\W_]+", "-", rule_id.lower()).strip("-")
