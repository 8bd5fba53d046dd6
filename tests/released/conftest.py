"""These tests use only the public surface: the command, `import reviewer` and HTTP. Never weaken one."""

import pytest

from tests.released.shop import AFTER, BEFORE, Jobs, files_in, find_faults
from tests.support.github_server import NAME, TOKEN, GitHubServer
from tests.support.repository import Repo


@pytest.fixture
def shop(repo, model, monkeypatch):
    """The team's files on main and a faulty change on `work`, with fixed dates so that commit ids repeat."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-11-01T12:00:00Z")
    for name in ("REVIEWER_PRICE_INPUT", "REVIEWER_PRICE_OUTPUT"):
        monkeypatch.setenv(name, "1")
    monkeypatch.delenv("REVIEWER_MODEL")
    model.default = find_faults
    repo.change(BEFORE | files_in("team"), AFTER)
    return repo


@pytest.fixture
def jobs(shop, tmp_path, cli, monkeypatch):
    """The shop's change as a pull request, seen from a runner's checkout."""
    checkout = Repo(tmp_path / "checkout")
    checkout.git("remote", "add", "origin", str(shop.path))
    monkeypatch.chdir(checkout.path)
    with GitHubServer(shop.path / ".git") as github:
        github.head, github.pushed_at = shop.git("rev-parse", "HEAD"), github.now()
        variables = {"API_URL": f"{github.url}/api/v3", "SERVER_URL": github.url, "REPOSITORY": NAME, "TOKEN": TOKEN}
        for name, value in variables.items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        yield Jobs(github, tmp_path, cli, monkeypatch)
