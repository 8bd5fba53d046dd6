"""Hands a judge the findings that nobody has judged yet, without their arm or severity, and takes its answer.

Usage: judge.py HALF NAME                take a change
       judge.py HALF NAME - < ANSWER     hand in the answer, and take the next

ANSWER gives the faults that are new to the pool, and for each finding the faults that it names:
{"faults": {"F1": {"description": "...", "hold": true}}, "findings": {"3fa9c1": ["F1"], "77b0e2": []}}
"""

import argparse
import sys

from claims import Claims
from pool import BLAMED, Pool, load_pool, needs_judging, save_pool, unjudged_findings
from suite import HALVES, Change, load_changes


def describe(change: Change) -> str:
    pool = load_pool(change)
    lines = [change.introduce(), "", "FAULTS IN THE POOL"]
    if change.fault and BLAMED not in pool.faults:
        lines.append(f"{BLAMED} (the project later fixed it; say whether to hold the merge): {change.fault}")
    for name, fault in pool.faults.items():
        lines.append(f"{name} (already rated): {fault.description}")
    lines += ["", "FINDINGS TO JUDGE"]
    for name, finding in unjudged_findings(change, pool).items():
        lines.append(f"[{name}] {finding['path']}:{finding['line']}\n{finding['message']}\n")
    return "\n".join(lines)


def add_answer(change: Change, pool: Pool, answer: Pool) -> None:
    """Add a judge's answer to the pool. Raise ValueError if it does not fit. Earlier decisions stand."""
    unjudged = unjudged_findings(change, pool)
    for name, fault in answer.faults.items():
        if name in pool.faults:
            raise ValueError(f"{name} is already rated. Leave it out of `faults`, or give a new fault another name.")
        if name == BLAMED:
            if not change.fault:
                raise ValueError(f"{BLAMED} is kept for a fault that the project blamed. Begin with F1.")
            fault.description = change.fault
        if not fault.description:
            raise ValueError(f"{name} needs a description.")
        pool.faults[name] = fault
    if change.fault and BLAMED not in pool.faults:
        raise ValueError(f"Say in `faults` whether to hold the merge for {BLAMED}.")
    add_findings(pool, answer, set(unjudged))


def add_findings(pool: Pool, answer: Pool, unjudged: set[str]) -> None:
    named = {BLAMED}
    for name, faults in answer.findings.items():
        if name not in unjudged:
            raise ValueError(f"{name} is not one of the findings to judge.")
        if not set(faults) <= set(pool.faults):
            raise ValueError(f"{name} names a fault that is neither in the pool nor in `faults`.")
        pool.findings[name] = faults
        named.update(faults)
    if not set(answer.faults) <= named:
        raise ValueError("Each new fault must be named by a finding.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("name")
    parser.add_argument("answer", nargs="?", choices=["-"])
    options = parser.parse_args()
    claims = Claims("judge", options.name, load_changes(options.half))
    if options.answer:
        judged = claims.in_hand()
        pool = load_pool(judged)
        try:
            add_answer(judged, pool, Pool.model_validate_json(sys.stdin.read()))
        except ValueError as error:
            sys.exit(f"Nothing was saved. Correct this and send it again:\n{error}")
        save_pool(judged, pool)
    change = claims.take(needs_judging)
    print(describe(change) if change else "STOP: nothing more for you.")


if __name__ == "__main__":
    main()
