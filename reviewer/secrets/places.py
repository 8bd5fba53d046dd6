"""Finds values whose place, such as a URL or a header, suggests a secret. They count only if they look random."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewer.secrets.randomness import looks_random, may_be_random
from reviewer.secrets.secret import AWS_SECRET_KEY, PLACEHOLDER, Secret, verbose


class Place(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    examples: tuple[str, ...]  # VALUE stands for the secret.


PLACES = (
    Place(
        "a password in a URL",
        verbose(r""":// [^\s:/@"']{0,100}+ : (?P<value> [^\s/@"'\\{}<>]{8,200}+ ) @"""),
        ("postgres://shop:VALUE@db/shop", "redis://:VALUE@cache"),
    ),
    Place(
        "a bearer token",
        verbose(r"Bearer[ ] (?P<value> [\w.+/=-]{20,} )"),
        ("Authorization: Bearer VALUE",),
    ),
    Place(
        "a signed token",
        verbose(r"(?P<value> eyJ (?<! [\w-]eyJ ) [\w-]{10,}+ \. eyJ [\w-]{10,}+ \. [\w-]{20,} )"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.VALUE",),
    ),
    Place(
        AWS_SECRET_KEY,
        verbose(
            r"""
            AKIA [A-Z0-9]{16} \W (?s: .{0,80}? )    # Soon after an access key
            (?<! [\w+/] ) (?P<value> [A-Za-z0-9+/]{40} ) (?! [\w+/] )
            """
        ),
        ("AKIAIOSFODNN7EXAMPLE,VALUE",),
    ),
)
_NO_REAL_HOST = re.compile(
    r"(?<=@) (?: [\w.-]{0,100} \. )? (?: example\.(?:com|org|net) | localhost ) \b",
    re.VERBOSE,
)


def find_placed_values(text: str) -> Iterator[Secret]:
    for place in PLACES:
        for match in place.pattern.finditer(text):
            value = match["value"]
            if may_be_random(value) and not PLACEHOLDER.search(value):
                reported = looks_random(value) and not _NO_REAL_HOST.match(text, match.end())
                yield Secret(place.kind, (match.span("value"),), certain=False, reported=reported)
