"""Spares a review the parsing and searching that an earlier one did on the very same files.

A key stands for all that the work is given, and for the code that does it. No entry holds a line of source.
"""

import hashlib
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from reviewer.context.background import Background, BackgroundSearch
from reviewer.context.outline import Definition
from reviewer.context.symbols import outline_of
from reviewer.domain import Change, FileChange, digest
from reviewer.llm.cache import Cache
from reviewer.llm.toolbox import Tool, Toolbox
from reviewer.llm.tools import repository_tools

# They read only the change and its revision. Others read commits, the base's docs, or whatever a program likes.
_BOUND_TO_THE_REVISION = {"read_file", "read_diff", "search", "find_definition", "find_references", "list_files"}
_as_row = attrgetter(*(field.name for field in fields(Definition)))


def load_outlines(cache: Cache, files: Sequence[FileChange], deadline: float) -> None:
    """Parses both sides of each file, unless the cache has their outlines. `outline_of` then has them at hand."""
    sides = [
        side for file in files for side in ((file.old_path or file.path, file.old_text), (file.path, file.new_text))
    ]
    by_key = {digest("outline", _code_digest(), sys.version, path, text): (path, text) for path, text in sides if text}
    kept, new = cache.get(list(by_key)), {}
    for key, (path, text) in by_key.items():
        if key in kept:
            outline_of(path, text, known=(Definition(*row) for row in kept[key]))
        elif time.monotonic() < deadline:
            new[key] = list(map(_as_row, outline_of(path, text).definitions))
    cache.put(new)


def cached_background(cache: Cache, search: BackgroundSearch) -> Background:
    form, key = TypeAdapter(Background), digest("background", _code_digest(), search.inputs_digest)
    with suppress(ValidationError):
        return form.validate_python(cache.get([key]).get(key))
    background = search.run()
    if not search.is_late:
        cache.put({key: form.dump_python(background)})
    return background


class CachedToolbox(Toolbox):
    """A review's tools. To tell whether an answer still holds, it need not call them again."""

    def __init__(self, change: Change, other_tools: Sequence[Tool], result_characters: int, cache: Cache) -> None:
        super().__init__([*repository_tools(change, result_characters), *other_tools], result_characters)
        self._change, self._cache = change, cache
        self._bound = _BOUND_TO_THE_REVISION - {tool.__name__ for tool in other_tools}
        self._kept_hashes: dict[tuple[str, str], str | None] = {}

    def result_hash(self, name: str, arguments: str) -> str:
        if name not in self._bound or (name, arguments) in self._results:
            return super().result_hash(name, arguments)
        if (name, arguments) not in self._kept_hashes:
            key = self._key(name, arguments)
            self._kept_hashes[name, arguments] = self._cache.get([key]).get(key)
        return self._kept_hashes[name, arguments] or super().result_hash(name, arguments)

    def _result(self, name: str, arguments: str) -> str:
        if name not in self._bound:
            return super()._result(name, arguments)
        key, result = self._key(name, arguments), super()._result(name, arguments)
        # A call that reveals a secret alters the key. It is made in every review, so that each knows that secret.
        if key == self._key(name, arguments):
            self._cache.put({key: digest(result)})
        return result

    def _key(self, name: str, arguments: str) -> str:
        readable = self._files_digest, self._change.new.contents_digest
        return digest("tool", _code_digest(), readable, self._result_characters, name, arguments)

    @cached_property
    def _files_digest(self) -> str:
        return digest(repr(self._change.files))


@cache
def _code_digest() -> str:
    """The version would not do, as installs from git differ under one number."""
    modules = sorted(Path(__file__).parents[1].glob("*/*.py"))
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()
