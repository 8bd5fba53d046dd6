"""Turns each issue that the model reports into a finding, or a rejection with its reason."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError

from reviewer.domain import FileChange, Finding, Rejection, Severity, Unit, rank
from reviewer.engine.anchor import Anchor, Quotable, source_lines
from reviewer.engine.suggestions import applicable
from reviewer.rules.policy import Policy
from reviewer.rules.schema import Rule
from reviewer.secrets.masking import mask

_LONGEST_MESSAGE = 2000
_SEVERITIES: dict[str, Severity] = {"low": "low", "medium": "medium", "high": "high"}
# Anything of another type counts as missing.
_Text = Annotated[str, BeforeValidator(lambda value: value if isinstance(value, str) else "")]
_Number = Annotated[
    int | None, BeforeValidator(lambda value: value if re.fullmatch("[0-9]{1,9}", str(value)) else None)
]


class _Issue(BaseModel):
    rule_id: _Text = ""
    severity: _Text = ""
    path: _Text = ""
    line: _Number = None
    end_line: _Number = None
    quote: _Text = ""
    message: _Text = ""
    suggestion: _Text = ""


class Validator:
    """Knows the units of one request."""

    def __init__(self, units: Sequence[Unit], files: Mapping[str, FileChange], policy: Policy) -> None:
        self._units, self._files, self._policy = units, files, policy
        self._paths = {unit.path for unit in units}
        self._quotable: dict[str, Quotable] = {}

    def check(self, item: Any) -> Finding | Rejection:
        try:
            issue = _Issue.model_validate(item)
        except ValidationError:
            return _rejected(_Issue(message=ascii(item)), "It is not a JSON object.", "malformed", "high")
        issue = issue.model_copy(update={"path": self._path_of(issue)})
        if missing := [name for name in ("rule_id", "path") if not getattr(issue, name).strip()]:
            return _rejected(issue, f"It has no {missing[0]}.", "malformed", _severity(issue, None))
        if issue.path not in self._paths:
            if self._misplaced(issue):
                return _rejected(issue, "Its quote is from another file.", "malformed", _severity(issue, None))
            return _rejected(issue, "That file is not under review here.")
        rules = {_plain_id(rule.id): rule for rule in self._policy.rules_for(issue.path)}
        rule = rules.get(_plain_id(issue.rule_id))
        if rule is None:
            return _rejected(issue, "No rule of that name applies to this path.")
        return self._anchored(issue.model_copy(update={"rule_id": rule.id}), rule)

    def _anchored(self, issue: _Issue, rule: Rule) -> Finding | Rejection:
        source, severity = self._source(issue.path), _severity(issue, rule)
        at_stake = severity if rule.blocking else None
        if missing := [name for name in ("quote", "message") if not getattr(issue, name).strip()]:
            return _rejected(issue, f"It has no {missing[0]}.", "malformed", at_stake)
        anchor = source.anchor(issue.quote, issue.line)
        if anchor is None:
            held = source.holds(issue.quote)
            if (
                source.is_changed(issue.line)
                or source.is_changed(issue.end_line)
                or (not held and self._misplaced(issue))
            ):
                return _rejected(issue, "Its quote is not in the code under review.", "malformed", at_stake)
            if held:
                return _rejected(issue, "The quoted code is not part of the change.")
            kind: Literal["invalid", "malformed"] = "invalid" if issue.line else "malformed"
            return _rejected(issue, "Its quote is nowhere in the file.", kind, at_stake)
        anchor, suggestion = _span_and_fix(issue, anchor, source)
        return Finding(
            rule_id=rule.id,
            severity=severity,
            path=issue.path,
            line=anchor.start,
            end_line=anchor.end,
            side=anchor.side,
            message=clean(issue.message),
            quote=source_lines(source.file, anchor.side, anchor.start, anchor.end),
            suggestion=suggestion,
            source="model",
            blocking=rule.blocking,
            lowered_from=rule.severity if severity != rule.severity else None,
        )

    def _misplaced(self, issue: _Issue) -> bool:
        """Whether an issue that fits nowhere as it stands is yet about changed code, and not about its background."""
        shown = (item for unit in self._units for item in unit.background if item.path == issue.path)
        background = "".join(text for item in shown for _, text in item.lines)
        if "".join(issue.quote.split()) in "".join(background.split()):
            return False
        return any(self._source(path).resembles_change(issue.quote) for path in self._paths)

    def _path_of(self, issue: _Issue) -> str:
        """A path that is missing, shortened, decorated or from before a move is made whole, if that leaves no doubt."""
        given = issue.path.strip().replace("\\", "/").removeprefix("./")
        names = {self._files[path].old_path or path: path for path in self._paths} | {p: p for p in self._paths}
        if known := names.get(issue.path) or names.get(given) or names.get(given.partition(":")[0]):
            return known
        alike = [
            path
            for path in self._paths
            if not given or f"/{path}".lower().endswith(f"/{given.lower()}") or given.endswith(f"/{path}")
        ]
        quoted = [path for path in alike if self._source(path).anchor(issue.quote, issue.line)]
        return quoted[0] if len(quoted) == 1 else alike[0] if len(alike) == 1 else issue.path

    def _source(self, path: str) -> Quotable:
        if path not in self._quotable:
            self._quotable[path] = Quotable(self._files[path], [unit for unit in self._units if unit.path == path])
        return self._quotable[path]


def clean(said: str) -> str:
    return mask(said.strip())[:_LONGEST_MESSAGE]


def _span_and_fix(issue: _Issue, anchor: Anchor, source: Quotable) -> tuple[Anchor, str | None]:
    """Where the named range is longer than the quote, the fix is for that range."""
    if issue.line and issue.end_line and issue.end_line - issue.line > anchor.end - anchor.start:
        if issue.line != anchor.start or not source.reaches(anchor, issue.end_line):
            return anchor, None
        whole = source_lines(source.file, anchor.side, anchor.start, issue.end_line)
        anchor = anchor._replace(end=issue.end_line, quote=whole)
    return anchor, applicable(issue.suggestion, anchor, source.file)


def _severity(issue: _Issue, rule: Rule | None) -> Severity:
    ceiling: Severity = rule.severity if rule else "high"
    return min(_SEVERITIES.get(issue.severity.strip().lower(), ceiling), ceiling, key=rank)


def _plain_id(rule_id: str) -> str:
    return rule_id.strip().lower().replace("_", "-")


def _rejected(
    issue: _Issue, reason: str, kind: Literal["invalid", "malformed"] = "invalid", severity: Severity | None = None
) -> Rejection:
    return Rejection(
        rule_id=clean(issue.rule_id),
        path=clean(issue.path),
        message=clean(issue.message),
        reason=reason,
        kind=kind,
        severity=severity,
    )
