"""Gives a merge queue's commit the status that its pull request earned."""

from reviewer.gate.host import Status
from reviewer.gate.publisher import Publisher
from reviewer.gate.status import status_of

_VERDICTS = {"success": "pass", "failure": "blocked"}


def copy_status(publisher: Publisher, queued: str) -> Status:
    status = Status("error", "The pull request's own status could not be read.")
    try:
        status = _earned_status(publisher) or Status(
            "error", "The pull request has no verdict. Comment /reviewer review."
        )
    finally:
        publisher.set_status(queued, status)
    publisher.add_outputs(verdict=_VERDICTS.get(status.state, "incomplete"))
    return status


def _earned_status(publisher: Publisher) -> Status | None:
    head = publisher.host.pull_request().head
    statuses = [posted.status for posted in publisher.host.statuses(head) if posted.own]
    if not statuses:
        return None
    if statuses[0].state != "pending":
        return statuses[0]
    # Any label starts a new review. The last one counts, unless a later job failed before it could edit the summary.
    settled = [status.state for status in statuses if status.state != "pending"]
    state = publisher.read()
    recorded = status_of(state.record, head, state.pull.base)
    if recorded and settled and state.record.outcome.kind == "reviewed" and recorded.state == settled[0]:
        return recorded
    return None
