"""GitLab's Code Quality report."""

from reviewer.domain import Review
from reviewer.report.alerts import alerts
from reviewer.report.escape import inert, inert_json

_SEVERITIES = {"high": "critical", "medium": "major", "low": "minor"}


def render(review: Review) -> str:
    items = [
        {
            "description": inert(found.message),
            "check_name": found.rule_id,
            "fingerprint": found.fingerprint,
            "severity": _SEVERITIES[found.severity],
            "location": {"path": found.path, "lines": {"begin": found.line, "end": found.end_line}},
        }
        for found in alerts(review)
    ]
    return inert_json(items, indent=2)
