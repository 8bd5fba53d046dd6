"""Which files of a revision are the team's docs."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from reviewer.domain import Snapshot
from reviewer.languages import PROSE, language_of
from reviewer.limits import MAX_DOCS_CHARACTERS, MAX_SOURCE_CHARACTERS

# Other people's docs, and .txt files that are for programs.
_NOT_DOCS = re.compile(
    r"(^|/)((node_modules|vendor|third_party|site-packages)/|requirements/[^/]*\.txt$"
    r"|([^/]*requirements[^/]*|constraints|cmakelists|robots)\.txt$)",
    re.IGNORECASE,
)


def doc_paths(snapshot: Snapshot, folders: Sequence[str]) -> Iterator[str]:
    prefixes = tuple(map(_prefix, folders))
    for path in snapshot.paths():
        named = f"{path}/".lower().startswith(prefixes)
        if (named or (language_of(path) in PROSE and not _NOT_DOCS.search(path))) and not _is_hidden(path):
            yield path


def read_docs(snapshot: Snapshot, folders: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The texts by path, not yet masked, and notices of what was left out."""
    docs, large, room = {}, [], MAX_DOCS_CHARACTERS
    # Where room runs out, .txt files go first: they are the likeliest to be data.
    for path in sorted(doc_paths(snapshot, folders), key=lambda path: (language_of(path) == "text", path)):
        text = snapshot.read(path) or ""
        if len(text) > min(room, MAX_SOURCE_CHARACTERS):
            large.append(path)
        elif text:
            docs[path] = text
            room -= len(text)
    notices = [
        f"The docs setting names {folder}, where this revision has no text file. Name a folder of the repository."
        for folder in folders
        if not any(f"{path}/".lower().startswith(_prefix(folder)) for path in docs)
    ]
    if large:
        notices.append(f"{len(large):,} of the docs did not fit the size limits and were not searched: {large[0]}")
    return docs, notices


def _prefix(folder: str) -> str:
    return f"{posixpath.normpath(folder.replace(chr(92), '/')).strip('/')}/".removeprefix("./").lower()


def _is_hidden(path: str) -> bool:
    return posixpath.basename(path).startswith(".")
