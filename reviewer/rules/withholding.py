"""Takes out of a change all that the model may never see, so that no later stage has to remember to."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property

from reviewer.domain import Change, Match, Snapshot, digest
from reviewer.domain.change import SearchMode, SnapshotView
from reviewer.domain.errors import ReviewerError
from reviewer.rules.policy import Policy


def withhold(change: Change, policy: Policy) -> Change:
    """Returns the change without the excluded files. Of stray untracked ones, only the names are left."""
    strays = {file.path for file in change.files if file.unread == "untracked"}

    @cache
    def has_broken_rules(folder: str) -> bool:
        """They are not this change's fault, but they may be meant to exclude something."""
        if folder and has_broken_rules(posixpath.dirname(folder).lstrip("/")):
            return True
        try:
            policy.in_folder(folder)
        except ReviewerError:
            return True
        return False

    @cache
    def is_withheld(path: str) -> bool:
        return path in strays or has_broken_rules(posixpath.dirname(path)) or policy.excludes(path)

    def history(path: str, start: int, end: int) -> str:
        return "" if is_withheld(path) or not change.history else change.history(path, start, end)

    shown, withheld = [], []
    for file in change.files:
        if policy.excludes(file.path):
            withheld.append(file)
        elif file.old_path and policy.excludes(file.old_path):
            shown.append(file.as_new())
        else:
            shown.append(file)
    return replace(
        change,
        files=tuple(shown),
        withheld=tuple(withheld),
        new=_PartialSnapshot(change.new, is_withheld),
        trusted=_PartialSnapshot(change.trusted, is_withheld),
        history=history if change.history else None,
    )


class _PartialSnapshot(SnapshotView):
    def __init__(self, whole: Snapshot, is_withheld: Callable[[str], bool]) -> None:
        super().__init__(whole)
        self._is_withheld = is_withheld

    @cached_property
    def _paths(self) -> dict[str, None]:
        return {path: None for path in self._under.paths() if not self._is_withheld(path)}

    @cached_property
    def contents_digest(self) -> str:
        """Withheld files count too, since their matches take up room in a search."""
        return digest(self._under.contents_digest, list(self._paths), self.links())

    def paths(self) -> Collection[str]:
        return self._paths.keys()

    def read(self, path: str) -> str | None:
        return None if self._is_withheld(path) else self._under.read(path)

    def links(self) -> Collection[str]:
        return [path for path in self._under.links() if not self._is_withheld(path)]

    def link_target(self, path: str) -> str | None:
        return None if self._is_withheld(path) else self._under.link_target(path)

    def search(self, needles: Sequence[str], *, mode: SearchMode = "text", globs: Sequence[str] = ()) -> list[Match]:
        matches = self._under.search(needles, mode=mode, globs=globs)
        return [match for match in matches if not self._is_withheld(match.path)]
