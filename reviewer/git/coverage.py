"""Names what a change of a repository covers, and explains an empty one."""

from dataclasses import replace

from reviewer.domain.change import Change, Coverage
from reviewer.git.repository import Repository
from reviewer.git.worktree import has_uncommitted_work


def named_range(repository: Repository, change: Change, base: str | None, head: str | None) -> Change:
    """Adds the coverage to the change that `--base` and `--head` chose."""
    base_name, head_name = base or _default_branch(repository), head or _current_branch(repository)
    change = replace(change, coverage=Coverage(repository.root.name, base_name, head_name, "left out"))
    if change.files:
        return change
    if head is None and has_uncommitted_work(repository, change.base):
        reason = "With a base, only commits are reviewed. To include uncommitted work, leave the base out."
    elif change.base != change.head:
        reason = f"The commits on {head_name} undo each other."
    elif repository.commit(base or base_name) == change.head:
        reason = f"The base, {base_name}, and the head, {head_name}, are the same commit. Choose an earlier base."
    else:
        reason = f"{base_name} already holds every commit of {head_name}. Base and head may be swapped."
    return _with_notice(change, reason)


def named_staged(repository: Repository, change: Change) -> Change:
    """Adds the coverage to the change that `--staged` chose."""
    change = replace(change, coverage=Coverage(repository.root.name, "", _current_branch(repository), "staged"))
    if change.files:
        return change
    return _with_notice(change, "Nothing is staged. Use `git add`, or leave out --staged to review all your work.")


def named_work(repository: Repository, change: Change) -> Change:
    """Adds the coverage to the change that no arguments choose: the branch and all uncommitted work."""
    base_name, head_name = _default_branch(repository), _current_branch(repository)
    change = replace(change, coverage=Coverage(repository.root.name, base_name, head_name, "included"))
    if change.files or not base_name:
        return change
    reason = f"Your files add nothing to {base_name}. To review the last commit, give HEAD~1 as the base."
    return _with_notice(change, reason)


def _with_notice(change: Change, notice: str) -> Change:
    return replace(change, notices=(*change.notices, notice))


def _current_branch(repository: Repository) -> str:
    return repository.ask("symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD"


def _default_branch(repository: Repository) -> str:
    ref = repository.default_branch()
    if ref is None:
        return ""
    return repository.ask("rev-parse", "--abbrev-ref", ref) or ref
