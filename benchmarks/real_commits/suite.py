"""What the scripts share: the list of commits, the work folder and the arms' reports."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

HERE = Path(__file__).resolve().parent
HALVES = ("tune", "holdout")
Json = dict[str, Any]


def work_folder() -> Path:
    if not os.environ.get("BENCH_DIR"):
        sys.exit("Set BENCH_DIR to a folder outside this repository. It holds the checkouts and the results.")
    return Path(os.environ["BENCH_DIR"]).resolve()


@dataclass(frozen=True)
class Change:
    project: str
    commit: str
    base: str
    kind: str  # "blamed" or "random"
    fix: str | None = None
    fault: str | None = None

    @property
    def id(self) -> str:
        return f"{self.project.split('/')[1]}-{self.commit[:8]}"

    @property
    def checkout(self) -> Path:
        return work_folder() / "repos" / self.id

    def report_file(self, arm: str) -> Path:
        return work_folder() / "results" / "arms" / arm / f"{self.id}.json"

    def introduce(self) -> str:
        """Return what a reviewer or a judge needs to open the change, without its labels."""
        return f"CHANGE {self.id}\ncheckout: {self.checkout}\nbase: {self.base}\nhead: {self.commit}"


def load_changes(half: str) -> list[Change]:
    """Return a half's changes, ordered by commit id so that the order does not show their kind."""
    listed = yaml.safe_load((HERE / "commits.yml").read_text(encoding="utf-8"))
    return sorted((Change(**entry) for entry in listed[half]), key=lambda change: change.commit)


def load_reports(change: Change) -> dict[str, Json]:
    """Return each arm's report on a change, by the arm's name."""
    files = sorted(work_folder().glob(f"results/arms/*/{change.id}.json"))
    return {file.parent.name: json.loads(file.read_text(encoding="utf-8")) for file in files}


def is_incomplete(report: Json) -> bool:
    """Say whether some of the change went unreviewed, which a blocked review's verdict does not show."""
    return report["verdict"] == "incomplete" or any(file["status"] == "failed" for file in report.get("files", []))


def write_whole(file: Path, text: str) -> None:
    """Write a file so that another process sees all of it or none."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}.draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


def git(repository: Path, *arguments: str) -> str:
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", errors="replace").stdout
