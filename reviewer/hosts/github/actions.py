"""Talks to the Actions runner: step outputs, the job summary and annotations."""

import os
from collections.abc import Mapping
from pathlib import Path

from reviewer.gate.ci import Annotation, CiReport
from reviewer.report.escape import inert

_LONGEST_ANNOTATION = 4000


def write_report(report: CiReport) -> list[str]:
    """Writes the outputs and the job summary, and returns the log lines that make the annotations."""
    set_outputs(report.outputs)
    if report.job_summary:
        _append("GITHUB_STEP_SUMMARY", report.job_summary + "\n")
    return [_annotation_line(annotation) for annotation in report.annotations]


def set_outputs(outputs: Mapping[str, object]) -> None:
    for name, value in outputs.items():
        _append("GITHUB_OUTPUT", f"{name}={value}\n")


def run_url() -> str | None:
    server, repository, run = (os.getenv(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    if server and repository and run:
        return f"{server}/{repository}/actions/runs/{run}"
    return None


def _annotation_line(annotation: Annotation) -> str:
    properties: dict[str, object] = {}
    if annotation.path:
        properties["file"] = annotation.path
    if annotation.lines:
        properties["line"], properties["endLine"] = annotation.lines
    properties["title"] = annotation.title
    listed = ",".join(f"{name}={_encode_property(str(value))}" for name, value in properties.items())
    return f"::{annotation.level} {listed}::{_encode(annotation.text[:_LONGEST_ANNOTATION].strip())}"


def _encode(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")


def _encode_property(text: str) -> str:
    return _encode(text).replace(":", "%3A").replace(",", "%2C")


def _append(variable: str, text: str) -> None:
    if path := os.getenv(variable):
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)
