"""The JSON report, which docs/reports.md describes.

Every key is written out here, so that renaming a field of a live value cannot change the format.
"""

from reviewer.domain import FileResult, Finding, Gate, Rejection, Review, Run, Usage, blocks
from reviewer.report.escape import inert_json

SCHEMA_VERSION = 1  # Keys may be added within a version, but never renamed or removed.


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
        "findings": [_finding(found, review.fail_on) for found in review.findings],
        "rejected": [_rejection(rejected) for rejected in review.rejected],
        "files": [_file(file) for file in review.files],
        "notices": list(review.notices),
        "usage": usage_document(review.usage),
    }


def usage_document(usage: Usage) -> dict[str, object]:
    return {
        "requests": usage.requests,
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "cost_usd": usage.cost_usd,
        "cache_hits": usage.cache_hits,
        "cached_prompt_tokens": usage.cached_prompt_tokens,
    }


def _finding(found: Finding, fail_on: Gate) -> dict[str, object]:
    return {
        "rule_id": found.rule_id,
        "severity": found.severity,
        "path": found.path,
        "line": found.line,
        "end_line": found.end_line,
        "side": found.side,
        "message": found.message,
        "quote": found.quote,
        "suggestion": found.suggestion,
        "source": found.source,
        "fingerprint": found.fingerprint,
        "blocking": found.blocking,
        "blocks": blocks(found, fail_on),
        "lowered_from": found.lowered_from,
        "related": [{"path": place.path, "line": place.line} for place in found.related],
        "second_opinion": found.second_opinion,
    }


def _rejection(rejected: Rejection) -> dict[str, object]:
    return {
        "rule_id": rejected.rule_id,
        "path": rejected.path,
        "message": rejected.message,
        "reason": rejected.reason,
        "kind": rejected.kind,
        "severity": rejected.severity,
        "line": rejected.line,
    }


def _file(file: FileResult) -> dict[str, object]:
    return {"path": file.path, "status": file.status, "reason": file.reason}
