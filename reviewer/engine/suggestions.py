"""Makes a suggested fix safe to apply with one click, or drops it."""

import re
from textwrap import dedent, indent

from reviewer.domain import FileChange, split_lines
from reviewer.domain.filekinds import is_notebook
from reviewer.domain.languages import PARSABLE, language_of
from reviewer.domain.python_syntax import parse_python
from reviewer.engine.anchor import Anchor
from reviewer.secrets.masking import MASK, mask

_FENCED = re.compile(r"\s*```\w*\n(.*?)\n?```\s*", re.DOTALL)
_COMMENT = re.compile(r"\s*(#|//|$)")


def applicable(suggestion: str, anchor: Anchor, file: FileChange) -> str | None:
    """The text that replaces the anchored lines, indentation included."""
    fenced = _FENCED.fullmatch(suggestion)
    text = (fenced[1] if fenced else suggestion).replace("\r\n", "\n").rstrip().lstrip("\n")
    lines = split_lines(file.new_text)
    old = "\n".join(lines[anchor.start - 1 : anchor.end])
    # It must never write a mask over a secret, nor source over a notebook's JSON.
    if not text or anchor.side == "old" or MASK in mask(text) or is_notebook(file.path):
        return None
    if text.split() == old.split() or _leaves_out_the_rest(text, anchor.quote.strip(), old.strip()):
        return None
    margin = _margin(old)
    candidates = [text] if _margin(text) == margin else [indent(dedent(text), margin), margin + text.lstrip()]
    language = language_of(file.path) if file.visible is None else None
    errors = _syntax_errors(file.new_text, language)
    for candidate in candidates:
        mended = "\n".join([*lines[: anchor.start - 1], candidate, *lines[anchor.end :], ""])
        if _syntax_errors(mended, language) <= errors:
            return candidate
    return None


def _leaves_out_the_rest(suggestion: str, quote: str, old: str) -> bool:
    """A fix for the quoted part of a line would, put in place of the whole line, delete the rest."""
    before, found, after = old.partition(quote)
    kept = suggestion.strip().startswith(before) and (_COMMENT.match(after) or suggestion.endswith(after))
    return bool(found) and not kept


def _margin(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def _syntax_errors(text: str, language: str | None) -> int:
    """Python that is newer than the interpreter has errors before and after, and is then judged by ast-grep."""
    if language not in PARSABLE or (language == "python" and parse_python(text)):
        return 0
    from ast_grep_py import SgRoot

    return (language == "python") + len(SgRoot(text, str(language)).root().find_all(kind="ERROR"))
