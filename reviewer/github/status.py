"""The verdict that follows from a pull request's record."""

from reviewer.github.event import Status
from reviewer.github.memory import Record
from reviewer.report.summary import count


def status_of(record: Record, head: str, base: str) -> Status | None:
    """None where the record says nothing about that commit."""
    outcome = record.outcome
    if override := record.override(head, base):
        return overridden(override.by, override.reason)
    if outcome.head != head:
        return None
    if outcome.base != base:
        return Status("error", "The base branch changed after the review. Comment /reviewer review.")
    if outcome.kind != "reviewed":
        return {
            "draft": Status("pending", "A draft is reviewed when it is marked as ready."),
            "skipped": Status("success", f"Review skipped: {outcome.why}"),
            "error": Status("error", f"No review: {outcome.why}"),
        }[outcome.kind]
    if record.blockers:
        return Status("failure", f"Blocked by {count(record.blockers, 'finding')}.")
    if outcome.unreviewed:
        state = "error" if outcome.on_incomplete == "fail" else "success"
        cure = " A maintainer can comment /reviewer review." if outcome.wants_maintainer else ""
        return Status(state, f"Incomplete: {count(outcome.unreviewed, 'file')} not reviewed.{cure}")
    return Status("success", f"Passed with {count(record.findings, 'finding')}.")


def overridden(by: str, reason: str) -> Status:
    return Status("success", f"Overridden by {by}: {reason}")


def action_outputs(record: Record, head: str, base: str) -> dict[str, object]:
    outcome = record.outcome
    verdict = "pass" if record.override(head, base) else record.verdict if outcome.base == base else "incomplete"
    if outcome.kind != "reviewed" or outcome.head != head:
        return {"verdict": verdict, "findings": 0, "blocking": 0}
    return {"verdict": verdict, "findings": record.findings, "blocking": record.blockers}
