"""Runs the CI file of `reviewer init` under gitlab-ci-local, against the stand-in for GitLab: `make gitlab`.

It needs gitlab-ci-local and rsync on the PATH. The job runs in a shell, not in its image, and installs this
repository's last commit from the package index.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.pull_request import START

ROOT = Path(__file__).parents[2]
TEAM_FILE = """\
include:
  - local: .gitlab/reviewer.yml
default:
  before_script: [echo THE-TEAMS-SETUP]
tests:
  script: [echo tested]
"""


@pytest.fixture
def default_host():
    return "gitlab"


def pipeline(pr, variables, *args):
    given = [f"--variable={name}={value}" for name, value in variables.items()]
    offline = ["--force-shell-executor", "--no-color", f"--home={pr.folder / 'home'}"]
    command = ["gitlab-ci-local", *offline, *given, *args]
    return subprocess.run(command, cwd=pr.checkout.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def report(pr, job):
    [file] = (pr.checkout.path / ".gitlab-ci-local/artifacts" / job).rglob("gl-code-quality-report.json")
    return json.loads(file.read_text("utf-8"))


def test_the_pipeline_gates_keeps_the_teams_jobs_and_leaves_both_reports(pr, cli):
    pr.open(before={".gitlab-ci.yml": TEAM_FILE})
    pr.checkout.git("pull", "-q", "origin", "work")
    pr.checkout.git("remote", "set-url", "origin", f"{pr.host.url}/acme/shop.git")
    cli("init", "--host", "gitlab", "--workflow", "required", "--action", f"{ROOT.as_uri()}@HEAD")
    pr.checkout.git("add", ".gitlab")
    secrets = {name: os.environ[name] for name in ("GITLAB_TOKEN", "CI_API_V4_URL", "REVIEWER_API_KEY")}

    def merge_request(*args):
        kind = {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_COMMIT_BRANCH": ""}
        return pipeline(pr, pr.event() | secrets | kind, *args)

    done = merge_request()
    assert (done.returncode, len(pr.threads)) == (1, 1), done.stdout
    assert "PASS  tests" in done.stdout
    assert [line for line in done.stdout.splitlines() if line.startswith("reviewer") and "THE-TEAMS" in line] == []
    assert [item["check_name"] for item in report(pr, "reviewer")] == ["logic-error"]

    pr.push({"cart.py": START})
    done = merge_request("reviewer")
    assert (done.returncode, "Fixed (1)" in pr.summary) == (0, True), done.stdout

    done = pipeline(pr, secrets | {"CI_COMMIT_BRANCH": "main", "CI_DEFAULT_BRANCH": "main"})
    assert (done.returncode, report(pr, "reviewer-baseline")) == (0, []), done.stdout
    assert "PASS  tests" in done.stdout
