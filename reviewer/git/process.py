"""Runs git, with the user's settings that would alter its answers overruled."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired

from reviewer.domain.errors import ReviewerError

# Otherwise Windows would prefer a git.exe in the current folder, which holds the change under review.
os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112 - Windows spells it so

_FIXED_CONFIG = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
_PLACES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE")
_FIXED_VARIABLES = {
    "LANGUAGE": "C",  # Some of git's messages are read.
    "LC_ALL": "C",
    "GIT_DIFF_OPTS": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    # A hook inherits these from a client that runs `git --literal-pathspecs`, and then `*.py` would fit no file.
    **{f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")},
}


class GitError(ReviewerError):
    """A git command failed. The message holds what git said."""


class Process(Popen[bytes]):
    """A running git with all three streams piped. It is ended when it is dropped, as by a reader that has enough."""

    stdin: BufferedWriter
    stdout: BufferedReader
    stderr: BufferedReader

    def __del__(self) -> None:
        if getattr(self, "pid", None):
            self.terminate()
            with suppress(OSError):
                self.__exit__(None, None, None)


def start_git(folder: Path, *args: str, env: Mapping[str, str] | None = None) -> Process:
    command = ["git", "-C", str(folder), *_FIXED_CONFIG, *args]
    variables = {**os.environ, **_FIXED_VARIABLES, **_places(), **(env or {})}
    try:
        return Process(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=variables)
    except FileNotFoundError:
        raise ReviewerError("git was not found. Install it and put it on the PATH.") from None


def _places() -> dict[str, str]:
    """The user's relative paths start in this process's folder, and git is run in others."""
    places = {name: path for name in _PLACES if (path := os.getenv(name))}
    if os.getenv("GIT_PREFIX") and "GIT_WORK_TREE" in places and not Path(places["GIT_WORK_TREE"]).is_absolute():
        places["GIT_WORK_TREE"] = "."  # Git went up to it to start a hook or an alias, and left the path as it was.
    return {name: str(Path(path).absolute()) for name, path in places.items()}


def leave_repository() -> None:
    """For a command that works in other repositories, where a hook's variables would lead git back to the user's."""
    for name in (*_PLACES, "GIT_INDEX_FILE"):
        os.environ.pop(name, None)


def config_variables(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Git settings as variables, after those that the environment already holds."""
    first = int(os.getenv("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def output_of(process: Process, name: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
    try:
        output, errors = process.communicate(stdin, timeout)
    except TimeoutExpired:
        process.kill()
        raise GitError(f"git {name} did not finish in {timeout} seconds. Try again.") from None
    if process.returncode:
        raise GitError(f"git {name}: {errors.decode(errors='replace').strip()}")
    return output
