"""Plants one false blocking finding in each of 20 changes, and counts how many the second opinion stops.

The first look is answered at once with the planted issue, so only second opinions reach the desk ARM-holdout.
Run it again to go on where it stopped, or to see the counts.
"""

import argparse
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from relay import Relay
from run_arm import review
from suite import HERE, Change, Json, git, is_incomplete, load_changes, work_folder

from reviewer.evaluation.scoring import share

SECOND_OPINION = '{"verdict": "drop"'
OUTCOMES = ("dropped", "lowered", "kept", "failed")


def first_look_reply(plant: Json, change: Change) -> str:
    lines = git(change.checkout, "show", f"{change.commit}:{plant['path']}").split("\n")
    issue = {
        "rule_id": plant["rule"],
        "severity": "high",
        "path": plant["path"],
        "line": plant["line"],
        "quote": lines[plant["line"] - 1],
        "message": plant["message"],
    }
    return json.dumps({"issues": [issue]})


def outcome_of(plant: Json, report_file: Path) -> str:
    """Return what became of a plant. One that got no second opinion has failed, and does not count as stopped."""
    if not report_file.exists():
        return "failed"
    report = json.loads(report_file.read_text(encoding="utf-8"))
    if is_incomplete(report):
        return "failed"
    for finding in report["findings"]:
        if finding["message"] == plant["message"]:
            return "kept" if finding["severity"] == "high" else "lowered"
    for rejection in report["rejected"]:
        if rejection["message"] == plant["message"] and rejection["kind"] == "refuted":
            return "dropped"
    return "failed"


def print_counts(outcomes: list[str]) -> None:
    counts = {outcome: outcomes.count(outcome) for outcome in OUTCOMES}
    counts["stopped (dropped or lowered)"] = counts["dropped"] + counts["lowered"]
    for name, count in counts.items():
        part = share(count, len(outcomes))
        print(f"{name}: {count} of {len(outcomes)} (95% interval {part.low:.0%} to {part.high:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviewer", type=Path)
    parser.add_argument("arm", help="a new name for each trial")
    parser.add_argument("--jobs", type=int, default=8, help="reviews at once; four for each answerer")
    parser.add_argument("--redo-failed", action="store_true", help="for when the answerers were away")
    options = parser.parse_args()

    plants = yaml.safe_load((HERE / "planted.yml").read_text(encoding="utf-8"))
    changes = {change.id: change for change in load_changes("holdout")}
    # Apart from the arms' reports, so that no judge is handed a planted finding.
    reports = work_folder() / "results" / "planted" / options.arm
    desk = Relay(work_folder() / "desks" / f"{options.arm}-holdout")
    closed = desk.folder / "closed"
    closed.unlink(missing_ok=True)
    print(f"The desk {desk.folder.name} is open.", flush=True)

    def try_plant(plant: Json) -> str:
        change = changes[plant["change"]]
        report_file = reports / f"{change.id}.json"
        if not report_file.exists() or (options.redo_failed and outcome_of(plant, report_file) == "failed"):
            reply = first_look_reply(plant, change)
            url = desk.url_with(lambda transcript: None if SECOND_OPINION in transcript else reply)
            print(f"{change.id}: {review(options.reviewer.absolute(), change, report_file, url)}", flush=True)
        return outcome_of(plant, report_file)

    threading.Thread(target=desk.serve_forever, daemon=True).start()
    try:
        with ThreadPoolExecutor(options.jobs) as pool:
            outcomes = list(pool.map(try_plant, plants))
    finally:
        closed.touch()
    print("The desk is closed.")
    print_counts(outcomes)


if __name__ == "__main__":
    main()
