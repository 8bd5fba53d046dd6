"""The one caller of `ast.parse`."""

import ast
import threading
import warnings

# CPython 3.11 and 3.12 keep the parser's depth in shared state, and raise SystemError if two threads meet there.
_ONE_AT_A_TIME = threading.Lock()


def parse_python(text: str) -> ast.Module | None:
    """None for what this interpreter cannot parse, which is no proof of a syntax error."""
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
