"""The names in a piece of text, found without a parser so that it works in every language."""

import posixpath
import re

_WORD = re.compile(r"[^\W\d]\w*")
_CODE_LIKE = re.compile(r"\w*(?:[^\W_]_+\w|[a-z][A-Z]|[A-Z]{3})\w*")  # max_size, maxSize, LIMIT
_IN_CODE_STYLE = re.compile(r"`([^`\n]+)`|(\w+)\(")  # `size`, size()
_QUOTED = re.compile(r"""["']([\w./-]{3,80})["']""")  # "nickname", 'limits.toml'
_REMARK = re.compile(
    r"""
    ^[ ]*(?:\#|//+)(?:[ ].*)?$                   # A line of comment, but not #define.
    | /\*\*(?s:.{0,5000}?)\*/                    # /** A doc comment. */
    | (?<=:\n)[ ]*r?"{3}(?s:.{0,5000}?)"{3}      # A docstring, but not a query in triple quotes.
    """,
    re.VERBOSE | re.MULTILINE,
)
_KEYWORDS = frozenset(
    """
    __init__ constructor
    and any args as async await begin bool break case catch class cls const continue def default defer del do done
    elif else end enum err error except export extends false False fi final finally float fn for from fun func
    function go if impl implements import in include int interface is lambda let local mut new nil none None not null
    number of or package pass private protected pub public raise range require return self static str string String
    struct super switch then this throw true True try type undefined use using val var void when while with yield
    """.split()  # noqa: SIM905 - as a list it would take a hundred lines
)


def names_in(text: str) -> frozenset[str]:
    """Returns the words that could name something."""
    return frozenset(_WORD.findall(text)) - _KEYWORDS


def without_remarks(code: str) -> str:
    """Returns code without its comments and docstrings, whose ordinary words would tie it to everything."""
    return _REMARK.sub("", code.expandtabs())


def code_names_in(prose: str) -> frozenset[str]:
    """Returns the words of a sentence that look like code, as ordinary words would link everything."""
    marked = " ".join(in_backticks or called for in_backticks, called in _IN_CODE_STYLE.findall(prose))
    return names_in(marked) | {word for word in names_in(prose) if _CODE_LIKE.fullmatch(word)}


def quoted_names_in(code: str) -> frozenset[str]:
    """Returns the names in short strings: keys, columns, variables and files, by which distant code is tied."""
    return names_in(" ".join(_QUOTED.findall(code)))


def file_names(path: str) -> frozenset[str]:
    """Returns the names by which other code refers to a file."""
    folder, name = posixpath.split(path)
    stem = name.lstrip(".").partition(".")[0]
    if stem in ("__init__", "index", "mod", "init"):
        return names_in(posixpath.basename(folder))
    return names_in(stem)
