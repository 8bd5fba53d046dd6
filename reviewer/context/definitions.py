"""Finds what a name such as `load`, `Cart.total` or `Cart::total` stands for, anywhere in a revision."""

import re
from collections.abc import Sequence

from reviewer.context.symbols import symbols
from reviewer.domain import Match, Snapshot, Symbol

_MOST_FILES_PARSED = 40
_DEFINING = r"\b(def|class|func|function|fn|fun|type|struct|interface|impl|const)\b"


def last_name(name: str) -> str:
    return _parts(name)[-1]


def find_definitions(name: str, mentions: Sequence[Match], files: Snapshot) -> tuple[list[tuple[str, Symbol]], bool]:
    """Returns functions and classes with their paths, and whether they have the whole name or only its last part."""
    *owners, word = _parts(name)
    owner = owners[-1] if owners else None
    namesakes = []
    for path in _likely_files(word, owner, mentions, files)[:_MOST_FILES_PARSED]:
        outline = symbols(path, files.read(path) or "")
        namesakes += [(path, symbol) for symbol in outline if last_name(symbol.name) == word]
    if owner is None:
        return namesakes, True
    members = [(path, symbol) for path, symbol in namesakes if _parts(symbol.name)[-2:] == [owner, word]]
    in_module = [(path, symbol) for path, symbol in namesakes if symbol.name == word and owner in _parts(path)]
    exact = members or in_module
    return exact or namesakes, bool(exact)


def likely_definitions(name: str, mentions: Sequence[Match]) -> list[Match]:
    """Returns the lines that look as if they define the name, for values and for files that no parser reads."""
    word = re.escape(last_name(name))
    defines = re.compile(rf"{_DEFINING}.*{word}|{word}\s*(:[^=]*)?:?=[^=]")
    return [match for match in mentions if defines.search(match.text)]


def _likely_files(word: str, owner: str | None, mentions: Sequence[Match], files: Snapshot) -> list[str]:
    """Puts first the files that seem to define the owner, then those that seem to define the word."""
    of_word = _defining_files(word, mentions)
    of_owner = _defining_files(owner, files.search([owner], mode="word")) if owner else set()
    paths = dict.fromkeys(match.path for match in mentions)
    return sorted(paths, key=lambda path: (path not in of_owner, path not in of_word))


def _defining_files(word: str, mentions: Sequence[Match]) -> set[str]:
    # In brackets after `func` stands the receiver of a Go method.
    defines = re.compile(rf"{_DEFINING}\s*(\([^()]*\)?\s*)?(?<![\w$]){re.escape(word)}\b")
    return {match.path for match in mentions if defines.search(match.text)}


def _parts(name: str) -> list[str]:
    return re.findall(r"[\w$]+", name) or [name]
