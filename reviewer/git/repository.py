"""A git repository, opened so that nothing is written to it."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

from reviewer.errors import ReviewerError

try:
    from git import Git
    from git.exc import GitCommandError
except ImportError as missing:
    raise ReviewerError("git was not found. Install it and put it on the PATH.") from missing

_FIXED_CONFIG = (
    "core.quotepath=false",
    "diff.suppressBlankEmpty=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
)
_USUAL_DEFAULTS = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_DEEPENING = (50, 500, 5000)


class GitError(ReviewerError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotARepositoryError(ReviewerError):
    pass


class Repository:
    """Objects that a review needs to make, such as the tree of uncommitted work, go to a scratch folder."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.scratch = scratch
        self._git = _git_in(folder)
        self._blob_lock = threading.Lock()
        self.root, self._objects = self._locate(folder)
        (scratch / "objects" / "info").mkdir(parents=True)
        (scratch / "objects" / "info" / "alternates").write_bytes(os.fsencode(self._objects) + b"\n")
        self._git = _git_in(self.root)
        self._git.update_environment(GIT_OBJECT_DIRECTORY=str(scratch / "objects"))

    def _locate(self, folder: Path) -> tuple[Path, Path]:
        try:
            answer = self.run("rev-parse", "--is-inside-work-tree", "--git-path", "objects", "--show-cdup")
        except GitError as error:
            if "not a git repository" in str(error):
                raise NotARepositoryError(f"{folder} is not in a git repository. Use --diff for a patch.") from None
            raise
        _, objects, *up = answer.split("\n")
        return folder.joinpath(*up).resolve(), (folder / objects).resolve()

    def run(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
        return self.run_bytes(*args, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def run_bytes(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
        process = self.start(*args, env=env)
        output, errors = process.communicate(stdin)
        if process.returncode:
            raise GitError(f"git {args[0]}: {errors.decode(errors='replace').strip()}", process.returncode)
        return bytes(output)

    def start(self, *args: str, env: dict[str, str] | None = None) -> Git.AutoInterrupt:
        """A running git with all three streams piped. It is ended when the result is dropped."""
        config = [word for setting in _FIXED_CONFIG for word in ("-c", setting)]
        command = [Git.GIT_PYTHON_GIT_EXECUTABLE, *config, *args]
        return self._git.execute(command, as_process=True, istream=PIPE, env=env)

    def blob(self, object_id: str, limit: int) -> bytes | None:
        """None past `limit` bytes. Two long-lived git processes serve all calls."""
        with self._blob_lock:
            try:
                if self._git.get_object_header(object_id)[2] > limit:
                    return None
                return self._git.get_object_data(object_id)[3]
            except (ValueError, OSError, GitCommandError) as error:
                raise ReviewerError(f"git cannot read object {object_id}. Run `git fetch` or `git fsck`.") from error

    def find_commit(self, ref: str) -> str | None:
        try:
            return self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except GitError:
            return None

    def commit(self, ref: str) -> str:
        if found := self.find_commit(ref):
            return found
        raise ReviewerError(f"{ref!r} is no commit here. Check its spelling, or fetch it (in CI: fetch-depth: 0).")

    def empty_tree(self) -> str:
        return self.run("mktree")

    def default_branch(self) -> str | None:
        listed = self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes/origin")
        names = set(listed.split("\n"))
        return next((name for name in _USUAL_DEFAULTS if name in names), None)

    def merge_base(self, base: str, head: str) -> str:
        """In a shallow clone, history is fetched until the two commits meet."""
        for depth in (*_DEEPENING, None):
            try:
                return self.run("merge-base", base, head)
            except GitError:
                if self.run("rev-parse", "--is-shallow-repository") != "true":
                    raise ReviewerError(f"{base[:10]} and {head[:10]} share no history. Check --base.") from None
            try:
                if depth:
                    self.fetch(f"--deepen={depth}", "origin", base, head)
            except GitError:
                break
        raise ReviewerError(
            "This clone is too shallow to hold the merge base. Run `git fetch --unshallow` (in CI: fetch-depth: 0)."
        )

    def fetch(self, *args: str, env: dict[str, str] | None = None) -> None:
        """The one operation that writes to the repository."""
        lasting = {"GIT_OBJECT_DIRECTORY": str(self._objects), "GIT_TERMINAL_PROMPT": "0"}
        self.run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *args, env=lasting | (env or {}))

    def close(self) -> None:
        self._git.clear_cache()


def _git_in(folder: Path) -> Git:
    git = Git(folder)
    git.update_environment(GIT_DIFF_OPTS="", GIT_OPTIONAL_LOCKS="0")
    return git


@contextmanager
def open_repository(folder: Path = Path()) -> Iterator[Repository]:
    if not folder.is_dir():
        raise ReviewerError(f"{folder} is not a folder.")
    with tempfile.TemporaryDirectory(prefix="reviewer-", ignore_cleanup_errors=True) as scratch:
        repository = Repository(folder.resolve(), Path(scratch))
        try:
            yield repository
        finally:
            repository.close()
