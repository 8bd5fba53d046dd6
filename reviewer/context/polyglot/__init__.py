"""Reads the other languages, and Python that is newer than the interpreter, with ast-grep."""
