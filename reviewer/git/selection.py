"""Which change the arguments of a command, or of the Python API, stand for."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from reviewer.domain import Change
from reviewer.domain.change import Coverage
from reviewer.domain.errors import ReviewerError
from reviewer.git.changes import range_change, staged_change, working_change
from reviewer.git.coverage import named_range, named_staged, named_work
from reviewer.git.patch import patch_change
from reviewer.git.repository import NotARepositoryError, open_repository
from reviewer.git.snapshots import FolderSnapshot, TreeSnapshot
from reviewer.git.text import decode_names
from reviewer.git.worktree import working_tree


@contextmanager
def open_change(
    folder: Path = Path(),
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    patch: bytes | None = None,
    to_ask: bool = False,
    written: Collection[Path] = (),
) -> Iterator[Change]:
    """The change's snapshots can be read until the block ends. `written` are the run's own reports and trace."""
    if sum((base is not None or head is not None, staged, patch is not None)) > 1:
        raise ReviewerError("Choose one of a range (--base, --head), --staged and --diff.")
    if "" in (base, head):
        raise ReviewerError("--base or --head is empty. If it comes from a variable, that variable is not set.")
    with ExitStack() as stack:
        try:
            repository = stack.enter_context(open_repository(folder))
        except NotARepositoryError as error:
            if patch is None:
                raise NotARepositoryError(f"{error} Without one, `reviewer review --diff` takes a patch.") from None
            yield replace(patch_change(patch, FolderSnapshot(folder)), coverage=Coverage(head="a patch"))
            return
        if patch is not None:
            tracked = TreeSnapshot(
                repository, working_tree(repository, repository.find_commit("HEAD"), untracked=False)
            )
            here = decode_names(os.fsencode("/".join(folder.resolve().relative_to(repository.root).parts)))
            change = patch_change(patch, FolderSnapshot(repository.root, tracked), tracked, here, repository.blob)
            yield replace(change, coverage=Coverage(repository.root.name, head="a patch"))
        elif base or head:
            yield named_range(repository, range_change(repository, base, head or "HEAD"), base, head)
        elif staged:
            yield named_staged(repository, staged_change(repository))
        else:
            yield named_work(repository, working_change(repository, to_ask=to_ask, written=written))
