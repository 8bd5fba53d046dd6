"""Makes trees of staged and uncommitted work, in a copy of the index."""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_FILE_BYTES
from reviewer.git.diff import check_file_count
from reviewer.git.process import GitError, config_variables
from reviewer.git.repository import Repository


def staged_tree(repository: Repository, base: str | None) -> str:
    index = _scratch_index(repository, base)
    try:
        return repository.run("write-tree", env=index)
    except GitError as error:
        if "unmerged" in str(error):
            raise ReviewerError("The index holds a conflict. Resolve it and `git add` the files first.") from None
        raise


def working_tree(
    repository: Repository, base: str | None, *, untracked: bool = True, written: Collection[Path] = ()
) -> str:
    """The id of a tree that holds the files as they are on disk, less ignored ones and untracked `written` ones."""
    index = _scratch_index(repository, base)
    repository.run("add", "--update", env=index)
    if untracked:
        _add_untracked(repository, index, written)
    return repository.run("write-tree", env=index)


def has_uncommitted_work(repository: Repository, base: str | None) -> bool:
    return repository.has_worktree and bool(repository.run("status", "-z", env=_scratch_index(repository, base)))


def _add_untracked(repository: Repository, index: dict[str, str], written: Collection[Path]) -> None:
    listed = repository.run_bytes("ls-files", "-z", "--others", "--exclude-standard", env=index).split(b"\0")[:-1]
    own = {Path(os.path.realpath(path)) for path in written}
    paths = {name: path for name in listed if (path := repository.root / os.fsdecode(name)) not in own}
    check_file_count(len(paths))
    nested = {name for name in paths if name.endswith(b"/")}
    huge = {name for name, path in paths.items() if name not in nested and path.lstat().st_size > MAX_FILE_BYTES}
    usual = b"".join(name + b"\0" for name in paths if name not in nested and name not in huge)
    repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=usual, env=index)

    def stand_in(names: set[bytes], mode: str, object_id: str) -> None:
        entries = b"".join(f"{mode} {object_id}\t".encode() + name.removesuffix(b"/") + b"\0" for name in names)
        repository.run("update-index", "-z", "--index-info", stdin=entries, env=index)

    if huge:  # A blob that is also too large to read saves copying gigabytes of stray data.
        stand_in(huge, "100644", repository.run("hash-object", "-w", "--stdin", stdin=bytes(MAX_FILE_BYTES + 1)))
    if nested:  # Another repository is a submodule to `git add`. Any id will do, and it may have no commit yet.
        stand_in(nested, "160000", repository.empty_tree())


def _scratch_index(repository: Repository, base: str | None) -> dict[str, str]:
    """Variables under which git uses a copy of the index, and starts no program that the change has picked."""
    if not repository.has_worktree:
        raise ReviewerError("There is no working tree here. Name a range: --base REF --head REF.")
    index, copy = repository.git_path("index"), repository.scratch / "index"
    if index.exists():
        shutil.copy2(index, copy)  # Git needs the index's own time to notice edits made within the same second.
    settings = {"core.hooksPath": os.devnull, "core.fsmonitor": ""}
    for name in _new_filters(repository, base):
        settings |= {f"filter.{name}.{key}": "" for key in ("clean", "process", "required")}
    return {"GIT_INDEX_FILE": str(copy), **config_variables(list(settings.items()))}


def _new_filters(repository: Repository, base: str | None) -> set[str]:
    """Filters that the team already uses stay on: without git-crypt's, its files would be sent as plain text."""
    if not repository.ask("config", "--get-regexp", r"^filter\..*\.(clean|process)$"):
        return set()

    def named(*where: str) -> set[str]:
        lines = repository.ask("grep", "-ahF", "--no-color", "-efilter=", *where, "--", ":(glob)**/.gitattributes")
        return set(re.findall(r"\sfilter=(\S+)", lines or ""))

    return (named() | named("--untracked") | named("--cached")) - (named(base) if base else set())
