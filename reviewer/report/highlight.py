"""Splits source into the few kinds of token that reports colour."""

from functools import cache

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from reviewer.languages import language_of

Span = tuple[str, str]  # A kind, empty for plain text, and its text.

_KINDS = {
    "comment": (Comment, String.Doc),
    "string": (String,),
    "number": (Number,),
    "keyword": (Keyword, Operator.Word, Name.Tag),
    "name": (Name.Function, Name.Class, Name.Decorator, Name.Builtin),
}


def highlight(path: str, lines: list[str]) -> list[list[Span]]:
    """The spans of each line. The lines must hold no carriage return, which would count as a line end."""
    lexer = get_lexer_by_name(language_of(path) or "text", stripnl=False)
    spans: list[list[Span]] = [[]]
    for token, text in lexer.get_tokens("\n".join(lines) + "\n"):
        kind = _kind(token)
        first, *rest = text.split("\n")
        spans[-1].append((kind, first))
        spans += [[(kind, part)] for part in rest]
    return spans[: len(lines)]


@cache
def _kind(token: tuple[str, ...]) -> str:
    return next((kind for kind, parents in _KINDS.items() if any(token in parent for parent in parents)), "")
