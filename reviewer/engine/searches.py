"""Spares a review the searches that an earlier one made of the very same change and files.

Each key stands for all that the search can read, so nothing is guessed. No entry holds code.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from pydantic import TypeAdapter, ValidationError

from reviewer import __version__
from reviewer.context.background import Background, BackgroundSearch
from reviewer.domain import Change, digest
from reviewer.domain.change import contents_digest
from reviewer.llm.cache import Cache
from reviewer.llm.toolbox import Tool, Toolbox
from reviewer.llm.tools import repository_tools

# They read the change and its revision, and nothing else: no commit, no docs of the base and nothing outside.
_BOUND_TO_THE_REVISION = {"read_file", "read_diff", "search", "find_definition", "find_references", "list_files"}


def cached_background(cache: Cache, search: BackgroundSearch) -> Background:
    form, key = TypeAdapter(Background), digest("background", __version__, search.digest)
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
        self._hashes: dict[str, str] = {}

    def result_hash(self, name: str, arguments: str) -> str:
        if name not in self._bound:
            return super().result_hash(name, arguments)
        key = digest("tool", __version__, self._readable, self._result_characters, name, arguments)
        if key not in self._hashes:
            self._hashes |= self._cache.get([key])
        if key not in self._hashes:
            self._hashes[key] = super().result_hash(name, arguments)
            if (name, arguments) in self.uneventful:
                self._cache.put({key: self._hashes[key]})
        return self._hashes[key]

    @cached_property
    def _readable(self) -> str:
        return digest(repr(self._change.files), contents_digest(self._change.new))
