"""What a push sends: for each ref, the commits that the remote lacks and their net change."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reviewer.domain import Change, FileChange
from reviewer.domain.errors import ReviewerError
from reviewer.git.changes import commits_change
from reviewer.git.repository import Repository
from reviewer.git.snapshots import TreeSnapshot
from reviewer.hook.remote import Ref, remote_state, unpublished
from reviewer.secrets.forms import find_secrets

# The local ref may hold spaces, and either name may hold those outside ASCII.
_LINE = re.compile(r".+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\s*", re.ASCII)


class Push(NamedTuple):
    name: str
    commits: list[str]  # Oldest first.
    change: Change
    tag_messages: tuple[FileChange, ...] = ()  # Only those that seem to hold a secret.


def pushed_refs(stdin: str, *, by_git: bool) -> list[Ref]:
    if not stdin.strip() and not by_git:
        return [_ref_from_pre_commit()]
    lines = [_LINE.fullmatch(line) for line in stdin.split("\n") if line.strip()]
    if not all(lines):
        raise ReviewerError("Each line of input must be LOCAL_REF LOCAL_SHA REMOTE_REF REMOTE_SHA, as git gives it.")
    return [Ref(*line.groups()) for line in lines if line and line[1].strip("0")]  # Zeros stand for a deletion.


def _ref_from_pre_commit() -> Ref:
    """The framework leaves out both commits when a root commit is pushed. Outside it, this is HEAD."""
    local = os.getenv("PRE_COMMIT_TO_REF") or os.getenv("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
    return Ref(local, os.getenv("PRE_COMMIT_REMOTE_BRANCH") or local, os.getenv("PRE_COMMIT_FROM_REF", ""))


def pushes(repository: Repository, refs: Sequence[Ref], remote: str, url: str | None) -> Iterator[Push]:
    """Refs that bring no commit, or the same ones as another, are left out, unless a tag's message holds a secret."""
    tags = {ref.name: messages for ref in refs if (messages := tuple(_leaking_messages(repository, ref.local)))}
    heads = {head: ref.name for ref in reversed(refs) if (head := _commit_of(repository, ref))}
    if not heads and not tags:
        return
    published, rules_from = remote_state(repository, remote, url, refs, heads)
    for head, name in reversed(heads.items()):
        listed = unpublished(repository, [head], published, "--boundary", "--topo-order")
        commits = [commit for commit in reversed(listed) if not commit.startswith("-")]
        if commits:
            edge = [commit[1:] for commit in listed if commit.startswith("-")]
            bases = repository.run("merge-base", "--independent", *edge).split() if edge else []
            trusted = TreeSnapshot(repository, rules_from or (bases[0] if bases else head))
            change = commits_change(repository, _merged(repository, bases, rules_from), head, trusted)
            yield Push(name, commits, replace(change, base=bases[0] if bases else None), tags.pop(name, ()))
    for name, messages in tags.items():
        rules = rules_from or repository.scratch_commit(repository.empty_tree(), message="No rules")
        yield Push(name, [], commits_change(repository, rules, rules, TreeSnapshot(repository, rules)), messages)


def _commit_of(repository: Repository, ref: Ref) -> str | None:
    """A tag is peeled to its commit, and may have none. A ref that cannot be read must not pass for such a tag."""
    commit = repository.find_commit(ref.local)
    if not commit and repository.ask("cat-file", "-t", f"{ref.local}^{{}}") not in ("blob", "tree"):
        raise ReviewerError(f"git cannot read a commit for {ref.name}. Check that it has one, or run `git fsck`.")
    return commit


def _leaking_messages(repository: Repository, name: str) -> Iterator[FileChange]:
    """A tag may point at another tag, which is then pushed with it."""
    while tag := repository.ask("cat-file", "tag", name):
        header, _, message = tag.partition("\n\n")
        if any(secret.reported for secret in find_secrets(message)):
            yield FileChange("(tag message)", None, new_text=message).as_new()
        name = header.split()[1]


def _merged(repository: Repository, bases: Sequence[str], default: str | None) -> str | None:
    """One commit with all that the remote has of a branch, so that code merged in from main is not the author's."""
    merged = bases[0] if bases else None
    for count, base in enumerate(bases[1:], 2):
        merge = repository.start("merge-tree", "--write-tree", "--allow-unrelated-histories", str(merged), base)
        tree = merge.communicate()[0].partition(b"\n")[0].decode()  # A conflict exits 1, and still gives a tree.
        if not tree:  # Git before 2.38. From main's side, the whole branch is reviewed again.
            return next((b for b in bases if default and repository.ask("merge-base", b, default) == b), bases[0])
        merged = repository.scratch_commit(tree, *bases[:count], message="What the remote holds")
    return merged
