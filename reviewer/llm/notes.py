"""Small facts that are slow to find out, kept in the cache's folder. Losing one costs only time."""

import json
from contextlib import suppress

from reviewer.domain import digest
from reviewer.settings.schema import Settings

FORMAT = 1


class Note:
    def __init__(self, settings: Settings, *key: object) -> None:
        self._file = settings.cache_folder / f"models-{FORMAT}" / f"{digest(*key)}.json"
        self._kept = not settings.no_cache

    def read(self) -> object:
        if self._kept:
            with suppress(OSError, ValueError):
                return json.loads(self._file.read_bytes())
        return None

    def write(self, value: object) -> None:
        if self._kept:
            with suppress(OSError):
                self._file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file.parent.mkdir(exist_ok=True)
                self._file.write_text(json.dumps(value), encoding="utf-8")
