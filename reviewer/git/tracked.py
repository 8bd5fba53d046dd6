"""Tells which files on disk a pull request could have written."""

import os
from functools import cached_property
from pathlib import Path

from reviewer.git.repository import Repository
from reviewer.git.snapshots import TreeSnapshot


class TrackedPaths:
    """The paths that the base, the head or the checkout tracks. The checkout may be of any commit."""

    def __init__(self, repository: Repository, base: str, head: str) -> None:
        self._repository, self._base, self._head = repository, base, head

    def path_of(self, file: Path) -> str | None:
        """Returns the file's path in the repository, if it is tracked or lies behind a tracked link."""
        root = self._repository.root.resolve()
        written = Path(os.path.abspath(file))  # noqa: PTH100 - resolve() would follow the pull request's links
        # Links are followed one step at a time, so that a tracked one is seen before it leads elsewhere.
        for step in (*reversed(written.parents), written):
            place = Path(os.path.realpath(step)) / written.relative_to(step)
            if place.is_relative_to(root) and self._is_tracked(place.relative_to(root)):
                return place.relative_to(root).as_posix()
        return None

    def _is_tracked(self, path: Path) -> bool:
        return any(part.as_posix().casefold() in self._paths for part in (path, *path.parents))

    @cached_property
    def _paths(self) -> set[str]:
        """In one letter case, as some disks know no other. A submodule counts if it is not at the base's commit."""
        differing = ("diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", self._base, "--")
        paths = self._repository.run(*differing).split("\0")
        for commit in (self._base, self._head):
            snapshot = TreeSnapshot(self._repository, commit)
            paths += [*snapshot.paths(), *snapshot.links()]
        return {path.casefold() for path in paths}
