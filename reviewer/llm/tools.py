"""The read-only tools that a model gets. They see the revision under review, never the machine."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pydantic import ConfigDict, Field

from reviewer.context.notebooks import source_view
from reviewer.context.symbols import symbols
from reviewer.domain import Change, FileChange, Match, Snapshot, split_lines
from reviewer.domain.errors import ReviewerError
from reviewer.domain.filekinds import is_notebook, is_private
from reviewer.domain.limits import MAX_SEARCH_CHARACTERS
from reviewer.llm.toolbox import Tool
from reviewer.settings.schema import Strict

_MOST_LINES = 300
_MOST_MATCHES = 50
_MOST_DEFINITIONS = 5
_MOST_FILES_PARSED = 40
_WIDEST_LINE = 400


class _Arguments(Strict):
    model_config = ConfigDict(str_max_length=1000)


class Lines(_Arguments):
    path: str
    start_line: int = Field(1, ge=0)
    end_line: int | None = Field(None, ge=1)


class FileLines(Lines):
    before: bool = Field(False, description="true: as it was before the change")


class Search(_Arguments):
    query: str = Field(min_length=1, max_length=MAX_SEARCH_CHARACTERS, pattern=r"^[^\n\x00]*$")
    regex: bool = False
    path: str = Field("", description="a folder or glob")


class Name(_Arguments):
    name: str = Field(min_length=1, max_length=MAX_SEARCH_CHARACTERS, pattern=r"^[^\n\x00]*$")


class Folder(_Arguments):
    path: str = Field("", description="a folder or glob")


def repository_tools(change: Change) -> list[Tool]:
    """`change` must be masked."""
    revision = _Revision(change)
    tools: list[Tool] = [
        revision.read_file,
        revision.search,
        revision.find_definition,
        revision.find_references,
        revision.list_files,
    ]
    return [*tools, revision.history] if change.history else tools


class _Revision:
    def __init__(self, change: Change) -> None:
        self._files: Snapshot = change.new
        self._history = change.history
        self._changed = {path: file for file in change.files for path in (file.path, file.old_path)}

    def read_file(self, arguments: FileLines) -> str:
        """Numbered lines of a file."""
        path = _inside(arguments.path)
        lines = self._lines_before(path) if arguments.before else self._lines(path)
        start = max(arguments.start_line, 1)
        wanted = min(arguments.end_line or len(lines), len(lines))
        if start > wanted:
            raise ReviewerError(f"{path} has {len(lines)} lines, and start_line may not be after end_line.")
        end = min(wanted, start + _MOST_LINES - 1)
        return _numbered(lines, start, end) + (f"\n[For the rest, use start_line={end + 1}.]" if end < wanted else "")

    def search(self, arguments: Search) -> str:
        """Lines that hold a text, or match a regular expression."""
        globs = [glob] if (glob := _inside(arguments.path)) else []
        return _listed(self._files.search([arguments.query], mode="regex" if arguments.regex else "text", globs=globs))

    def find_definition(self, arguments: Name) -> str:
        """The code of a function, class or constant, by a name such as `load` or `Cart.total`."""
        word = _last_word(arguments.name)
        matches = _public(self._files.search([word], mode="word"))
        # Files with a line that looks like a definition are parsed first.
        defines = re.compile(rf"\b(def|class|func|function|fn|fun|type|struct|interface|const)\b.*{re.escape(word)}")
        paths = dict.fromkeys(match.path for match in sorted(matches, key=lambda match: not defines.search(match.text)))
        found = [
            (path, symbol)
            for path in list(paths)[:_MOST_FILES_PARSED]
            for symbol in symbols(path, self._files.read(path) or "")
            if symbol.name.rpartition(".")[2] == word
        ]
        found = [(path, symbol) for path, symbol in found if f".{symbol.name}".endswith(f".{arguments.name}")] or found
        if not found:
            assigns = re.compile(rf"{re.escape(word)}\s*(:[^=]*)?:?=[^=]")
            return _listed([match for match in matches if assigns.search(match.text) or defines.search(match.text)])
        if len(found) > _MOST_DEFINITIONS:
            return _listed([Match(path, symbol.start, symbol.name) for path, symbol in found])
        return "\n\n".join(f"{path}\n{_numbered(self._lines(path), start, end)}" for path, (_, start, end) in found)

    def find_references(self, arguments: Name) -> str:
        """Lines that use a name."""
        return _listed(self._files.search([_last_word(arguments.name)], mode="word"))

    def list_files(self, arguments: Folder) -> str:
        """The paths of files."""
        glob = _inside(arguments.path)
        paths = sorted(
            path
            for path in self._files.paths()
            if (not glob or path.startswith(f"{glob}/") or fnmatchcase(path, glob)) and not is_private(path)
        )
        rest = len(paths) - _MOST_LINES
        return "\n".join(paths[:_MOST_LINES]) + (f"\n[{rest} more. Give a narrower path.]" if rest > 0 else "")

    def history(self, arguments: Lines) -> str:
        """The commits that last changed some lines."""
        path = _inside(arguments.path)
        last = len(self._lines(path))
        assert self._history
        return self._history(path, max(arguments.start_line, 1), min(arguments.end_line or last, last))

    def _lines_before(self, path: str) -> list[str]:
        file = self._changed.get(path)
        if file and (file.old_path is None or is_private(file.old_path) or file.visible is not None):
            raise ReviewerError(f"There is no earlier text of {path}.")
        return split_lines(source_view(file).old_text) if file else self._lines(path)

    def _lines(self, path: str) -> list[str]:
        if self._files.is_link(path):
            raise ReviewerError("Symbolic links are not followed.")
        text = self._files.read(path)
        if text is None:
            raise ReviewerError(f"This revision has no text file {path}. Use list_files to find the path.")
        return split_lines(source_view(FileChange(path, None, new_text=text)).new_text)


def _inside(path: str) -> str:
    clean = posixpath.normpath(path.replace("\\", "/"))
    if re.match(r"/|~|\w?:|\.\.(/|$)", clean) or "\0" in clean:
        raise ReviewerError("Paths are relative to the repository and stay inside it.")
    if is_private(clean):
        raise ReviewerError("That path may hold secrets and is never read.")
    return "" if clean == "." else clean


def _last_word(name: str) -> str:
    return [name, *re.findall(r"[\w$]+", name)][-1]


def _numbered(lines: Sequence[str], start: int, end: int) -> str:
    return "\n".join(f"{number} {_clipped(text)}" for number, text in enumerate(lines[start - 1 : end], start))


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDEST_LINE else f"{text[:_WIDEST_LINE]} [line cut]"


def _public(matches: Sequence[Match]) -> list[Match]:
    """A match in a notebook may be in a cell's output, which is never sent."""
    return [match for match in matches if not is_private(match.path) and not is_notebook(match.path)]


def _listed(matches: Sequence[Match]) -> str:
    public = _public(matches)
    lines = [f"{match.path}:{match.line}: {_clipped(match.text.strip())}" for match in public[:_MOST_MATCHES]]
    rest = len(public) - _MOST_MATCHES
    return "\n".join(lines) + (f"\n[{rest} more. Use search with a narrower query or path.]" if rest > 0 else "")
