"""`reviewer gitea` and its workflow, where no Gitea is needed."""

import json

import pytest
import yaml

NOBODY = "http://127.0.0.1:9/api/v1"


@pytest.mark.parametrize(
    ("token", "url", "code", "words"),
    [
        ("", NOBODY, 2, "GITEA_TOKEN"),
        ("\ufefftoken", NOBODY, 2, "GITEA_TOKEN"),
        ("token", "", 2, "GITEA_API_URL"),
        ("token", "127.0.0.1:9", 2, "GITEA_API_URL"),
        ("token", "http://127.0.0.1:port", 2, "GITEA_API_URL"),
        ("token\r\n", "http://127.0.0.1:9/ ", 3, "Gitea did not answer"),
    ],
)
def test_a_wrong_setting_is_named(repo, cli, monkeypatch, pauses, token, url, code, words):
    monkeypatch.setenv("GITEA_TOKEN", token)
    monkeypatch.setenv("GITEA_API_URL", url)
    result = cli("gitea", "--pr", 1, "--repo", "acme.org/shop")
    assert (result.exit_code, words in result.stderr, "Traceback" in result.stderr) == (code, True, False)


def test_a_comment_on_an_issue_is_left_alone(repo, cli, monkeypatch, tmp_path):
    event = {"action": "created", "comment": {"id": 1}, "issue": {"number": 1, "pull_request": None}}
    (tmp_path / "event.json").write_text(json.dumps(event), encoding="utf-8")
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    result = cli("gitea", "--repo", "acme/shop")
    assert (result.exit_code, "nothing was done" in result.stderr) == (0, True)


@pytest.mark.parametrize(
    ("kind", "gate"),
    [("required", {"verdict-in": "status"}), ("advisory", {"fail-on": "never", "on-incomplete": "warn"})],
)
def test_init_writes_the_workflow_for_the_chosen_provider(repo, cli, kind, gate):
    action = "https://example.com:3000/acme/diff-reviewer@v1"
    result = cli("init", "--host", "Gitea", "--workflow", kind, "--provider", "gemini", "--action", action)
    assert (result.exit_code, "REVIEW_BOT_TOKEN" in result.stdout) == (0, True)
    workflow = yaml.safe_load((repo.path / ".gitea/workflows/reviewer.yml").read_text(encoding="utf-8"))
    assert list(workflow[True]) == ["pull_request_target", "issue_comment"]  # YAML reads `on` as true.
    step = workflow["jobs"]["review"]["steps"][-1]
    secrets = {"github-token": "${{ secrets.REVIEW_BOT_TOKEN }}", "api-key": "${{ secrets.GEMINI_API_KEY }}"}
    assert step == {"uses": action, "with": {"host": "gitea", "provider": "gemini"} | secrets | gate}


def test_init_does_not_hide_the_workflows_that_gitea_runs_from_githubs_folder(repo, cli):
    repo.commit({".github/workflows/tests.yml": "on: push\n"})
    assert "Wrote .github/workflows/reviewer.yml" in cli("init", "--host", "gitea").stdout
    assert not (repo.path / ".gitea").exists()
