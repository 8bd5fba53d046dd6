"""Where the clone in the working directory is hosted."""

import re
from contextlib import suppress
from typing import NamedTuple

from reviewer.git.repository import NotARepositoryError, open_repository

# As a URL, or in scp's form.
_URL = re.compile(r"(?:\w+://)?(?:[^/@]*@)?(?P<server>[\w.-]+)(?::\d+/|:|/)(?P<path>.+?)(?:\.git)?/?")


class Remote(NamedTuple):
    server: str
    path: str


def find_remote() -> Remote | None:
    """Returns the clone's main remote, if that is on a server."""
    with suppress(NotARepositoryError), open_repository() as repository:
        url = repository.ask("remote", "get-url", repository.main_remote()) or ""
        if ":" in url and not url.startswith("file:") and (found := _URL.fullmatch(url)):
            return Remote(found["server"].lower(), found["path"])
    return None
