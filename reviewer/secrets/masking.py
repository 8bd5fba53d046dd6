"""Replaces the secrets in a text with a fixed word.

A secret is a value, not a place. Within `remembering`, one that is recognised in any text is masked in all later ones.
Each review has its own memory, so its prompts do not depend on what else the process has seen.
"""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import TypeVar, cast
from urllib.parse import quote, unquote

from reviewer.domain import Finding
from reviewer.secrets.forms import find_secrets
from reviewer.secrets.secret import LONE_ROW

MASK = "MASKED_SECRET"  # An identifier, so the code around it still parses.

_TEXTS_KEPT = 2048
_PIECE, _STEP = 5, 4
_SHORTEST = _PIECE + _STEP - 1
_SURELY_NO_WORD = 12  # A shorter value is masked only where it is not part of a longer word.
# A key's header, and a call: by naming it a password, a change could hide it from its review.
_NOT_REMEMBERED = re.compile(rf"^-----|^[\w.]{{3,}}\(.*\)|{MASK}")
_IN_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-F]{2})(?<!\s-[a-zA-Z])[A-Za-z0-9]")

# Fields by which a host or a later review finds something.
_ADDRESSES = frozenset({"path", "old_path", "rule_id", "base", "head", "found_in", "stood_in", "coverage"})

_Span = tuple[int, int]
_Value = TypeVar("_Value")


class KnownSecrets:
    """The values recognised so far. Threads may share it.

    It looks at every few characters of a text for a piece of a value's start, so the time does not grow with the
    number of values.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._spellings: set[str] = set()
        self._pieces: dict[str, set[tuple[int, int]]] = {}  # A piece's offset in some spelling, and that one's length.
        # A file is read again and again, and every request repeats its brief.
        self.recognise = lru_cache(maxsize=_TEXTS_KEPT)(self._recognise)
        self.learn(values)

    def __iter__(self) -> Iterator[str]:
        return iter(tuple(self._values))

    def __bool__(self) -> bool:
        return bool(self._values)

    def learn(self, values: Iterable[str]) -> None:
        for value in values:
            if value in self._values or len(value) < _SHORTEST or _NOT_REMEMBERED.search(value):
                continue
            for spelling in _spellings(value):
                self._spellings.add(spelling)
                for offset in range(_STEP):
                    self._pieces.setdefault(spelling[offset : offset + _PIECE], set()).add((offset, len(spelling)))
            self._values.add(value)

    def _recognise(self, text: str) -> list[_Span]:
        """Returns where the text has secrets by their form, and learns them."""
        spans: list[_Span] = []
        for secret in find_secrets(text):
            spans += secret.spans
            if secret.kind != LONE_ROW:  # Most are rows of certificates and images, and there can be millions.
                self.learn(text[start:end].removeprefix("AccountKey=") for start, end in secret.spans)
        return spans

    def spans(self, text: str) -> Iterator[_Span]:
        pieces = self._pieces
        if not pieces:
            return
        for place in [place for place in range(0, len(text), _STEP) if text[place : place + _PIECE] in pieces]:
            for offset, length in tuple(pieces[text[place : place + _PIECE]]):
                start, end = place - offset, place - offset + length
                if start < 0 or end > len(text) or text[start:end] not in self._spellings:
                    continue
                if length >= _SURELY_NO_WORD or not (_IN_A_WORD.match(text, start) or _IN_A_WORD.match(text, end)):
                    yield start, end


_known: ContextVar[KnownSecrets | None] = ContextVar("known secrets", default=None)


@contextmanager
def remembering(known: KnownSecrets) -> Iterator[KnownSecrets]:
    """Masking learns into `known` and hides what it holds. A new thread must be given a copy of the context."""
    token = _known.set(known)
    try:
        yield known
    finally:
        _known.reset(token)


def mask(text: str) -> str:
    """Returns the text with each secret replaced by a fixed word. Line numbers stay as they are."""
    return mask_all([text])[0]


def mask_all(texts: Iterable[str]) -> list[str]:
    """Searches all the texts before it masks any."""
    known = _known.get()
    if known is None:
        known = KnownSecrets()
    searched = [(text, known.recognise(text)) for text in texts]
    return [_replaced(text, [*spans, *known.spans(text)]) for text, spans in searched]


def known_secrets() -> list[str]:
    """Returns the values recognised so far. What masking gives depends on them."""
    return sorted(_known.get() or ())


def mask_known(text: str) -> str:
    """Brings a masked text up to date with the values recognised since. It costs nothing while there are none."""
    known = _known.get()
    return _replaced(text, known.spans(text)) if known else text


def masked_again(value: _Value) -> _Value:
    """Does what `mask_known` does, for every text in a result however deep it lies."""
    return cast("_Value", _masked_throughout(value)) if _known.get() else value


def _masked_throughout(value: object) -> object:
    if isinstance(value, str):
        return mask_known(value)
    if isinstance(value, dict):
        return {key: _masked_throughout(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(map(_masked_throughout, value))  # A NamedTuple has `_make`.
    if not is_dataclass(value) or isinstance(value, type):
        return value
    names = {field.name for field in fields(value)} - _ADDRESSES
    changed = {name: _masked_throughout(getattr(value, name)) for name in names}
    if isinstance(value, Finding) and (changed["edits"], changed["suggestion"]) != (value.edits, value.suggestion):
        changed |= {"edits": (), "suggestion": None}  # It would write the mask over the secret.
    return replace(value, **changed)


def _spellings(value: str) -> set[str]:
    """Returns the value as it is written in a URL, JSON, XML or a Kubernetes secret."""
    data = value.encode(errors="replace")
    spellings = {value, quote(data, safe=""), unquote(value), value.replace("/", "\\/"), html.escape(value)}
    spellings.add(base64.b64encode(data).decode())
    return {spelling for spelling in spellings if len(spelling) >= _SHORTEST and spelling.isprintable()} | {value}


def _replaced(text: str, spans: Iterable[_Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
