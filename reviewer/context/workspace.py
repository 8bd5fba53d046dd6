"""The revision under review, parsed one file at a time and only when asked."""

import gc
from collections.abc import Callable, Iterable, Sequence

from reviewer.context.outline import Outline, Use
from reviewer.context.polyglot.syntax import SyntaxOutline
from reviewer.context.polyglot.uses import SyntaxUses
from reviewer.context.python.modules import Modules
from reviewer.context.python.syntax import PythonOutline
from reviewer.context.python.uses import PythonUses
from reviewer.context.symbols import Outlines
from reviewer.domain import FileChange, Snapshot

MOST_CHARACTERS_PARSED = 3_000_000  # At a time. A syntax tree takes about a hundred bytes for each.


class Workspace:
    def __init__(self, files: Sequence[FileChange], snapshot: Snapshot, earlier: Outlines) -> None:
        self._earlier = earlier
        self.snapshot = snapshot
        # Files that are gone stay as empty ones, so that what still imports them can be found.
        self._texts = {file.old_path: "" for file in files if file.old_path and file.old_path not in snapshot.paths()}
        self._texts |= {file.path: file.new_text if file.visible is None else "" for file in files}
        self.changed = set(self._texts)
        self.paths = {*snapshot.paths(), *self._texts}
        self._modules = Modules(self.paths)
        self._forget()

    def _forget(self) -> None:
        self._outlines: dict[str, Outline] = {}
        self._python = PythonUses(self._modules, self.outline)
        self._polyglot = SyntaxUses(self)
        self._parsed = 0

    def make_room(self) -> None:
        """Keeps a huge change within memory. To be called where no outline is in use."""
        if self._parsed > MOST_CHARACTERS_PARSED:
            self._forget()
            gc.collect()  # Scopes refer to each other.

    def parse(self, path: str, text: str) -> Outline:
        self._parsed += len(text)
        return self._earlier.take(path, text)

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.snapshot.read(path) or ""
        return self._texts[path]

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = self.parse(path, self.text(path))
        return self._outlines[path]

    def uses(self, outline: Outline, numbers: Iterable[int], wanted: Callable[[str], bool] = bool) -> list[Use]:
        """The names on some lines, in order. The outline may be that of a file's old side."""
        if isinstance(outline, PythonOutline):
            return self._python.uses(outline, numbers, wanted)
        return list(self._polyglot.uses(outline, numbers, wanted)) if isinstance(outline, SyntaxOutline) else []
