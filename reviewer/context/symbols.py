"""Finds the functions and classes of a file, in any language."""

from collections.abc import Sequence
from functools import lru_cache

from reviewer.context.outline import Outline
from reviewer.context.polyglot.grammars import GRAMMARS
from reviewer.context.polyglot.syntax import SyntaxOutline
from reviewer.context.python.syntax import python_outline
from reviewer.domain import Symbol
from reviewer.domain.languages import language_of
from reviewer.domain.limits import MAX_SOURCE_CHARACTERS

_MOST_CHARACTERS_KEPT = 1_000_000  # A syntax tree takes about a hundred bytes for each.


def outline_of(path: str, text: str) -> Outline:
    # A header may be C or C++, and the grammar of C++ reads both.
    language = "cpp" if path.endswith(".h") else language_of(path)
    if language not in GRAMMARS or len(text) > MAX_SOURCE_CHARACTERS:
        return Outline(path, text)
    return (language == "python" and python_outline(path, text)) or SyntaxOutline(path, text, language)


class Outlines:
    """Hands outlines from one stage of a review to the next, so that an ordinary change is parsed only once."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], Outline] = {}
        self._room = _MOST_CHARACTERS_KEPT

    def parse_and_keep(self, path: str, text: str) -> Outline:
        outline = outline_of(path, text)
        if len(text) <= self._room:
            self._room -= len(text)
            self._kept[path, text] = outline
        return outline

    def take(self, path: str, text: str) -> Outline:
        """Returns the outline that was kept and lets go of it, or else parses the text."""
        return self._kept.pop((path, text), None) or outline_of(path, text)


@lru_cache(maxsize=32)
def symbols(path: str, text: str) -> Sequence[Symbol]:
    """In the order of the file, so an enclosing symbol comes before those inside it."""
    named = (found for found in outline_of(path, text).definitions if found.kind in ("function", "class"))
    return tuple(Symbol(found.name, found.start, found.end) for found in named)
