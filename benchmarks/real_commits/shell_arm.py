"""Hands changes to a stand-in model that reviews them with only a shell, and takes its findings.

Usage: shell_arm.py HALF NAME                  take a change
       shell_arm.py HALF NAME - < FINDINGS     hand in its findings, and take the next

FINDINGS is a JSON list of objects with path, line, severity and message. A high finding holds the merge.
"""

import argparse
import json
import sys
from typing import Literal

from claims import Claims
from pydantic import BaseModel, TypeAdapter, ValidationError
from suite import HALVES, Change, load_changes, write_whole

ARM = "shell"


class Finding(BaseModel):
    path: str
    line: int
    severity: Literal["high", "medium", "low"]
    message: str


def save(change: Change, answer: str) -> None:
    try:
        findings = TypeAdapter(list[Finding]).validate_json(answer)
    except ValidationError as error:
        sys.exit(f"Nothing was saved. Correct this and send it again:\n{error}")
    blocked = any(finding.severity == "high" for finding in findings)
    report = {"verdict": "blocked" if blocked else "pass", "findings": [finding.model_dump() for finding in findings]}
    write_whole(change.report_file(ARM), json.dumps(report, indent=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("name")
    parser.add_argument("findings", nargs="?", choices=["-"])
    options = parser.parse_args()
    claims = Claims(ARM, options.name, load_changes(options.half))
    if options.findings:
        save(claims.in_hand(), sys.stdin.read())
    change = claims.take(lambda change: not change.report_file(ARM).exists())
    print(change.introduce() if change else "STOP: nothing more for you.")


if __name__ == "__main__":
    main()
