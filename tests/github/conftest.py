import json
import re
import shutil
from itertools import count

import pytest

from reviewer.gate.gatekeeper import run_gate
from reviewer.gate.host import Trigger
from reviewer.gate.publisher import Publisher
from reviewer.gate.reviewing import Options
from reviewer.hosts.github.client import GitHub
from reviewer.hosts.github.payloads import parse_comment
from tests.support.github_server import NAME, TOKEN, GitHubServer
from tests.support.model_server import issue, issues, prompt_of
from tests.support.repository import Repo

FAULT = "    return total / 0"
START = "def price(total):\n    return total\n"
FAULTY = f"def price(total):\n{FAULT}\n"


class PullRequest:
    """An author's repository that stands for the hosted one, a runner's checkout of it, and the events between."""

    def __init__(self, folder, server, author, cli, monkeypatch):
        self.folder, self.github, self.author, self.cli, self.monkeypatch = folder, server, author, cli, monkeypatch
        self.checkout = Repo(folder / "checkout")
        self.checkout.git("remote", "add", "origin", str(author.path))
        monkeypatch.chdir(self.checkout.path)
        self.runs = count()

    def open(self, after=None, before=None):
        self.author.commit({"cart.py": START} | (before or {}), "Start")
        self.author.git("checkout", "-q", "-b", "work")
        return self.push({"cart.py": FAULTY} if after is None else after)

    def push(self, files):
        self.github.head, self.github.pushed_at = self.author.commit(files), self.github.now()
        return self.github.head

    def commit_on(self, branch, files):
        self.author.git("checkout", "-q", branch)
        self.author.commit(files)
        self.author.git("checkout", "-q", "work")

    def event(self, action="synchronize"):
        return {"action": action, "pull_request": self.github.pull()}

    def comment(self, body, login="maintainer", thread=None):
        """Writes a comment and returns its event."""
        place = {"pull_request": self.github.pull()} if thread else {"issue": {"number": 7, "pull_request": {}}}
        return {"action": "created", "comment": self.github.add_comment(login, body, thread)} | place

    def say(self, body, login="maintainer", thread=None):
        return self.run(event=self.comment(body, login, thread))

    def meanwhile(self, body=None):
        """A command's job, or else a review's, from a server's thread while another job holds the command line."""
        comment = body and parse_comment(self.comment(body)["comment"], inline=False)
        run_gate(Publisher(GitHub(NAME, 7), Trigger(comment=comment), print), Options({"no_cache": True}))

    def once_before(self, pattern, action):
        def before(request):
            if re.search(pattern, request):
                self.github.before = lambda _: None
                action()

        self.github.before = before

    def run(self, *args, event=None):
        """A job on a new runner, so with an empty cache."""
        job = self.folder / f"job{next(self.runs)}"
        job.mkdir()
        files = {"EVENT_PATH": json.dumps(event or self.event()), "OUTPUT": "", "STEP_SUMMARY": ""}
        for name, text in files.items():
            (job / name).write_text(text, encoding="utf-8")
            self.monkeypatch.setenv(f"GITHUB_{name}", str(job / name))
        self.monkeypatch.setenv("REVIEWER_CACHE_DIR", str(job / "cache"))
        result = self.cli("github", *args)
        result.outputs = dict(line.split("=", 1) for line in (job / "OUTPUT").read_text("utf-8").splitlines())
        result.job_summary = (job / "STEP_SUMMARY").read_text("utf-8")
        shutil.rmtree(job)
        return result

    def status(self, sha=None):
        ours = [status for status in self.github.statuses if status["sha"] == (sha or self.github.head)]
        return ours[-1] if ours else {"state": None}

    @property
    def state(self):
        return self.status()["state"]

    def own(self, comments):
        return [comment for comment in comments if comment["user"]["login"] == self.github.login]

    @property
    def summary(self):
        """What people see of the one summary."""
        [summary] = [c for c in self.own(self.github.conversation) if c["body"].startswith("<!-- diff-reviewer:summ")]
        return summary["body"].partition("\n")[2]

    @property
    def threads(self):
        return [comment for comment in self.own(self.github.inline) if "in_reply_to_id" not in comment]

    @property
    def ids(self):
        return re.findall(r"^- \*\*.*? · `([0-9a-f]{8})`", self.summary, re.MULTILINE)

    @property
    def writes(self):
        return [request for request in self.github.requests if not request.startswith("GET")]


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("reviewer.hosts.github.api.pause", taken.append)
    return taken


@pytest.fixture
def pr(tmp_path, monkeypatch, cli, model, pauses):
    """Unscripted, the model reports the division by zero wherever it is shown one."""

    def find(request):
        shown = re.search(rf"\+.*{re.escape(FAULT)}", prompt_of(request))
        return issues(issue(FAULT, "cart.py", suggestion="    return total")) if shown else issues()

    model.default = find
    author = Repo(tmp_path / "author")
    with GitHubServer(author.path / ".git") as server:
        settings = {"API_URL": f"{server.url}/api/v3", "SERVER_URL": server.url, "REPOSITORY": NAME, "TOKEN": TOKEN}
        for name, value in settings.items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        yield PullRequest(tmp_path, server, author, cli, monkeypatch)


@pytest.fixture
def no_key(monkeypatch, model):
    """Call it to take the model away; what it returns brings the model back."""

    def remove():
        for name in ("BASE_URL", "API_KEY", "MODEL"):
            monkeypatch.delenv(f"REVIEWER_{name}")
        return lambda: monkeypatch.setenv("REVIEWER_BASE_URL", model.url)

    return remove
