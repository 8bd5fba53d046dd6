"""The summary comment, which also carries the record."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from reviewer.domain import Finding
from reviewer.domain.limits import MAX_COMMENT_BYTES
from reviewer.github.event import Pull
from reviewer.github.memory import Gap, Outcome, Record, Thread, summary_marker
from reviewer.github.text import render

# How many items a list shows, and how many findings are remembered, at each try to fit one comment.
_ROOM = ((100, 2000), (50, 2000), (25, 1000), (10, 600), (10, 300), (3, 100), (0, 0))


def summary_body(record: Record, pull: Pull, threads: Mapping[str, Thread]) -> str:
    """The text and the record behind it, both cut down until they fit one comment."""
    for shown, kept in _ROOM:
        cut = replace(record, outcome=_cut(record, shown, kept))
        body = summary_marker(cut) + _summary_text(cut, pull, threads, shown)
        if len(body.encode()) <= MAX_COMMENT_BYTES:
            break
    return body


def _summary_text(record: Record, pull: Pull, threads: Mapping[str, Thread], shown: int) -> str:
    outcome = record.outcome

    def link(finding: Finding) -> str:
        commit = outcome.head if finding.side == "new" else outcome.merge_base
        return f"{pull.repository_url}/blob/{commit}/{quote(finding.path)}#L{finding.line}"

    findings = {entry.finding.fingerprint: entry.finding for entry in outcome.entries}
    dismissals = record.dismissals
    closed = [entry for entry in outcome.entries if entry.finding.fingerprint not in dismissals]
    return render(
        "github/summary.md.j2",
        record=record,
        outcome=outcome,
        pull=pull,
        override=record.override(pull.head, pull.base),
        decisions=[(decision, findings.get(decision.target)) for decision in reversed(record.decisions)],
        fixed=[entry for entry in closed if entry.state == "fixed"],
        unchecked=[entry for entry in closed if entry.state == "unchecked"],
        dismissals=dismissals,
        threads=threads,
        link=link,
        shown=shown,
    )


def _cut(record: Record, shown: int, kept: int) -> Outcome:
    """Blockers go last. Those that must go are still counted, so that nothing lifts the gate by crowding it."""
    outcome, standing = record.outcome, set(record.standing)
    entries = sorted(outcome.entries, key=lambda entry: (entry not in standing, not outcome.gates(entry.finding)))
    bare = (replace(entry, finding=replace(entry.finding, message="")) for entry in entries[shown:kept])
    gone = [entry for entry in entries[kept:] if entry in standing]
    gaps = [replace(gap, paths=gap.paths[:shown]) for gap in outcome.gaps[:shown]]
    for failed in (True, False):
        if rest := sum(gap.count for gap in outcome.gaps[shown:] if gap.failed == failed):
            gaps.append(Gap(failed, "Other reasons", rest, ()))
    more = ("Further notices did not fit; the job's log has them.",) if outcome.notes[shown:] else ()
    return replace(
        outcome,
        entries=(*entries[:shown], *bare),
        forgotten=outcome.forgotten + len(gone),
        forgotten_blockers=outcome.forgotten_blockers + sum(outcome.gates(entry.finding) for entry in gone),
        gaps=tuple(gaps),
        notes=outcome.notes[:shown] + more,
    )
