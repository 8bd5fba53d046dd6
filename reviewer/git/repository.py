"""A git repository, opened so that nothing is written to it."""

import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from reviewer.domain import split_lines
from reviewer.domain.errors import ReviewerError
from reviewer.git.process import GitError, Process, output_of, start_git
from reviewer.git.text import decode_names
from reviewer.settings.folders import check_cache_is_outside

_DEEPENING = (50, 500, 5000)
_FETCH_SECONDS = 300
_NOBODY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "reviewer"), ("EMAIL", "reviewer@invalid"), ("DATE", "@0 +0000"))
}


class NotARepositoryError(ReviewerError):
    pass


class UnreadableObjectError(ReviewerError):
    def __init__(self, object_id: str) -> None:
        super().__init__(f"git cannot read object {object_id}. Run `git fetch` or `git fsck`.")


class Repository:
    """Objects that a review needs to make, such as the tree of uncommitted work, go to a scratch folder."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        question = start_git(folder, "rev-parse", "--is-inside-work-tree", "--git-path", "objects", "--show-cdup")
        try:
            inside, objects, *up = os.fsdecode(output_of(question, "rev-parse")).split("\n")
        except GitError as error:
            if "not a git repository" in str(error):
                raise NotARepositoryError(f"{folder} is not in a git repository. Run this inside one.") from None
            raise
        self.root = folder.joinpath(*up).resolve()
        self.has_worktree = inside == "true"
        self.scratch = scratch
        self._objects = (folder / objects).resolve()
        self.is_partial = any(self._objects.glob("pack/*.promisor"))
        self._reader: Process | None = None
        self._reader_lock = threading.Lock()
        (scratch / "objects" / "info").mkdir(parents=True)
        (scratch / "objects" / "info" / "alternates").write_bytes(_quoted(self._objects) + b"\n")

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> Process:
        return start_git(self.root, *args, env={"GIT_OBJECT_DIRECTORY": str(self.scratch / "objects"), **(env or {})})

    def run_bytes(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> bytes:
        return output_of(self.start(*args, env=env), args[0], stdin, timeout)

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> str:
        return decode_names(self.run_bytes(*args, stdin=stdin, env=env, timeout=timeout)).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """For the commands that fail when they find nothing."""
        try:
            return self.run(*args)
        except GitError:
            return None

    def git_path(self, name: str) -> Path:
        return self.root / os.fsdecode(self.run_bytes("rev-parse", "--git-path", name).removesuffix(b"\n"))

    def blob(self, object_id: str, limit: int) -> bytes | None:
        """None past `limit` bytes. One long-lived git process serves all calls."""
        with self._reader_lock:
            # It is kept only after a whole answer, so an oversized blob or Ctrl-C leaves nothing half read.
            reader, self._reader = self._reader, None
            if reader is None or reader.poll() is not None:
                reader = self.start("cat-file", "--batch")
            with suppress(OSError, ValueError):
                reader.stdin.write(f"{object_id}\n".encode())
                reader.stdin.flush()
                size = int(reader.stdout.readline().rpartition(b" ")[2])
                if size > limit:
                    return None
                data = reader.stdout.read(size)
                if reader.stdout.read(1):
                    self._reader = reader
                    return data
            raise UnreadableObjectError(object_id)

    def prefetch(self, old: str, new: str, globs: Sequence[str] = ()) -> None:
        """In a partial clone, fetches the files that differ between two trees at once. Git would go one by one."""
        if self.is_partial:  # To count lines, git first asks for all the blobs that it lacks.
            self.run("diff-tree", "-r", "--shortstat", "--no-ext-diff", "--no-textconv", old, new, "--", *globs)

    def missing_objects(self, tree: str) -> set[str]:
        """Returns the ids of the objects in a tree that a partial clone has not fetched."""
        listed = self.run("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", tree, "--")
        return {line[1:] for line in listed.split("\n") if line.startswith("?")}

    def find_commit(self, ref: str) -> str | None:
        found = self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return found if found and found.isalnum() else None  # Git passes the caret of `^main` through.

    def commit(self, ref: str) -> str:
        """Returns the commit's id. A CI checkout often has a branch only as the remote's, so that is tried next."""
        found = self.find_commit(ref)
        if not found and ref != "HEAD":
            found = self.find_commit(f"refs/remotes/origin/{ref}")
        if found:
            return found
        if ".." in ref:
            raise ReviewerError(f"{ref!r} is a range. Give its two ends separately: --base REF --head REF.")
        raise ReviewerError(f"{ref!r} is not a known commit. Check its spelling, or fetch it (in CI: fetch-depth: 0).")

    def tree_of(self, commit: str) -> str:
        return self.run("rev-parse", f"{commit}^{{tree}}")

    def empty_tree(self) -> str:
        return self.run("mktree")

    def scratch_commit(self, tree: str, *parents: str, message: str) -> str:
        options = (f"-p{parent}" for parent in parents)
        return self.run("commit-tree", "--no-gpg-sign", "-m", message, *options, tree, env=_NOBODY)

    def main_remote(self) -> str:
        return self._remotes[0] if len(self._remotes) == 1 else "origin"

    @cached_property
    def _remotes(self) -> list[str]:
        return split_lines(self.run("remote"))

    def default_branch(self, remote: str) -> str | None:
        """The full name of that remote's default branch."""
        return self._default_in(f"refs/remotes/{remote}")

    @cached_property
    def base_branch(self) -> str | None:
        """The full name of the branch that HEAD will be merged into, if no other is named."""
        remote = self.main_remote()
        own = self.default_branch(remote)
        return self.upstream_branch(remote, own, ["HEAD"]) or own or self._default_in("refs/heads")

    def upstream_branch(self, remote: str, own: str | None, branches: Sequence[str]) -> str | None:
        """Where `remote` is a fork whose default branch is `own`, the default branch of the original.

        That is one which any of `branches` tracks, or one that `own` lags behind on a remote with a usual name.
        """
        for other in self._remotes:
            theirs = self.default_branch(other) if other != remote else None
            if not theirs:
                continue
            tracked = (self.ask("rev-parse", "--symbolic-full-name", f"{branch}@{{upstream}}") for branch in branches)
            if self.target_of(theirs) in tracked:
                return theirs
            # With no branch, a default branch is being pushed. From `origin`, that publishes a mirror.
            is_usual = other == "upstream" or (other == "origin" and bool(branches))
            if is_usual and (not own or self.ask("merge-base", "--is-ancestor", own, theirs) is not None):
                return theirs
        return None

    def target_of(self, ref: str) -> str:
        """The branch that a name such as `refs/remotes/origin/HEAD` stands for."""
        return self.ask("symbolic-ref", "--quiet", ref) or ref

    def _default_in(self, folder: str) -> str | None:
        existing = set(self.run("for-each-ref", "--format=%(refname)", folder).split("\n"))
        for name in ("HEAD", "main", "master"):
            if f"{folder}/{name}" in existing:
                return f"{folder}/{name}"
        rare = (self.ask("config", "init.defaultBranch"), "trunk", "develop") if any(existing) else ()
        return next((f"{folder}/{name}" for name in rare if f"{folder}/{name}" in existing), None)

    def merge_base(
        self, base: str, head: str, *, remote: str | None = None, env: Mapping[str, str] | None = None
    ) -> str:
        """In a shallow clone, history is fetched until the answer is certain."""
        for depth in (*_DEEPENING, None):
            found = self.ask("merge-base", base, head)
            if found and found in (base, head):
                return found
            edge = self.shallow_edge()
            if edge:  # A nearer common ancestor can hide behind any cut that lies above the one found.
                excluded = [f"^{found}"] if found else []
                edge &= set(self.run("rev-list", base, head, *excluded, "--").split())
            if found and not edge:
                return found
            if not edge:
                raise ReviewerError(f"{base[:10]} and {head[:10]} share no history. Check --base.")
            if depth is None:
                break
            try:
                self.fetch(f"--deepen={depth}", "--no-write-fetch-head", remote or self.main_remote(), *edge, env=env)
            except GitError:
                break
        raise ReviewerError(
            "This clone is too shallow to hold the merge base. Run `git fetch --unshallow` (in CI: fetch-depth: 0)."
        )

    def shallow_edge(self) -> set[str]:
        file = self.git_path("shallow")
        return set(file.read_text("ascii").split()) if file.exists() else set()

    def fetch(self, *args: str, env: Mapping[str, str] | None = None) -> None:
        """The one operation that writes to the repository."""
        fetch = ("-c", f"core.hooksPath={os.devnull}", "fetch", "-q", "--no-tags", "--no-recurse-submodules", *args)
        output_of(start_git(self.root, *fetch, env=env), "fetch", timeout=_FETCH_SECONDS)

    def close(self) -> None:
        self._reader = None


@contextmanager
def open_repository(folder: Path = Path()) -> Iterator[Repository]:
    if not folder.is_dir():
        raise ReviewerError(f"{folder} is not a folder.")
    with tempfile.TemporaryDirectory(prefix="reviewer-", ignore_cleanup_errors=True) as scratch:
        repository = Repository(folder.resolve(), Path(scratch))
        if repository.has_worktree:
            check_cache_is_outside(repository.root)
        try:
            yield repository
        finally:
            repository.close()


def _quoted(path: Path) -> bytes:
    """Quotes a path as git reads it in a file of one path a line."""
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"' + escaped + b'"'
