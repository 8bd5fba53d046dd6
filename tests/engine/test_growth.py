"""Counts the lines of Python that run, which unlike time is the same on every machine."""

import sys

import pytest

from reviewer.engine import pipeline
from reviewer.git.changes import memory_change
from reviewer.report import FORMATS, render

TRY = "    try:\n        run()\n    except:\n        pass\n"
CHANGES = {
    "functions": lambda count: ({}, {"a.py": "".join(f"def f{n}():\n{TRY}" for n in range(count))}),
    "one function": lambda count: ({}, {"a.py": "def f():\n" + TRY * count}),
    "silenced": lambda count: (
        {},
        {"a.py": "def f():\n" + TRY.replace("except:", "except:  # reviewer: ignore[bare-except] x") * count},
    ),
    "moved and copied": lambda count: ({"a.py": "def f():\n" + TRY * count}, {"b.py": "def f():\n" + TRY * count * 2}),
}


def steps(case, count):
    job, taken = pipeline.prepare(memory_change(*CHANGES[case](count)), {"no_model": True}), 0

    def trace(frame, *_):
        nonlocal taken
        taken += 1
        return trace if frame.f_globals.get("__name__", "").startswith("reviewer") else None

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        run = pipeline.run(job)
        for name in FORMATS:
            render(run, name)
    finally:
        sys.settrace(earlier)
    assert len(run.review.findings) + len(run.review.rejected) == count
    return taken


@pytest.mark.parametrize("case", CHANGES)
def test_work_grows_in_step_with_the_findings(case):
    steps(case, 1)  # Imports and templates load once.
    few, more, most = (steps(case, count) for count in (20, 40, 80))
    assert most - more < 2.15 * (more - few)
