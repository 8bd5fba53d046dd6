import json

import pytest

from tests.support.model_server import Reply, error, issues

RULES = """
rules:
  - {id: no-print, severity: high, description: Use the logger., languages: [python], pattern: print($$$A)}
"""


@pytest.fixture
def history(repo):
    """Three commits and a merge of two more, under a rule that is not yet committed."""
    repo.commit({"a.py": "x = 1\n"}, "Start")
    repo.commit({"a.py": "print(1)\nprint(2)\n", ".reviewer.yml": "rules: [broken"}, "Say \x1b[31mhello")
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"b.py": "print(3)\n"}, "Try")
    repo.commit({"b.py": "y = 3\n"}, "Tidy")
    repo.git("checkout", "-q", "main")
    repo.commit({"c.py": "z = 1\n"}, "Meanwhile")
    repo.git("merge", "-q", "-m", "Merge", "side")
    repo.write({".reviewer.yml": RULES})
    return repo


@pytest.fixture
def replay(cli, history):
    def run(*args):
        result = cli("replay", "--format", "json", *args)
        assert result.stdout, result.stderr
        return json.loads(result.stdout) | {"exit_code": result.exit_code}

    return run


@pytest.mark.parametrize(
    ("args", "verdicts"),
    [
        ([], ["blocked", "pass", "pass", "pass"]),
        (["--last", 2], ["pass", "pass"]),
        (["--merges"], ["pass"]),
        (["--no-merges"], ["blocked", "blocked", "pass", "pass", "pass"]),
        (["--head", "side~1", "--last", 1], ["blocked"]),
    ],
)
def test_past_commits_meet_todays_rules(replay, args, verdicts):
    report = replay("--no-model", *args)
    assert sorted(commit["verdict"] for commit in report["commits"]) == verdicts
    assert (report["blocked"], report["exit_code"]) == (verdicts.count("blocked"), 0)


def test_every_finding_is_shown(cli, history):
    result = cli("replay", "--no-model")
    assert "a.py:2 no-print (high, blocks)" in result.stdout
    assert "| print(2)" in result.stdout
    assert ["no-print", "2", "1", "1"] in [line.split() for line in result.stdout.splitlines()]
    assert "4 commits: 1 would have been blocked (25.0%)" in result.stdout
    assert "\x1b" not in result.output
    assert "[4/4]" in result.stderr


def test_the_end_of_a_shallow_clone_is_not_blamed_for_every_file(cli, history, tmp_path, monkeypatch):
    history.git("clone", "-q", "--depth=2", "--branch=side", history.path.as_uri(), tmp_path / "shallow")
    (tmp_path / "shallow" / ".reviewer.yml").unlink()
    monkeypatch.chdir(tmp_path / "shallow")
    assert "1 commit: 0 would" in cli("replay", "--no-model").stdout


def test_a_dry_run_sends_nothing_and_a_second_run_is_free(replay, model):
    estimate = replay("--dry-run")
    assert (estimate["requests"], model.requests) == (4, [])
    assert [replay()["usage"]["requests"] for _ in range(2)] == [4, 0]


def test_a_bad_key_stops_the_run(replay, model):
    model.default = error(401)
    report = replay("--concurrency", 1)
    assert (len(model.requests), report["incomplete"], report["exit_code"]) == (1, 4, 3)
    assert "REVIEWER_API_KEY" in report["commits"][-1]["failure"]
    assert report["blocked_share"] is None


def test_the_budget_is_for_the_whole_run_which_then_resumes(replay, model, monkeypatch):
    monkeypatch.setenv("REVIEWER_PRICE_INPUT", "100")
    monkeypatch.setenv("REVIEWER_PRICE_OUTPUT", "0")
    model.default = Reply(issues(), prompt_tokens=10_000)
    report = replay("--max-cost", 2.001, "--concurrency", 1)
    assert (report["usage"]["cost_usd"], report["exit_code"]) == (2, 3)
    assert (replay("--max-cost", 3)["exit_code"], len(model.requests)) == (0, 4)


def test_one_rule_is_tried_without_paying_for_the_others(history, replay, model, cli):
    history.write({".reviewer.yml": RULES + "  - {id: money, description: Use Decimal., paths: [c.py]}"})
    verdicts = [commit["verdict"] for commit in replay("--rule", "no-print")["commits"]]
    assert (verdicts.count("blocked"), model.requests) == (1, [])
    assert {commit["verdict"] for commit in replay("--rule", "money")["commits"]} == {"pass"}
    (prompt,) = model.prompts
    assert ("Use Decimal." in prompt, "logic-error" in prompt) == (True, False)
    result = cli("replay", "--rule", "mony")
    assert (result.exit_code, "Did you mean 'money'?" in result.stderr) == (2, True)
