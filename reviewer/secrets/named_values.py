"""Finds random-looking values under a name that suggests a secret, such as `password`."""

import re
from collections.abc import Iterator

from reviewer.secrets.links import BARE_TEXT, LINKS, QUOTED_TEXT, Link
from reviewer.secrets.randomness import looks_random, may_be_random
from reviewer.secrets.secret import AWS_SECRET_KEY, PLACEHOLDER, Secret, verbose


def _in_each_case(words: str) -> str:
    """Spells the words out, as an expression that starts with literals is searched many times faster."""
    return "|".join(f"{word}|{word.title()}|{word.upper()}" for word in words.split())


_NAME = verbose(
    rf"""
    (?: {_in_each_case("secret password passwd token credential key")} )
    (?i: (?<! key )                                                 # A key counts only as
       | (?<= api.key ) | (?<= apikey )                             # an API key,
       | (?<= access.key ) | (?<= secret.key ) | (?<= sskey | etkey )   # an access key or a secret key
    )
    """
)
_COMMAND_OR_FLAG = re.compile(r"(?: \b (?: ENV | set | setenv | setx ) [ \t]+ | -- ) [\w.-]* \Z", re.VERBOSE)
_AWS_NAME = re.compile(r"(?: secret.?access | aws.?secret ) .?key \Z", re.VERBOSE | re.IGNORECASE)
_AWS_VALUE = re.compile(r"[A-Za-z0-9+/]{40}")
_ANY_VALUE = (re.compile(QUOTED_TEXT), re.compile(BARE_TEXT))


def find_named_values(text: str) -> Iterator[Secret]:
    for name in _NAME.finditer(text):
        for link in LINKS:
            if match := link.pattern.match(text, name.end()):
                if secret := _judged(text, name, link, match.span(match.lastindex or 0)):
                    yield secret
                break


def may_hold_a_value(line: str) -> bool:
    """Says whether a name on an earlier line could make a secret of something on this one."""
    return any(may_be_random(value) for form in _ANY_VALUE for value in form.findall(line))


def _judged(text: str, name: re.Match[str], link: Link, span: tuple[int, int]) -> Secret | None:
    value = text[span[0] : span[1]]
    if not may_be_random(value) or PLACEHOLDER.search(value):
        return None
    up_to_name = text[max(name.start() - 80, 0) : name.end()]
    if _is_aws_secret(up_to_name, value):
        return Secret(AWS_SECRET_KEY, (span,))
    in_a_sentence = link.fits_prose and not _COMMAND_OR_FLAG.search(up_to_name)
    return Secret("a password or key", (span,), certain=False, reported=looks_random(value) and not in_a_sentence)


def _is_aws_secret(name: str, value: str) -> bool:
    has_both_cases = value not in (value.lower(), value.upper())
    return bool(_AWS_VALUE.fullmatch(value) and _AWS_NAME.search(name)) and has_both_cases
