"""Measure the reviewer's own time, memory and requests, and print each figure beside its target.

Usage: python benchmarks/speed.py [--runs N] [--click CLONE] [--checkouts FOLDER]

It makes its own repositories, and the model is a scripted endpoint on loopback that finds no issue.
Times are medians of processor time, but for the slow model's, which is by the clock.
Exits with 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import (
    REVIEWER,
    START_SDK,
    Endpoint,
    Json,
    Run,
    git,
    in_turns,
    no_issues,
    print_table,
    reviewer_variables,
    succeeded,
)
from sample_project import commit, create, edits, module

CLICK_COMMIT = "831c8f09"


class Figure(NamedTuple):
    name: str
    value: float
    most: float
    unit: str
    source: str = ""

    @property
    def row(self) -> tuple[str, ...]:
        met = "yes" if self.value <= self.most else "NO"
        return self.name, f"{self.value:.3g}{self.unit}", f"{self.most:g}{self.unit}", met, self.source


def ratio(name: str, seconds: float, against: float, most: float) -> Figure:
    return Figure(name, seconds / against, most, "x", f"{seconds:.2f} s / {against:.2f} s")


class Bench:
    def __init__(self, scratch: Path, runs: int) -> None:
        self.scratch, self.runs, self.endpoint = scratch, runs, Endpoint()

    def run(self, *command: object, folder: Path | None = None, **variables: str) -> Run:
        variables |= reviewer_variables(self.endpoint.url)
        return succeeded(self.endpoint.run(command, folder or self.scratch, self.scratch / "home", variables))

    def review(
        self, folder: Path, head: str, *flags: str, base: str = "main", cache: str = "", **variables: str
    ) -> Run:
        """Without the name of a `cache` to share, the run starts with an empty one."""
        variables["REVIEWER_CACHE_DIR"] = str(self.scratch / cache) if cache else tempfile.mkdtemp(dir=self.scratch)
        return self.run(REVIEWER, "review", "--base", base, "--head", head, *flags, folder=folder, **variables)


def start_up(bench: Bench, name: str, folder: Path, base: str, head: str) -> Iterator[Figure]:
    review = partial(bench.review, folder, head, base=base)
    import_sdk = partial(bench.run, *START_SDK)
    review(cache=name), import_sdk()  # Fills the cache, and has Python compile what both import.
    sdk, cold, cached, patterns, usage = in_turns(
        bench.runs,
        import_sdk,
        review,
        partial(review, cache=name),
        partial(review, "--no-model"),
        partial(bench.run, REVIEWER, "--help"),
    )
    if cached.prompts or not cold.prompts:
        sys.exit(f"{name}: the cold review made {len(cold.prompts)} requests and the cached one {len(cached.prompts)}.")
    yield Figure(f"{name}: own time", cold.processor_seconds, 2, " s")
    yield Figure(f"{name}: memory", cold.megabytes, 150, " MB")
    yield ratio(f"{name}: cold, to the SDK's start", cold.processor_seconds, sdk.processor_seconds, 2)
    yield ratio(f"{name}: cached, to the SDK's start", cached.processor_seconds, sdk.processor_seconds, 0.9)
    yield ratio(f"{name}: --no-model, to the SDK's start", patterns.processor_seconds, sdk.processor_seconds, 0.9)
    yield ratio(f"{name}: --help, to the SDK's start", usage.processor_seconds, sdk.processor_seconds, 0.3)


def protocols(bench: Bench, folder: Path) -> Iterator[Figure]:
    """`start_up` measures Chat Completions. Messages goes through Anthropic's SDK, and has the same unit."""
    for protocol in ("responses", "messages"):
        review = partial(bench.review, folder, "seven", REVIEWER_PROTOCOL=protocol)
        review(cache=protocol)
        jobs = partial(bench.run, *START_SDK), review, partial(review, cache=protocol)
        sdk, cold, cached = (run.processor_seconds for run in in_turns(bench.runs, *jobs))
        yield ratio(f"7 files, {protocol}: cold, to the SDK's start", cold, sdk, 2)
        yield ratio(f"7 files, {protocol}: cached, to the SDK's start", cached, sdk, 0.9)


