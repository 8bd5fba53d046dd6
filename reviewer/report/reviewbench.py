"""The findings file of ReviewBench, whose harness names the pull request in RB_* variables."""

import os

from reviewer.domain import Run
from reviewer.report.alerts import at_head
from reviewer.report.escape import inert_json


def render(run: Run) -> str:
    review = run.review
    agent = os.getenv("RB_AGENT") or "diff-reviewer"
    repository, number = os.getenv("RB_NWO"), os.getenv("RB_PR_NUMBER", "")
    pull_request = {
        "repo": f"https://github.com/{repository}" if repository else None,
        "pr_number": int(number) if number.isdecimal() else None,
        "base": os.getenv("RB_BASE") or review.base,  # The harness gives the base's tip; ours is the merge base.
        "head": review.head or os.getenv("RB_HEAD"),
    }
    findings = [
        {
            "file": found.path,
            "start_line": found.line,
            "end_line": found.end_line,
            "message": found.message,
            "producer": agent,
        }
        for found in at_head(run)
    ]
    return inert_json({"pr": pull_request, "agent": agent, "findings": findings}, indent=2)
