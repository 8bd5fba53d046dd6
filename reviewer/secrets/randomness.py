"""Tells a value that was generated from a word, a name or a path."""

import re

WORDS = re.compile(r"[a-z]*+\d{0,3}+(?:[A-Z][a-z]{2,}+\d{0,3}+)++")
_PART = r"(?:k8s|K8S|[a-z]++\d{0,3}+|[A-Z]++\d{0,3}+)"
_NAME = re.compile(rf"[_/-]*+{_PART}(?:[_/.-]++{_PART})+|/[a-z\d_.-]*+/[a-z\d_./-]*+")
_SWITCH = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_CONSONANTS = "[bcdfghklmnprstvw]{1,3}+"
_READABLE = re.compile(
    rf"(?=.[a-z]{{2}})(?i:(?:{_CONSONANTS}|[jz]|qu)?(?:[aeiouy]{{1,2}}+(?:{_CONSONANTS}|x[pt]?|z|qu)?+)++)"
    r"|(?i:a[st]|by|db|i[dfns]|my|no|o[fnr]|to|up|cfg|ctx|[cx]srf|html|https?|json|jwt|pwd|s[qs]l|ssh|tls|url|xml)"
)
_ODD = re.compile(r".{1,2}|[^aeiouy]+")
_RARE_LETTER = re.compile(r"(?i)[jqxz]")
# A regular expression, a URL, or the code between two strings.
_SYNTAX = re.compile(r"a-[fz]|A-[FZ]|0-9|://|^[+,].*[(.]")


def looks_random(value: str) -> bool:
    """Sure enough to report."""
    return _switches_often(value) or _gibberish(value) >= 0.2


def may_be_random(value: str) -> bool:
    """Sure enough to mask, where a mistake costs little."""
    return _switches_often(value) or _gibberish(value) >= 0.05


def _switches_often(value: str) -> bool:
    """Words and names seldom switch between small letters, capitals and digits."""
    often = any(map(str.isdigit, value)) and len(_SWITCH.findall(value)) >= max(3, len(value) / 6)
    return often and not WORDS.fullmatch(value.lstrip("_")) and not _NAME.fullmatch(value)


def _gibberish(value: str) -> float:
    """Odd pieces and rare letters per character, less a fifth for each letter of a readable word."""
    if value in (value.lower(), value.upper()) or _SYNTAX.search(value):
        return 0
    unreadable = [piece for piece in _PIECE.findall(value) if not _READABLE.fullmatch(piece)]
    odd = sum(bool(_ODD.fullmatch(piece)) + len(_RARE_LETTER.findall(piece)) for piece in unreadable)
    readable = sum(map(str.isalnum, value)) - sum(map(len, unreadable))
    return (odd - readable / 5) / len(value) if odd >= 3 else 0
