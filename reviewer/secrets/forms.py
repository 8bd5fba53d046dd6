"""Recognises secrets by their form.

Every expression starts with a literal and reads only a bounded stretch twice, so the time is linear in the text.
"""

from collections.abc import Iterator

from reviewer.secrets.named_values import find_named_values
from reviewer.secrets.places import find_placed_values
from reviewer.secrets.private_keys import find_lone_rows, find_private_keys
from reviewer.secrets.secret import Secret
from reviewer.secrets.tokens import find_tokens


def find_secrets(text: str) -> Iterator[Secret]:
    """Yields every secret in the text. One that fits several forms is yielded for each."""
    yield from find_tokens(text)
    yield from find_private_keys(text)
    yield from find_named_values(text)
    yield from find_placed_values(text)
    yield from find_lone_rows(text)
