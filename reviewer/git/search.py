"""Searches with git grep."""

import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reviewer.domain import Match, encodable
from reviewer.domain.change import SearchMode
from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_SEARCH_SECONDS
from reviewer.git.process import Process, start_git
from reviewer.git.repository import Repository, UnreadableObjectError
from reviewer.git.text import decode, decode_names

_MODES = {"text": ("-F",), "word": ("-E", "-w"), "regex": ("-P",)}
_SPECIAL = re.compile(r"[.[\\()*+?{|^$]")  # To POSIX, which leaves other escapes undefined.
_UNREAD = re.compile(r"unable to read ([0-9a-f]{40,64})")  # Git says so, and exits as if it had searched the file.
# --text, since a `-diff` attribute makes git take source code for binary.
_GREP = ("grep", "-z", "-n", "--text", "--no-color", "--no-column", "--no-textconv", "--no-recurse-submodules", "-f-")


def grep_tree(
    repository: Repository, tree: str, needles: Sequence[str], mode: SearchMode, globs: Sequence[str]
) -> Iterator[Match]:
    """Binary files are searched too."""
    if not needles:
        return
    if mode == "word":  # As one pattern, since after each match git reads on through the file for every pattern.
        needles = ["|".join(_SPECIAL.sub(r"\\\g<0>", encodable(needle)) for needle in needles)]
    elif mode == "regex":
        # A carriage return is part of the line's end, so `$` matches before it and nothing matches it.
        needles = [rf"(*ANYCRLF)(?:{needle})(?<!\r)" for needle in needles]
    process = repository.start(*_GREP, *_MODES[mode], tree, "--", *globs)
    for path, number, line in _rows(process, needles, mode):
        yield Match(decode_names(path).removeprefix(f"{tree}:"), int(number), decode(line).removesuffix("\n"))


def grep_lines(lines: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """The indexes of the lines that fit a regular expression."""
    with tempfile.TemporaryDirectory(prefix="reviewer-", ignore_cleanup_errors=True) as folder:
        Path(folder, "lines").write_bytes("".join(f"{line}\n" for line in lines).encode(errors="replace"))
        process = start_git(Path(folder), *_GREP, "-P", "--no-index", "--", "lines")
        return [int(number) - 1 for _, number, _ in _rows(process, patterns, "regex")]


def _rows(process: Process, needles: Sequence[str], mode: SearchMode) -> Iterator[list[bytes]]:
    watchdog = threading.Timer(MAX_SEARCH_SECONDS, process.kill)
    if mode == "regex":
        watchdog.start()
    try:
        with suppress(BrokenPipeError), process.stdin:  # Git has refused its arguments, and says why below.
            process.stdin.write("\n".join(needles).encode(errors="replace"))
        yield from (fields for row in process.stdout if len(fields := row.split(b"\0", 2)) == 3)
        errors = decode(process.stderr.read()).strip()
        if process.wait() not in (0, 1):
            raise ReviewerError(errors or "The search took too long. Use a simpler pattern.")
        if unread := _UNREAD.search(errors):
            raise UnreadableObjectError(unread[1])
    finally:
        watchdog.cancel()
