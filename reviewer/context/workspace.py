"""The revision under review, parsed one file at a time and only when asked."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from reviewer.context.outline import Outline, Use
from reviewer.context.polyglot.syntax import SyntaxOutline
from reviewer.context.polyglot.uses import SyntaxUses
from reviewer.context.python.syntax import PythonOutline
from reviewer.context.python.uses import PythonUses
from reviewer.context.symbols import outline_of
from reviewer.domain import FileChange, Snapshot


class Workspace:
    def __init__(self, files: Sequence[FileChange], snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        # Files that are gone stay as empty ones, so that what still imports them can be found.
        self._texts = {file.old_path: "" for file in files if file.old_path and file.old_path not in snapshot.paths()}
        self._texts |= {file.path: file.new_text if file.visible is None else "" for file in files}
        self.changed = set(self._texts)
        self._outlines: dict[str, Outline] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.snapshot.read(path) or ""
        return self._texts[path]

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_of(path, self.text(path))
        return self._outlines[path]

    def uses(self, outline: Outline, numbers: Iterable[int], wanted: Callable[[str], bool] = bool) -> list[Use]:
        """The names on some lines, in order. The outline may be that of a file's old side."""
        if isinstance(outline, PythonOutline):
            return self._python.uses(outline, numbers, wanted)
        return list(self._polyglot.uses(outline, numbers, wanted)) if isinstance(outline, SyntaxOutline) else []

    @cached_property
    def paths(self) -> set[str]:
        return {*self.snapshot.paths(), *self._texts}

    @cached_property
    def _python(self) -> PythonUses:
        return PythonUses(self.paths, self.outline)

    @cached_property
    def _polyglot(self) -> SyntaxUses:
        return SyntaxUses(self)
