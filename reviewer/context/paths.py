"""What paths say about files."""

import re
from collections.abc import Iterable
from functools import lru_cache

from reviewer.domain.filekinds import is_test, set_aside

_ASIDE = re.compile(r"(^|/)(spec|testdata|fixtures|examples?|docs?|dist|build)/")


@lru_cache(maxsize=20_000)
def is_aside(path: str) -> bool:
    """Whether it is a test, an example or a copy, and so not the project's own code."""
    return is_test(path) or bool(set_aside(path) or _ASIDE.search(path))


def shared_depth(one: str, other: str) -> int:
    same = [ours == theirs for ours, theirs in zip(one.split("/"), other.split("/"), strict=False)]
    return [*same, False].index(False)


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above any of the paths. The top one is empty."""
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders
