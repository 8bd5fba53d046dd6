"""Prepares text and questions for SQLite's tokenizer, which only splits at spaces and punctuation."""

import re
import unicodedata

_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+")  # Chinese, Japanese, Korean.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL_CASE = re.compile(r"\b(?=\w+?[A-Z][a-z])\w+")
_WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0963]+")
_DOTTED = re.compile(r"\b\w+(?:\.\w+)+", re.ASCII)
_FILLER = frozenset(
    """a about am an and any are as at be been but by can could did do does for from had has have how i if in into is
    it its me my of on or our s should so some t than that the their them then there these they this to us want was
    way we were what when where which who why will with would you your
    什么 怎么 如何 为什 我们 可以 是否 哪些""".split()  # noqa: SIM905
)
_MAX_TERMS = 100


def searchable(text: str) -> str:
    """Adds the parts of CamelCase names, and turns text without spaces into overlapping pairs of characters."""
    text = _UNSPACED.sub(_pairs, unicodedata.normalize("NFKC", text))
    return _CAMEL_CASE.sub(lambda name: f"{name[0]} {_HUMP.sub(' ', name[0])}", text)


def _pairs(run: re.Match[str]) -> str:
    # The last character also stands alone, so that each character begins a term.
    return f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} "


def key_words(text: str) -> set[str]:
    """Returns the words that carry a text's meaning, in lower case."""
    return set(_WORD.findall(searchable(text).lower())) - _FILLER


def match_expression(question: str) -> str:
    """Any of the question's words, each quoted so that none is an operator. Empty if it has no words."""
    words = _WORD.findall(searchable(question).lower())
    # snake_case is searched as a phrase and in parts.
    words = list(dict.fromkeys(part for word in words for part in (word, *word.split("_")) if part))
    words = [word for word in words if word not in _FILLER] or words
    words += _DOTTED.findall(question)  # 8.1.3 and os.path are also searched as phrases.
    alone = {run for run in _UNSPACED.findall(question) if len(run) == 1}
    terms = [f'"{word}"*' if word in alone else f'"{word}"' for word in words]
    return " OR ".join(terms[:_MAX_TERMS])
