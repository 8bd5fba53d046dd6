"""Writes labels/HALF.yml: which changes deserve a block, by the blamed faults and those that the given arms found."""

import argparse
import sys

import yaml
from pool import BLAMED, load_pool, needs_judging
from suite import HALVES, HERE, load_changes, load_reports, write_whole

LABELS = HERE / "labels"


def load_labels(half: str) -> dict[str, bool] | None:
    file = LABELS / f"{half}.yml"
    if not file.exists():
        return None
    return yaml.safe_load(file.read_text(encoding="utf-8"))["deserves_block"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("arms", nargs="+", help="the baseline arms")
    options = parser.parse_args()
    if load_labels(options.half) is not None:
        sys.exit(f"The labels of {options.half} are already frozen.")
    labels = {}
    for change in load_changes(options.half):
        reports, pool = load_reports(change), load_pool(change)
        if not set(options.arms) <= set(reports) or needs_judging(change):
            sys.exit(f"Nothing was frozen: {change.id} still lacks an arm's review, or its judging.")
        faults = {BLAMED}
        for arm in options.arms:
            faults |= pool.found_in(reports[arm])
        labels[change.id] = pool.holds_merge(faults)
    document = yaml.safe_dump({"arms": options.arms, "deserves_block": labels})
    write_whole(LABELS / f"{options.half}.yml", f"# Model-labelled, and frozen by freeze.py.\n{document}")
    print(f"{sum(labels.values())} of {len(labels)} changes deserve a block.")


if __name__ == "__main__":
    main()
