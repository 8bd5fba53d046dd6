"""Searches quickly for an expression that can start with any of many words."""

import re
from collections.abc import Iterator


def matches_from(pattern: re.Pattern[str], text: str, starts: str) -> Iterator[re.Match[str]]:
    """Like `finditer`, for a pattern whose matches all begin with one of `starts`, in any letter case.

    `re` tries such a pattern at nearly every character, which is several times slower than looking for each word.
    """
    lowered = text.encode("ascii", "replace").lower()  # One byte for each character, so the positions stay true.
    positions = set()
    for word in starts.encode().split():
        position = -1
        while (position := lowered.find(word, position + 1)) >= 0:
            positions.add(position)
    done = 0
    for position in sorted(positions):
        if position >= done and (match := pattern.match(text, position)):
            done = match.end()
            yield match
