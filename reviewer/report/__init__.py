"""Turns a Review into text, one module a format."""

import re
from importlib import import_module
from pathlib import Path

from reviewer.domain import Run
from reviewer.domain.errors import ReviewerError
from reviewer.settings.folders import expanded

# Each is the `render` of the module of its name, imported only when it is asked for.
FORMATS = ("terminal", "markdown", "json", "sarif", "codequality", "html", "reviewbench")
_ENDINGS = {
    ".txt": "terminal",
    ".md": "markdown",
    ".markdown": "markdown",
    ".sarif": "sarif",
    ".sarif.json": "sarif",
    ".json": "json",
    ".html": "html",
    ".htm": "html",
}


def render(run: Run, format: str, *, colour: bool = False) -> str:
    """The whole report, ending in a line feed. `colour` concerns the terminal format alone."""
    module = import_module(f"reviewer.report.{_known(format)}")
    text: str = module.render(run, colour) if format.lower() == "terminal" else module.render(run)
    return text.rstrip("\n") + "\n"


def parse_output(target: str) -> tuple[str, Path]:
    """The format and the file that `FILE` or `FORMAT:FILE` stands for."""
    if named := re.fullmatch(r"([A-Za-z]{2,}):(.*)", target):  # One letter is a Windows drive.
        if not named[2]:
            raise ReviewerError(f"--output {target} names no file. Write FORMAT:FILE.")
        return _known(named[1]), expanded(named[2])
    for ending, format in _ENDINGS.items():
        if target.lower().endswith(ending):
            return format, expanded(target)
    raise ReviewerError(
        f"--output {target}: the ending names no format. Use one of {' '.join(_ENDINGS)}, or write FORMAT:FILE."
    )


def _known(format: str) -> str:
    if format.lower() not in FORMATS:
        raise ReviewerError(f"There is no report format {format!r}. Use one of {', '.join(FORMATS)}.")
    return format.lower()
