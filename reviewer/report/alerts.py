"""A review for services that know only alerts on lines of the head revision."""

from collections.abc import Iterator
from dataclasses import replace

from reviewer.domain import FileChange, Finding, Run, digest
from reviewer.report import summary

INCOMPLETE_RULE = "review-incomplete"
INCOMPLETE_DESCRIPTION = "Part of the change was not reviewed, so it may hold faults that are not reported."


def at_head(run: Run) -> Iterator[Finding]:
    """The findings. One on removed code moves to the line that now stands in its place."""
    files = {file.path: file for file in run.changes}
    for found in run.review.findings:
        if found.side == "old":
            line = _successor(files[found.path], found.line) if found.path in files else 1
            found = replace(found, line=line, end_line=line, message=f"{found.message} (About removed code.)")
        yield found


def alerts(run: Run) -> Iterator[Finding]:
    """The findings, and one alert for each reason why files were not reviewed: an empty list reads as clean."""
    yield from at_head(run)
    for entry in summary.by_reason(run.review, "failed"):
        paths = ", ".join(entry.shown) + (f" and {entry.more:,} more" if entry.more else "")
        yield Finding(
            rule_id=INCOMPLETE_RULE,
            severity="high" if run.review.on_incomplete == "fail" else "medium",
            path=entry.places[0],
            line=1,
            end_line=1,
            message=f"The review is incomplete. Not reviewed: {paths}. Reason: {entry.text}",
            quote="",
            source="pattern",
            fingerprint=digest(INCOMPLETE_RULE, entry.places),
        )


def _successor(file: FileChange, old: int) -> int:
    """The first new-side line after an old one, or else the last before it."""
    nearest, passed = 1, False
    for line in file.lines():
        passed = passed or line.old == old
        nearest = line.new or nearest
        if passed and line.new:
            break
    return nearest
