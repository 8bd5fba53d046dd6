"""Makes text from outside safe to encode."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replaces each half of a surrogate pair. JSON can spell one, but no file, socket or database takes it."""
    return _SURROGATE.sub("\ufffd", text)
