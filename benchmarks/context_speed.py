"""Time the context of ten-file changes to a Python repository, beside the time to parse all of it.

Usage: python benchmarks/context_speed.py REPO [--changes N]

Each change is made in a scratch clone, to ten of the hundred longest library files. In each file one
function gains a parameter, so that both its helpers and its callers have to be found.
"""

import argparse
import ast
import gc
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from reviewer.context.paths import is_aside
from reviewer.context.units import build_units
from reviewer.domain.python_syntax import parse_python
from reviewer.git.selection import open_change

FILES = 10


class Counting:
    """A snapshot that notes which files are read."""

    def __init__(self, snapshot):
        self.paths, self.search = snapshot.paths, snapshot.search
        self._snapshot = snapshot
        self.files_read = set()

    def read(self, path):
        self.files_read.add(path)
        return self._snapshot.read(path)


def git(repo: Path | str, *args: str) -> str:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    return subprocess.check_output(["git", "-C", str(repo), *identity, *args], text=True)


def add_parameter(file: Path, chance: random.Random) -> bool:
    lines = file.read_bytes().split(b"\n")
    tree = parse_python(file.read_text(encoding="utf-8", errors="replace"))
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)] if tree else []
    places = [
        node.lineno - 1
        for node in functions
        if node.args.args and not node.args.kwarg and lines[node.lineno - 1].endswith(b":")
    ]
    if places:
        place = chance.choice(places)
        before, _, after = lines[place].rpartition(b")")
        lines[place] = before + b", strict=False)" + after
        file.write_bytes(b"\n".join(lines))
    return bool(places)


def time_change(repo: Path, candidates: Collection[str], seed: int) -> tuple[float, int]:
    """The seconds that its context takes, and how many files besides the changed ones are read."""
    chance, edited = random.Random(seed), 0
    for path in chance.sample(sorted(candidates), len(candidates)):
        edited += edited < FILES and add_parameter(repo / path, chance)
    git(repo, "commit", "-qam", "Add parameters")
    gc.collect()  # A real run does not inherit the trees of the change before.
    with open_change(repo, base="HEAD^") as change:
        snapshot, started = Counting(change.new), time.perf_counter()
        build_units(change.files, snapshot, "full")
        seconds = time.perf_counter() - started
    git(repo, "reset", "-q", "--hard", "HEAD^")
    return seconds, len(snapshot.files_read)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repo")
    parser.add_argument("--changes", type=int, default=10)
    args = parser.parse_args()
    gc.set_threshold(200_000, 2, 2)  # As the command does.
    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch)
        git(".", "clone", "-q", "--shared", args.repo, scratch)
        paths = git(repo, "ls-files", "-z", "*.py").split("\0")[:-1]
        library = sorted((path for path in paths if not is_aside(path)), key=lambda path: (repo / path).stat().st_size)
        seconds, files_read = zip(
            *(time_change(repo, library[-100:], seed) for seed in range(args.changes)), strict=True
        )
        started = time.perf_counter()
        for path in paths:
            parse_python((repo / path).read_text(encoding="utf-8", errors="replace"))
        parsing_all = time.perf_counter() - started
    figures = {
        "python_files": len(paths),
        "median_files_read": statistics.median(files_read),
        "median_seconds": round(statistics.median(seconds), 2),
        "worst_seconds": round(max(seconds), 2),
        "seconds_to_parse_all": round(parsing_all, 2),
        "median_to_parsing_all": round(statistics.median(seconds) / parsing_all, 2),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
