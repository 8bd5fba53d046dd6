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


def outline_of(path: str, text: str) -> Outline:
    # A header may be C or C++, and the grammar of C++ reads both.
    language = "cpp" if path.endswith(".h") else language_of(path)
    if language not in GRAMMARS or len(text) > MAX_SOURCE_CHARACTERS:
        return Outline(path, text)
    return (language == "python" and python_outline(path, text)) or SyntaxOutline(path, text, language)


@lru_cache(maxsize=32)
def symbols(path: str, text: str) -> Sequence[Symbol]:
    """In the order of the file, so an enclosing symbol comes before those inside it."""
    named = (found for found in outline_of(path, text).definitions if found.kind in ("function", "class"))
    return tuple(Symbol(found.name, found.start, found.end) for found in named)
