"""Gets a pull request as git objects. Nothing of it is checked out."""

import base64
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from reviewer.domain import Change
from reviewer.domain.errors import ReviewerError
from reviewer.git.changes import commits_change, no_change
from reviewer.git.process import config_variables
from reviewer.git.repository import GitError, NotARepositoryError, Repository, open_repository
from reviewer.git.snapshots import TreeSnapshot
from reviewer.github.event import Pull


@dataclass(frozen=True)
class Checkout:
    repository: Repository
    pull: Pull
    head: str
    remote: str
    env: Mapping[str, str]
    tip: str  # Of the base branch.
    notices: tuple[str, ...]

    def rules(self) -> Change:
        """No change, under the rules at the tip."""
        return no_change(TreeSnapshot(self.repository, self.tip))

    def change(self) -> Change:
        """What the head adds to the base, under those rules."""
        base = self.repository.merge_base(self.tip, self.head, remote=self.remote, env=self.env)
        change = commits_change(self.repository, base, self.head, TreeSnapshot(self.repository, self.tip))
        return replace(change, intent=self.pull.intent, notices=(*change.notices, *self.notices))


@contextmanager
def fetched(name: str, pull: Pull, head: str, token: str) -> Iterator[Checkout]:
    with ExitStack() as stack:
        try:
            repository = stack.enter_context(open_repository())
        except NotARepositoryError:
            raise ReviewerError(f"Run this in a clone of {name} (in a workflow, after actions/checkout).") from None
        remote, env = _remote(repository, name), _credentials(pull, token)
        tip, notices = _fetch(repository, remote, pull, head, env)
        yield Checkout(repository, pull, head, remote, env, tip, tuple(notices))


def _fetch(repository: Repository, remote: str, pull: Pull, head: str, env: dict[str, str]) -> tuple[str, list[str]]:
    """The tip of the base branch, and a notice if the remote could not be asked for it."""
    missing = [] if repository.find_commit(head) else [head]
    depth = ["--depth=50"] if repository.run("rev-parse", "--is-shallow-repository") == "true" else []
    try:
        repository.fetch(*depth, "--", remote, f"refs/heads/{pull.base}", *missing, env=env)
        return repository.commit("FETCH_HEAD"), []
    except GitError as error:
        if missing or not repository.find_commit(pull.base_sha):
            raise ReviewerError(f"The pull request could not be fetched; it needs `contents: read`. {error}") from None
    branches = (f"refs/remotes/{remote}/{pull.base}", f"refs/heads/{pull.base}")
    later = repository.run("for-each-ref", "--format=%(objectname)", "--contains", pull.base_sha, *branches).split()
    tip = later[-1] if later else pull.base_sha
    return tip, [f"{pull.base} could not be fetched, so its rules were read at {tip[:7]}."]


def _remote(repository: Repository, name: str) -> str:
    """In a contributor's clone `origin` is the fork, whose branches are not the base's."""
    for line in repository.run("remote", "--verbose").splitlines():
        remote, url = line.split()[:2]
        if url.replace(":", "/").lower().rstrip("/").removesuffix(".git").endswith(f"/{name.lower()}"):
            return remote
    return "origin"


def _credentials(pull: Pull, token: str) -> dict[str, str]:
    """Git settings that send the token to its own server alone, and are in no file or command line."""
    key = f"http.{urljoin(os.getenv('GITHUB_SERVER_URL') or pull.url, '/')}.extraheader"
    header = f"Authorization: Basic {base64.b64encode(f'x-access-token:{token}'.encode()).decode()}"
    # The empty value drops the header that actions/checkout left, since GitHub refuses two.
    return config_variables([(key, ""), (key, header)])
