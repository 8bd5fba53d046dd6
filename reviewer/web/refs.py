"""Offers branches for the page's Base and Head fields, and explains a name that is none."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from reviewer.domain.errors import ReviewerError
from reviewer.git.repository import Repository, open_repository

_MOST_OFFERED = 200


class FieldError(ReviewerError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field.capitalize()}: {problem}")
        self.field = field


def recent_refs(repository: Repository) -> list[str]:
    """Returns the names of branches and tags, newest first."""
    options = ("--sort=-committerdate", f"--count={_MOST_OFFERED}", "--format=%(refname:short)")
    return repository.run("for-each-ref", *options, "refs/heads", "refs/remotes", "refs/tags").split()


def check_refs(folder: Path, fields: Mapping[str, str | None]) -> None:
    """Raises a FieldError for the first field that is filled in and names no commit."""
    with open_repository(folder) as repository:
        for field, name in fields.items():
            if name is None:
                continue
            try:
                repository.commit(name)
            except ReviewerError:
                raise FieldError(field, _explain(name, recent_refs(repository))) from None


def _explain(name: str, refs: list[str]) -> str:
    if ".." in name:
        return f"{name!r} is a range. Give one end as the base and the other as the head."
    problem = f"there is no commit, branch or tag named {name!r}."
    if similar := get_close_matches(name, refs, n=1):
        return f"{problem} Did you mean {similar[0]!r}?"
    return f"{problem} Check its spelling, or fetch it."
