"""The report for programs. Fields may be added under one schema version, but none removed or changed."""

from dataclasses import asdict

from reviewer.domain import Review, Run
from reviewer.report.escape import inert_json

SCHEMA_VERSION = 1


def render(run: Run) -> str:
    return inert_json(document(run.review), indent=2)


def document(review: Review) -> dict[str, object]:
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": review.verdict,
        "base": review.base,
        "head": review.head,
        "model": review.model,
        "fail_on": review.fail_on,
        "findings": [asdict(found) for found in review.findings],
        "rejected": [asdict(rejected) for rejected in review.rejected],
        "files": [asdict(file) for file in review.files],
        "notices": list(review.notices),
        "usage": asdict(review.usage),
    }
