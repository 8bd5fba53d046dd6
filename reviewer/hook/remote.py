"""What a remote holds. It is asked only when its tracking branches are in doubt, as that may cost a passphrase."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from reviewer.git.repository import GitError, Repository

_ASKING_SECONDS = 15


class Ref(NamedTuple):
    local: str
    name: str
    remote: str  # What the remote holds under that name: zeros for nothing, empty if unknown. This clone may lack it.


def remote_state(
    repository: Repository, remote: str, url: str | None, refs: Sequence[Ref], heads: Collection[str]
) -> tuple[set[str], str | None]:
    """The commits of this clone that the remote is known to hold, and its default branch."""
    url = url or repository.ask("remote", "get-url", "--push", "--", remote) or remote
    told = _present(repository, (ref.remote for ref in refs if ref.remote))
    rows = repository.run("for-each-ref", "--format=%(objectname)\t%(refname)", f"refs/remotes/{remote}/")
    tracked = _by_name(rows.replace(f"\trefs/remotes/{remote}/", "\trefs/heads/"))
    tracked.pop("refs/heads/HEAD", None)  # Only another name for one of them.
    if not tracked:
        published, default = _never_fetched(repository, url)
        return published | told, default
    stale = {ref.name for ref in refs if ref.name in tracked and _contradicts(repository, ref, tracked[ref.name], told)}
    published = told | {commit for name, commit in tracked.items() if name not in stale}
    elsewhere = url != repository.ask("remote", "get-url", "--", remote)
    in_doubt = stale or elsewhere or _seem_fetched(repository, unpublished(repository, heads, published), refs)
    if in_doubt and (held := _ask(repository, url)) is not None:
        if not held:
            return told, None
        known = _present(repository, held.values())
        # A branch whose tip this clone lacks is taken to have moved on from where it was last seen.
        behind = {commit for name, commit in tracked.items() if name in held and held[name] not in known}
        published = told | known | (set() if elsewhere else behind)
    return published, repository.default_branch(remote)


def unpublished(repository: Repository, heads: Iterable[str], published: Iterable[str], *options: str) -> list[str]:
    return _rev_list(repository, [*heads, *(f"^{commit}" for commit in published)], "--ignore-missing", *options)


def _contradicts(repository: Repository, ref: Ref, tracked: str, present: Collection[str]) -> bool:
    """Whether git says that the branch is gone, or has lost the commit that it was last seen at."""
    if ref.remote in present:
        return ref.remote != tracked and bool(unpublished(repository, [tracked], [ref.remote], "-1"))
    return set(ref.remote) == {"0"}


def _seem_fetched(repository: Repository, commits: Collection[str], refs: Sequence[Ref]) -> bool:
    """Tags and shallow fetches bring commits that no tracking branch has. Git has spoken for the tags in this push."""
    pushed = {ref.name for ref in refs}
    tags = _by_name((repository.ask("show-ref", "--tags", "--dereference") or "").replace(" ", "\t"))
    tagged = {commit for name, commit in tags.items() if name.removesuffix("^{}") not in pushed}
    return not (tagged | repository.shallow_edge()).isdisjoint(commits)


def _never_fetched(repository: Repository, url: str) -> tuple[set[str], str | None]:
    """Also for a bare URL. Unasked, the remote's whole history would count as new."""
    held = _ask(repository, url)
    if held == {}:
        return set(), None
    held = held or {}
    known = _present(repository, held.values())
    default = next((held[name] for name in ("HEAD", "refs/heads/main", "refs/heads/master") if name in held), None)
    if default in known:
        return known, default
    # It is ahead of this clone or out of reach, so the remotes that were fetched stand in for it.
    others = repository.run("for-each-ref", "--format=%(objectname)", "refs/remotes/").split()
    return known.union(others), repository.default_branch(repository.main_remote())


def _ask(repository: Repository, url: str) -> Mapping[str, str] | None:
    """None if the remote is out of reach."""
    try:
        rows = repository.run("ls-remote", "--", url, "HEAD", "refs/heads/*", "refs/tags/*", timeout=_ASKING_SECONDS)
    except GitError:
        return None
    return _by_name(rows)


def _by_name(rows: str) -> dict[str, str]:
    return {name: commit for commit, _, name in (row.partition("\t") for row in rows.split("\n")) if name}


def _present(repository: Repository, ids: Iterable[str]) -> set[str]:
    """The commits among `ids`, or tagged by them, that this clone has. A partial clone does not fetch the others."""
    return set(_rev_list(repository, ids, "--no-walk", "--ignore-missing", "--missing=allow-any"))


def _rev_list(repository: Repository, revisions: Iterable[str], *options: str) -> list[str]:
    stdin = "".join(f"{revision}\n" for revision in revisions).encode()
    return repository.run("rev-list", *options, "--stdin", stdin=stdin).split()
