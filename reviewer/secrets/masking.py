"""Replaces the secrets in a text with a fixed word."""

from reviewer.secrets.forms import find_secrets

MASK = "MASKED_SECRET"  # An identifier, so the code around it still parses.


def mask(text: str) -> str:
    """The text with each secret replaced by a fixed word. Line numbers stay as they are."""
    pieces, done = [], 0
    for start, end in sorted(span for secret in find_secrets(text) for span in secret.spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
