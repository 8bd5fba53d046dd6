"""Joins a new review with what earlier ones found, so that a second roll of the model lifts nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from reviewer.domain import (
    Finding,
    Review,
    Run,
    Side,
    Unit,
    digest,
    encodable,
    rank,
    rejection_of,
    split_lines,
    total_usage,
)
from reviewer.gate.record import Entry, Gap, Outcome, Record
from reviewer.report.summary import by_reason, rejection_entry
from reviewer.rules.policy import Policy
from reviewer.rules.schema import Rule

_LONGEST_TEXT = 600


def recall(run: Run, before: Outcome, units: Sequence[Unit], policy: Policy) -> tuple[Review, Outcome]:
    """The review with each earlier model finding whose rule, code and context are unchanged, and its outcome."""
    review = run.review
    by_path = defaultdict(list)
    for unit in units:
        by_path[unit.path].append(unit)

    def rule_of(finding: Finding) -> Rule | None:
        return next((rule for rule in policy.rules_for(finding.path) if rule.id == finding.rule_id), None)

    files = {file.path: file for file in run.changes}

    @cache
    def lines(path: str, side: Side) -> list[str]:
        return split_lines(files[path].text(side))

    now = {
        found.fingerprint: _with_code(_entry(found, by_path[found.path], rule_of(found)), lines(found.path, found.side))
        for found in review.findings
    }
    failed = {file.path for file in review.files if file.status == "failed"}
    closed = []
    for old in before.entries:
        key, path = old.finding.fingerprint, old.finding.path
        kept, new = _unchanged(old, by_path[path], rule_of(old.finding)), now.get(key)
        if kept and (new is None or rank(new.finding.severity) < rank(kept.finding.severity)):
            now[key] = kept
        elif new:
            coded = old if old.code and _still_there(old, new.finding, lines(path, new.finding.side)) else new
            now[key] = replace(new, commented=old.commented, code=coded.code, code_lines=coded.code_lines)
        else:
            unsure = old.finding.source == "model" and (path in failed or (review.model is None and by_path[path]))
            closed.append(replace(old, state="unchecked" if unsure and old.state != "fixed" else "fixed"))
    entries = sorted(now.values(), key=lambda e: (-rank(e.finding.severity), e.finding.path, e.finding.line, e.id))
    aside = (rejection_entry(rejected) for rejected in review.rejected if rejected.notable)
    return replace(review, findings=tuple(entry.finding for entry in entries)), Outcome(
        kind="reviewed",
        head=review.head or "",
        merge_base=review.base or "",
        entries=(*map(_slim, entries), *closed),
        gaps=tuple(_gaps(review)),
        notices=tuple(map(_clip, (*review.notices, *(f"{item.places[0]}: {item.text}" for item in aside)))),
        patterns_only=review.model is None and bool(units),
        fail_on=review.fail_on,
        on_incomplete=review.on_incomplete,
        usage=total_usage([before.usage, review.usage]),
    )


def without_dismissed(review: Review, record: Record) -> Review:
    dismissals = record.dismissals
    rejected = (
        rejection_of(found, "dismissed", f"dismissed by {decision.author}: {decision.reason}")
        for found in review.findings
        if (decision := dismissals.get(found.fingerprint))
    )
    findings = tuple(found for found in review.findings if found.fingerprint not in dismissals)
    return replace(review, findings=findings, rejected=(*review.rejected, *rejected))


def _evidence(unit: Unit, rule: Rule) -> str:
    return digest(unit.digest, rule.id, rule.description)[:16]


def _entry(finding: Finding, units: Sequence[Unit], rule: Rule | None) -> Entry:
    if finding.source != "model" or rule is None or not units:
        return Entry(finding)
    places = (
        ((line.side != finding.side, abs(line.number - finding.line)), unit, offset)
        for unit in units
        for offset, line in enumerate(unit.lines)
    )
    _, unit, offset = min(places, key=lambda place: place[0])
    return Entry(finding, _evidence(unit, rule), offset)


def _code(lines: Sequence[str]) -> str:
    return digest([line.strip() for line in lines])[:12]


def _with_code(entry: Entry, lines: Sequence[str]) -> Entry:
    finding = entry.finding
    if finding.line == finding.end_line:
        return entry
    quoted = lines[finding.line - 1 : finding.end_line]
    return replace(entry, code=_code(quoted), code_lines=len(quoted))


def _still_there(old: Entry, finding: Finding, lines: Sequence[str]) -> bool:
    """Whether the lines that `old` quoted stand at the finding, of which a model may quote more or less by now."""
    size = old.code_lines
    starts = range(max(finding.line - size, 0), finding.end_line)
    return any(_code(lines[start : start + size]) == old.code for start in starts)


def _unchanged(old: Entry, units: Sequence[Unit], rule: Rule | None) -> Entry | None:
    """The entry at its present lines and under its rule's present weight, if its evidence is still there."""
    unit = next((unit for unit in units if rule and _evidence(unit, rule) == old.evidence), None)
    if unit is None or rule is None:
        return None
    line = unit.lines[old.offset]
    finding = replace(
        old.finding,
        line=line.number,
        end_line=line.number,
        side=line.side,
        quote=line.text,
        severity=min(old.finding.severity, rule.severity, key=rank),
        blocking=rule.blocking,
    )
    return replace(old, finding=finding, state="open")


def _slim(entry: Entry) -> Entry:
    message = _clip(entry.finding.message)
    return replace(entry, finding=replace(entry.finding, message=message, quote="", suggestion=None))


def _clip(text: str) -> str:
    text = encodable(text)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _gaps(review: Review) -> Iterator[Gap]:
    for status in ("failed", "skipped"):
        for group in by_reason(review, status):
            yield Gap(status == "failed", _clip(group.text), len(group.places), group.shown)
