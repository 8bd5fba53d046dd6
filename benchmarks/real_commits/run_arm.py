"""Reviews one half with a `reviewer` executable, against the relay. Run it again to go on where it stopped."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from relay import Relay
from suite import HALVES, Change, is_incomplete, load_changes, load_reports, work_folder, write_whole

# The product gives up on a request after 1200 s. With 12 reviews, each of three answerers has 150 s for one.
REQUESTS_A_REVIEW = 2
DEFAULT_RULES = "version: 1\nextends: [default]\n"


def review(reviewer: Path, change: Change, report_file: Path, url: str) -> str:
    """Review one change, save the report and return a word on how it went that does not give the verdict away."""
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "rules.yml")
        config.write_text(DEFAULT_RULES, encoding="utf-8")
        # Of the caller's variables only PATH goes along, so that no key, proxy or setting of theirs has a say.
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "REVIEWER_BASE_URL": url,
            "REVIEWER_API_KEY": "unused",
            "REVIEWER_MODEL": "stand-in",
            "REVIEWER_WINDOW": "200000",
            "REVIEWER_TOOLS": "text",
            "REVIEWER_CONCURRENCY": str(REQUESTS_A_REVIEW),
        }
        command = [str(reviewer), "review", "--base", change.base, "--head", change.commit]
        command += ["--config", str(config), "--no-cache", "--format", "json"]
        finished = subprocess.run(command, cwd=change.checkout, env=variables, capture_output=True, encoding="utf-8")
    try:
        report = json.loads(finished.stdout)
    except ValueError:
        return f"NO REPORT, exit code {finished.returncode}: {finished.stderr[-500:]}"
    write_whole(report_file, finished.stdout)
    return "INCOMPLETE" if is_incomplete(report) else "reviewed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviewer", type=Path)
    parser.add_argument("arm")
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--jobs", type=int, default=12, help="reviews at once; four for each answerer")
    parser.add_argument("--first", type=int, help="review only the half's first N changes")
    parser.add_argument("--redo-incomplete", action="store_true", help="for when the answerers were away")
    options = parser.parse_args()

    changes = []
    for change in load_changes(options.half)[: options.first]:
        report = load_reports(change).get(options.arm)
        if report is None or (options.redo_incomplete and is_incomplete(report)):
            changes.append(change)

    relay = Relay(work_folder() / "desks" / f"{options.arm}-{options.half}")
    closed = relay.folder / "closed"
    closed.unlink(missing_ok=True)
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    print(f"The desk {relay.folder.name} is open, with {len(changes)} changes to review.", flush=True)

    def review_and_tell(change: Change) -> None:
        word = review(options.reviewer.absolute(), change, change.report_file(options.arm), relay.url)
        print(f"{change.id}: {word}", flush=True)

    try:
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(review_and_tell, changes))
    finally:
        closed.touch()
    print("The desk is closed.")


if __name__ == "__main__":
    main()
