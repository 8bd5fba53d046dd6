"""Turns a file's bytes into text whose line numbers are git's."""

from typing import Literal

from reviewer.languages import language_of


def decode(data: bytes) -> str:
    # Parsers take a lone CR for a line end and a NUL for an error; git does neither, so both become visible signs.
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "␍").replace("\0", "␀")


def decode_names(data: bytes) -> str:
    """Names that are not UTF-8 stay printable, and apart from each other."""
    return data.decode(errors="backslashreplace")


def text_of(path: str, data: bytes | None) -> str | None:
    return None if data is None or why_unreadable(path, data) else decode(data)


def why_unreadable(path: str, data: bytes) -> Literal["binary", "not UTF-8"] | None:
    """A stray NUL must not take source code out of the review, so one alone does not make a file binary."""
    if b"\0" not in data:
        return None
    if language_of(path) or data.startswith(b"#!"):
        return "not UTF-8" if data.count(0) > len(data) / 4 else None
    sample = decode(data[:8000])
    return "binary" if sum(char < "\t" or char in "␀\ufffd" for char in sample) > len(sample) / 10 else None
