"""Folders on the user's machine."""

import os
from pathlib import Path

from reviewer.domain.errors import ReviewerError


def expanded(path: str | Path) -> Path:
    """No shell expands the `~` in a CI system's variables, or after `FORMAT:`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises where there is no such home


def user_cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("diff-reviewer", appauthor=False)


def cache_from_environment() -> Path:
    """The cache folder, for work that comes before the settings are known."""
    return expanded(os.getenv("REVIEWER_CACHE_DIR", "").strip() or user_cache())


def check_cache_is_outside(checkout: Path) -> None:
    """Stored answers are trusted, so a change must not be able to bring its own."""
    home = expanded("~")
    if home.is_absolute() and home.resolve().is_relative_to(checkout):  # Dotfiles.
        return
    folder = cache_from_environment()
    # By name as well as in the end, since a link inside the checkout leads wherever the change likes.
    for path in (Path(os.path.normpath(folder.absolute())), Path(os.path.realpath(folder))):
        steps = [Path(os.path.realpath(step)) for step in (path, *path.parents)]
        # No change reaches into .git, and below a file there can be no cache.
        if checkout in steps and checkout / ".git" not in steps and not any(map(os.path.isfile, steps)):
            raise ReviewerError(
                f"The cache, {folder}, is in the checkout, where a change could plant false answers. "
                "Set REVIEWER_CACHE_DIR to a folder outside it, or under .git."
            )
