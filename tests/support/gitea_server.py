"""A real Gitea on loopback, for the tests that `make gitea` runs. TEST_GITEA names its executable.

Import the fixture `gitea` into a conftest. It gives one server for the whole session, and skips where there is none.
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx2
import pytest

PROGRAM = os.getenv("TEST_GITEA")
PASSWORD = "only-for-tests"
BOT_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"]  # As docs/gitea.md gives them.
CONFIG = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


class Gitea:
    """The organisation `acme` with its `owner`, a `reader`, and a team of writers: maintainer, author, review-bot."""

    def __init__(self, url, admin_token):
        self.url = url
        self.tokens = {"admin": admin_token}
        self.http = httpx2.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60)
        self._repositories = count(1)
        for login in ("owner", "maintainer", "author", "reader"):
            self.add_user(login)
        self.add_user("review-bot", BOT_SCOPES)
        self.api("owner", "POST", "/orgs", username="acme")
        self.add_team("developers", "write", "maintainer", "author", "review-bot")
        self.add_team("guests", "read", "reader")

    def request(self, login, verb, path, /, **body):
        return self.http.request(
            verb, path, json=body or None, headers={"Authorization": f"token {self.tokens[login]}"}
        )

    def api(self, login, verb, path, /, **body):
        """Sends a request that must succeed, and returns its JSON."""
        response = self.request(login, verb, path, **body)
        assert response.is_success, f"{verb} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def add_user(self, login, scopes=("all",)):
        account = {"username": login, "email": f"{login}@example.com", "password": PASSWORD}
        self.api("admin", "POST", "/admin/users", **account, must_change_password=False)
        token = {"name": "tests", "scopes": scopes}
        self.tokens[login] = self.http.post(f"/users/{login}/tokens", json=token, auth=(login, PASSWORD)).json()["sha1"]

    def add_team(self, name, access, *members, all_repositories=True):
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls", "repo.actions"), access)
        team = {"name": name, "permission": access, "units_map": units, "includes_all_repositories": all_repositories}
        number = self.api("owner", "POST", "/orgs/acme/teams", **team)["id"]
        for login in members:
            self.api("owner", "PUT", f"/teams/{number}/members/{login}")
        return number

    def add_repository(self):
        """Makes an empty private repository of acme, and returns its OWNER/NAME."""
        number = next(self._repositories)
        short_name = "shop" if number == 1 else f"shop{number}"
        return self.api("owner", "POST", "/orgs/acme/repos", name=short_name, private=True)["full_name"]

    def grant(self, repository, login, permission):
        self.api("owner", "PUT", f"/repos/{repository}/collaborators/{login}", permission=permission)

    def push_url(self, repository, login="author"):
        return self.url.replace("//", f"//{login}:{self.tokens[login]}@") + f"/{repository}.git"


def wait_for(condition, seconds=60):
    """Returns the first true answer. Gitea does much of its work in queues, after it has answered."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "Gitea did not get there in time."
        time.sleep(0.1)
    return answer


@contextmanager
def running_gitea():
    import pwd  # Windows has none.

    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        home = Path(name)
        account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())  # Gitea refuses root.
        port = _free_port()
        (home / "app.ini").write_text(CONFIG.format(user=account.pw_name, port=port), encoding="utf-8")
        program = shutil.copy(PROGRAM, home)  # `nobody` may not reach the cache.
        process = {"cwd": home, "env": {"HOME": name, "USER": account.pw_name, "PATH": os.environ["PATH"]}}
        if os.getuid() == 0:
            for path in (home, home / "app.ini"):
                os.chown(path, account.pw_uid, account.pw_gid)
            process |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        command = [program, "--work-path", home, "--config", home / "app.ini"]
        subprocess.run([*command, "migrate"], check=True, **process)
        admin = ["--admin", "--username", "admin", "--password", PASSWORD, "--email", "admin@example.com"]
        create = [*command, "admin", "user", "create", *admin, "--access-token"]
        created = subprocess.run(create, check=True, stdout=subprocess.PIPE, text=True, **process)
        with subprocess.Popen([*command, "web"], **process) as server:
            try:
                wait_for(lambda: server.poll() is not None or _listens(port))
                gitea = Gitea(f"http://127.0.0.1:{port}", admin_token=created.stdout.split()[-1])

                yield gitea
            finally:
                server.kill()


@pytest.fixture(scope="session")
def gitea():
    if not PROGRAM:
        pytest.skip("It needs a real Gitea: run `make gitea`.")
    with running_gitea() as server:
        yield server


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
