"""Prints a half's scores as counts with 95% Wilson intervals. It shows nothing of the changes themselves."""

import argparse
from collections import defaultdict

from freeze import load_labels
from pool import BLAMED, finding_id, load_pool, needs_judging
from suite import HALVES, Change, is_incomplete, load_changes, load_reports

from reviewer.evaluation.scoring import share

POOLED = "Pooled faults found"
PROJECT_BLAMED = "Project-blamed faults found"
WORTH_FIXING = "High and medium findings worth fixing"
FROZEN = {True: "Blocked, of those that deserve it", False: "Blocked, of the others"}
CONFIRMED = {True: "With later faults: blocked, of deserving", False: "With later faults: blocked, of the others"}
INCOMPLETE = "Incomplete"
ROWS = [POOLED, PROJECT_BLAMED, WORTH_FIXING, *FROZEN.values(), *CONFIRMED.values(), INCOMPLETE]
USAGE_ROWS = {"requests": "Requests", "prompt_tokens": "Prompt tokens"}


def outcomes(changes: list[Change], arm: str, arms: list[str], labels: dict[str, bool] | None) -> dict[str, list[bool]]:
    """Return for each row one truth value for each thing that it counts. The pool is what any of `arms` found."""
    rows = defaultdict(list)
    for change in changes:
        reports, pool = load_reports(change), load_pool(change)
        report = reports[arm]
        pooled = set()
        for other in arms:
            pooled |= pool.found_in(reports[other])
        found = pool.found_in(report)
        rows[POOLED] += [fault in found for fault in pooled]
        if change.fault:
            rows[PROJECT_BLAMED].append(BLAMED in found)
        for finding in report["findings"]:
            if finding["severity"] != "low":
                rows[WORTH_FIXING].append(bool(pool.findings[finding_id(finding)]))
        blocked = report["verdict"] == "blocked"
        if labels is not None:
            rows[FROZEN[labels[change.id]]].append(blocked)
        rows[CONFIRMED[pool.holds_merge(set(pool.faults))]].append(blocked)
        rows[INCOMPLETE].append(is_incomplete(report))
    return rows


def format_share(values: list[bool]) -> str:
    if not values:
        return "-"
    part = share(sum(values), len(values))
    return f"{sum(values)}/{len(values)} ({part.low:.0%} to {part.high:.0%})"


def format_usage(changes: list[Change], arm: str, key: str) -> str:
    reports = [load_reports(change)[arm] for change in changes]
    counts = [report["usage"][key] for report in reports if "usage" in report]
    return f"{sum(counts):,}" if counts else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("arms", nargs="+", help="the arms to compare, whose findings make the pool")
    options = parser.parse_args()
    arms, labels, listed = options.arms, load_labels(options.half), load_changes(options.half)
    changes = [change for change in listed if set(arms) <= set(load_reports(change)) and not needs_judging(change)]

    for arm in arms:
        print(f"{arm} has reviewed {sum(change.report_file(arm).exists() for change in listed)} of {len(listed)}.")
    print(f"Scored: the {len(changes)} changes that all of these reviewed and that are fully judged.")
    if labels is None:
        print("The labels are not frozen yet.")
    columns = [outcomes(changes, arm, arms, labels) for arm in arms]
    print(f"\n| {options.half} | {' | '.join(arms)} |\n|---|{'---|' * len(arms)}")
    for row in ROWS:
        print(f"| {row} | {' | '.join(format_share(column[row]) for column in columns)} |")
    for key, row in USAGE_ROWS.items():
        print(f"| {row} | {' | '.join(format_usage(changes, arm, key) for arm in arms)} |")


if __name__ == "__main__":
    main()
