"""Shares out changes among stand-in models that work at once, so that no two get the same."""

import fcntl
import sys
import time
from collections.abc import Callable

from suite import Change, work_folder, write_whole

ABANDONED_SECONDS = 1200


class Claims:
    def __init__(self, task: str, name: str, changes: list[Change]) -> None:
        self.folder = work_folder() / "claims" / task
        self.folder.mkdir(parents=True, exist_ok=True)
        self.name, self.changes = name, changes

    def in_hand(self) -> Change:
        for change in self.changes:
            if self._holder(change) == self.name:
                return change
        sys.exit("Nothing was saved: you have no change in hand. Take one first.")

    def take(self, needs_work: Callable[[Change], bool]) -> Change | None:
        """Return the change in hand if it still needs work, or else claim the next that does."""
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for change in self.changes:
                if self._holder(change) == self.name:
                    if needs_work(change):
                        return change
                    (self.folder / change.id).unlink()
            for change in self.changes:
                if self._is_free(change) and needs_work(change):
                    write_whole(self.folder / change.id, self.name)
                    return change
        return None

    def _holder(self, change: Change) -> str | None:
        try:
            return (self.folder / change.id).read_text(encoding="utf-8")
        except FileNotFoundError:
            return None

    def _is_free(self, change: Change) -> bool:
        claim = self.folder / change.id
        return not claim.exists() or time.time() - claim.stat().st_mtime > ABANDONED_SECONDS