def reading_first(paths: list[str], request: Json) -> Json:
    """Reads each file and searches for its name, and then finds no issue."""
    if any(message["role"] == "tool" for message in request["messages"]):
        return no_issues(request)
    calls = [("read_file", {"path": path}) for path in paths] + [
        ("search", {"query": Path(path).name}) for path in paths
    ]
    functions = ({"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls)
    return {"tool_calls": [{"index": n, "id": f"call{n}", "function": one} for n, one in enumerate(functions)]}


def real_change(bench: Bench, folder: Path, paths: list[str]) -> list[float]:
    """Returns the ratios of a cold review, a cached one, one cached after tool calls, and `--no-model`."""
    review = partial(bench.review, folder, "HEAD", base="HEAD^", REVIEWER_TOOLS="native", REVIEWER_WINDOW="128000")
    cached, after_tools = (partial(review, cache=f"{folder.name} {kind}") for kind in ("plain", "tools"))
    cached()
    bench.endpoint.answer = partial(reading_first, paths[:3])
    after_tools()
    bench.endpoint.answer = no_issues
    jobs = partial(bench.run, *START_SDK), review, cached, after_tools, partial(review, "--no-model")
    sdk, *runs = in_turns(bench.runs, *jobs)
    if any(run.prompts for run in runs[1:]):
        sys.exit(f"{folder.name}: a cached review made a request.")
    return [run.processor_seconds / sdk.processor_seconds for run in runs]


def real_changes(bench: Bench, checkouts: Path) -> Iterator[Figure]:
    """Takes the checkouts whose last commit changes five to nine files."""
    changed = {one: git(one, "diff", "--name-only", "HEAD^", "HEAD").splitlines() for one in checkouts.iterdir()}
    rows = [real_change(bench, folder, paths) for folder, paths in sorted(changed.items()) if 5 <= len(paths) <= 9]
    targets = {"cold": 2, "cached": 0.9, "cached after tools": 0.9, "--no-model": 0.9}
    for (name, most), ratios in zip(targets.items(), zip(*rows, strict=True), strict=True):
        over = f"{sum(one > most for one in ratios)} of {len(ratios)} are over"
        yield Figure(f"Real changes: {name}, median", median(ratios), most, "x")
        yield Figure(f"Real changes: {name}, worst", max(ratios), most, "x", over)


def larger_change(bench: Bench, folder: Path) -> Iterator[Figure]:
    """Start-up is the time of a change to one small file."""
    for name, numbers in {"one": [1], "hundred": range(100), "thousand": range(1000)}.items():
        commit(folder, name, "main", edits(numbers))
    jobs = (partial(bench.review, folder, name) for name in ("one", "hundred", "thousand"))
    one, hundred, thousand = in_turns(min(bench.runs, 3), *jobs)
    more, fewer = (run.processor_seconds - one.processor_seconds for run in (thousand, hundred))
    yield ratio("1,000 files to 100, less start-up", more, fewer, 13)
    yield Figure("1,000 files: memory", thousand.megabytes, 400, " MB")

    def processes(head: str) -> int:
        log = bench.scratch / f"{head}.log"
        bench.review(folder, head, GIT_TRACE=str(log))
        return log.read_text().count("trace: built-in: git")

    few, many = processes("seven"), processes("thousand")
    yield Figure("Git processes, 1,000 files to 7", many / few, 1, "x", f"{many} / {few}")


def larger_repository(bench: Bench, folder: Path) -> Iterator[Figure]:
    tenfold = create(bench.scratch / "tenfold", 10_000)
    commit(tenfold, "seven", "main", edits(range(7)))
    small, large = in_turns(bench.runs, partial(bench.review, folder, "seven"), partial(bench.review, tenfold, "seven"))
    yield ratio("Repository of 10,000 files to 1,000", large.processor_seconds, small.processor_seconds, 2)


def slow_model(bench: Bench) -> Iterator[Figure]:
    """The change is too large for one conversation, so its parts are asked about side by side."""
    folder = create(bench.scratch / "parts", 2)
    commit(folder, "parts", "main", {f"team{number}/orders.py": module(number + 1) for number in range(60)})
    bench.endpoint.delay = 1
    run = bench.review(folder, "parts")
    bench.endpoint.delay = 0
    source = f"{run.seconds:.2f} s for {len(run.prompts)} requests"
    yield Figure("Requests of one second: time for each", run.seconds / len(run.prompts), 0.3, " s", source)


def rebase(bench: Bench, folder: Path) -> Iterator[Figure]:
    """The new base edits files that the model is not shown."""
    before = bench.review(folder, "seven", cache="rebase")
    commit(folder, "moved", "main", edits(range(500, 507)))
    git(folder, "checkout", "-q", "-f", "-b", "rebased", "seven")
    git(folder, "rebase", "-q", "moved")
    after = bench.review(folder, "rebased", base="moved", cache="rebase")
    yield Figure("Requests after a rebase", len(after.prompts), 0, "", f"{len(before.prompts)} before it")


def measure(bench: Bench, click: Path | None, checkouts: Path | None) -> Iterator[Figure]:
    folder = create(bench.scratch / "shop", 1000)
    commit(folder, "seven", "main", edits(range(7)))
    yield from start_up(bench, "7 files", folder, "main", "seven")
    yield from protocols(bench, folder)
    if click:
        yield from start_up(bench, f"click {CLICK_COMMIT}", click, f"{CLICK_COMMIT}^", CLICK_COMMIT)
    if checkouts:
        yield from real_changes(bench, checkouts)
    yield from larger_change(bench, folder)
    yield from larger_repository(bench, folder)
    yield from slow_model(bench)
    yield from rebase(bench, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=9, help="runs behind each median; at most 3 for large changes")
    parser.add_argument("--click", type=Path, help="a clone of pallets/click, to time a real 7-file change too")
    parser.add_argument("--checkouts", type=Path, help="what real_commits/prepare.py makes, to time more real changes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = list(measure(Bench(Path(scratch), options.runs), options.click, options.checkouts))
    print_table(("Figure", "Measured", "At most", "Met", "From"), (figure.row for figure in figures))
    sys.exit(any(figure.value > figure.most for figure in figures))


if __name__ == "__main__":
    main()
