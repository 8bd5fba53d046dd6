"""What the judges have decided about one change: its distinct faults, and which of them each finding names."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel
from suite import Change, Json, load_reports, work_folder, write_whole

BLAMED = "F0"  # The fault that the project itself blamed on the change.


class Fault(BaseModel, extra="forbid"):
    description: str = ""
    hold: bool  # Whether a senior engineer would hold the merge for it.


class Pool(BaseModel, extra="forbid"):
    faults: dict[str, Fault] = {}
    findings: dict[str, list[str]] = {}  # A finding that names no fault is not worth fixing.

    def found_in(self, report: Json) -> set[str]:
        found = set()
        for finding in report["findings"]:
            found.update(self.findings.get(finding_id(finding), []))
        return found

    def holds_merge(self, faults: set[str]) -> bool:
        return any(fault.hold for name, fault in self.faults.items() if name in faults)


def finding_id(finding: Json) -> str:
    """Return an id that tells nothing of the finding's arm or severity. Sorting by it shuffles the arms."""
    return hashlib.sha256(json.dumps([finding["path"], finding["line"], finding["message"]]).encode()).hexdigest()[:6]


def pool_file(change: Change) -> Path:
    return work_folder() / "results" / "pools" / f"{change.id}.json"


def load_pool(change: Change) -> Pool:
    if not pool_file(change).exists():
        return Pool()
    return Pool.model_validate_json(pool_file(change).read_bytes())


def save_pool(change: Change, pool: Pool) -> None:
    write_whole(pool_file(change), pool.model_dump_json(indent=2))


def unjudged_findings(change: Change, pool: Pool) -> dict[str, Json]:
    unjudged = {}
    for report in load_reports(change).values():
        for finding in report["findings"]:
            if finding_id(finding) not in pool.findings:
                unjudged[finding_id(finding)] = finding
    return dict(sorted(unjudged.items()))


def needs_judging(change: Change) -> bool:
    pool = load_pool(change)
    if change.fault and BLAMED not in pool.faults:
        return True
    return bool(unjudged_findings(change, pool))
