"""Talks to the Actions runner: step outputs, the job summary and annotations."""

import os
from collections.abc import Iterator
from pathlib import Path

from reviewer.domain import Review, blocks
from reviewer.report.escape import inert
from reviewer.report.summary import by_reason, worst_first

_MOST_ANNOTATIONS = 50  # The runner keeps no more.


def set_outputs(**values: object) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))


def add_job_summary(text: str) -> None:
    _append("GITHUB_STEP_SUMMARY", text + "\n")


def run_url() -> str | None:
    parts = [os.getenv(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID")]
    return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else None


def annotations(review: Review, advice: str) -> Iterator[str]:
    """Log lines that stand in for comments which could not be posted."""
    for group in by_reason(review, "failed")[:5]:
        yield _annotation("warning", f"{group.text} ({', '.join(group.shown)}) {advice}", title="Not reviewed")
    for found in worst_first(review)[:_MOST_ANNOTATIONS]:
        lines = {"line": found.line, "endLine": found.end_line} if found.side == "new" else {}
        level = "error" if blocks(found, review.fail_on) else "warning"
        yield _annotation(level, found.message, file=found.path, **lines, title=f"{found.rule_id} ({found.severity})")


def _annotation(level: str, text: str, **properties: object) -> str:
    encoded = (
        f"{name}={_encoded(str(value)).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{level} {','.join(encoded)}::{_encoded(text[:4000].strip())}"


def _encoded(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")


def _append(variable: str, text: str) -> None:
    if path := os.getenv(variable):
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)
