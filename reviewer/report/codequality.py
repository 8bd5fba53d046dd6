"""GitLab's Code Quality report."""

from reviewer.domain import Run
from reviewer.report.alerts import alerts
from reviewer.report.escape import inert, inert_json

_SEVERITIES = {"high": "critical", "medium": "major", "low": "minor"}


def render(run: Run) -> str:
    items = [
        {
            "description": inert(found.message),
            "check_name": found.rule_id,
            "fingerprint": found.fingerprint,
            "severity": _SEVERITIES[found.severity],
            "location": {"path": found.path, "lines": {"begin": found.line, "end": found.end_line}},
        }
        for found in alerts(run)
    ]
    return inert_json(items, indent=2)
