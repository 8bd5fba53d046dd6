"""Splits source into the few kinds of token that reports colour."""

import time
from functools import cache

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from reviewer.domain.languages import COMPONENTS, language_of

Span = tuple[str, str]  # A kind, empty for plain text, and its text.

_KINDS = {
    "comment": (Comment, String.Doc),
    "string": (String,),
    "number": (Number,),
    "keyword": (Keyword, Operator.Word, Name.Tag),
    "name": (Name.Function, Name.Class, Name.Decorator, Name.Builtin),
}
# Some lexers take quadratic time on crafted source. Code that is read ten times slower than usual stays plain.
_SPARE_SECONDS, _SECONDS_A_CHARACTER = 0.5, 20e-6


def highlight(path: str, lines: list[str]) -> list[list[Span]]:
    """The spans of each line. The lines must hold no carriage return, which would count as a line end."""
    language = language_of(path) or "text"
    lexer = get_lexer_by_name("html" if language in COMPONENTS else language, stripnl=False)
    deadline = time.thread_time() + _SPARE_SECONDS + _SECONDS_A_CHARACTER * sum(map(len, lines))
    spans: list[list[Span]] = [[]]
    for token, text in lexer.get_tokens("\n".join(lines) + "\n"):
        if time.thread_time() > deadline:
            return [[("", line)] for line in lines]
        kind = _kind(token)
        first, *rest = text.split("\n")
        spans[-1].append((kind, first))
        spans += [[(kind, part)] for part in rest]
    return spans[: len(lines)]


@cache
def _kind(token: tuple[str, ...]) -> str:
    """A token's type is a path, such as ("Name", "Function", "Magic")."""
    kinds = (kind for kind, parents in _KINDS.items() for parent in parents if token[: len(parent)] == parent)
    return next(kinds, "")
