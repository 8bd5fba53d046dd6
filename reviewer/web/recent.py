"""A store that keeps only the most recently used items."""

import threading
from typing import Generic, TypeVar

from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_WEB_HISTORY

_Item = TypeVar("_Item")


class UnknownError(ReviewerError):
    pass


class Recent(Generic[_Item]):
    """Safe to share between threads. `noun` names an item in errors."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._items: dict[str, _Item] = {}  # The least recently used comes first.
        self._lock = threading.Lock()

    def add(self, key: str, item: _Item) -> None:
        with self._lock:
            self._items[key] = item
            if len(self._items) > MAX_WEB_HISTORY:
                del self._items[next(iter(self._items))]

    def get(self, key: str) -> _Item:
        with self._lock:
            if key not in self._items:
                raise UnknownError(f"No such {self._noun}: only the last {MAX_WEB_HISTORY} are kept. Start a new one.")
            item = self._items.pop(key)
            self._items[key] = item
            return item

    def all(self) -> list[_Item]:
        with self._lock:
            return list(self._items.values())
