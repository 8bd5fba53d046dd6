"""Finds the file that an import names, from the repository's paths alone."""

import posixpath
import sys
from collections.abc import Iterable
from pathlib import PurePosixPath

from reviewer.context.paths import folders_of, is_aside, shared_depth

_SOURCE_FOLDERS = ("", "src", "lib")


class Modules:
    """A module is known by its stem: its path without `.py` or `/__init__.py`."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._files = {path for path in paths if path.endswith((".py", ".pyi"))}
        self._folders = folders_of(self._files)
        self._roots: dict[str, list[str]] = {}
        self._possible_roots = sorted(folder for folder in self._folders if not folder or not self.is_package(folder))

    def file(self, stem: str) -> str | None:
        forms = (posixpath.join(stem, "__init__.py"), f"{stem}.py", f"{stem}/__init__.pyi", f"{stem}.pyi")
        return next((path for path in forms if path in self._files), None)

    def exists(self, stem: str) -> bool:
        return stem in self._folders or self.file(stem) is not None

    def is_package(self, stem: str) -> bool:
        return f"{stem}/__init__.py" in self._files

    def find(self, importer: str, dotted: str, level: int = 0) -> list[str]:
        """Several stems where the import is ambiguous; none where it leads out of the repository."""
        parts = dotted.split(".") if dotted else []
        if level:
            folder = importer.split("/")[:-1]
            stem = "/".join([*folder[: len(folder) - level + 1], *parts])
            return [stem] if level <= len(folder) + 1 and self.exists(stem) else []
        ranked = {
            stem: (
                self.file(stem) is not None,
                shared_depth(root, importer),
                not root or self._is_above(root, importer),
            )
            for root in self._roots_with(parts[0])
            if self._reaches(importer, root, parts[0]) and self.exists(stem := posixpath.join(root, *parts))
        }
        return [stem for stem, rank in ranked.items() if rank == max(ranked.values())]

    def _roots_with(self, name: str) -> list[str]:
        if name not in self._roots:
            self._roots[name] = [root for root in self._possible_roots if self.exists(posixpath.join(root, name))]
        return self._roots[name]

    @staticmethod
    def _is_above(root: str, path: str) -> bool:
        return path.startswith(f"{root}/")

    def _reaches(self, importer: str, root: str, name: str) -> bool:
        """Whether `root` is likely to be on the import path when `importer` runs."""
        stem = posixpath.join(root, name)
        if self.file(stem) == importer and not self.is_package(stem):
            return False  # `redis.py` imports the library, not itself.
        if name in sys.stdlib_module_names:
            return root in _SOURCE_FOLDERS
        if not root or self._is_above(root, importer):
            return True
        if is_aside(f"{root}/__init__.py") and not is_aside(importer):
            return False
        return stem in self._folders or PurePosixPath(root).name in _SOURCE_FOLDERS
