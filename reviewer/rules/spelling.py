"""Tells what was probably meant."""

from collections.abc import Collection
from difflib import get_close_matches


def unknown(what: str, word: object, known: Collection[str], *, listing: bool = True) -> str:
    """Names the nearest spelling or, failing that, the choices."""
    text = f"{word!s:.200}"
    spellings = {name.lower(): name for name in known}
    if nearest := get_close_matches(text.lower(), spellings, n=1):
        return f"unknown {what} '{text}'. Did you mean '{spellings[nearest[0]]}'?"
    if known and listing:
        return f"unknown {what} '{text}'. Choose from: {', '.join(sorted(known))}."
    return f"unknown {what} '{text}'."
