"""The second opinion looks at what would block, and can keep, drop or lower it."""

import pytest

from tests.support.model_server import error, is_second_opinion, issue, issues, prompt_of
from tests.support.shop import fault, faulty_change

LOWER = {"verdict": "lower", "severity": "medium", "reason": "Only a debug page is affected."}


@pytest.mark.parametrize(
    ("rules", "opinions"), [("{}", 1), ("second_opinion_on: all", 3), ("fail_on: medium", 2), ("fail_on: never", 0)]
)
def test_which_findings_get_one(repo, model, review, rules, opinions):
    faulty_change(repo, {".reviewer.yml": rules})
    others = [issue("count = len", "cart.py", severity="medium"), issue("return share", "cart.py", severity="low")]
    model.script = [issues(fault(), *others)]
    assert len(review()["findings"]) == 3
    assert sum(map(is_second_opinion, model.requests)) == opinions


def test_it_sees_the_whole_change_or_else_the_findings_own_code(repo, model, review):
    repo.change({}, {"a.py": "def f(x):\n    return 1 / x\n", "b.py": "def far_away():\n    pass\n"})
    model.script = [issues(issue("return 1 / x", "a.py"))]
    keep = model.opinion
    model.opinion = lambda request: error(400, "context length") if "far_away" in prompt_of(request) else keep
    report = review()
    assert ["far_away" in prompt for prompt in model.prompts[1:]] == [True, False]
    assert report["findings"][0]["second_opinion"] == keep["reason"]


@pytest.mark.parametrize(
    ("rules", "opinion", "severity"),
    [
        ("{}", LOWER, "medium"),
        ("{}", LOWER | {"severity": "Low"}, "low"),
        ("{}", LOWER | {"severity": None}, "medium"),
        ("{}", LOWER | {"severity": "high"}, "high"),
        ("{}", LOWER | {"reason": ""}, "high"),
        ("rules: [{id: logic-error, graded: false}]", LOWER, "high"),
    ],
)
def test_it_lowers_only_with_a_reason_and_under_a_graded_rule(repo, model, review, rules, opinion, severity):
    faulty_change(repo, {".reviewer.yml": rules})
    model.script, model.opinion = [issues(fault())], opinion
    for report in (review(), review()):
        assert (report["findings"][0]["severity"], report["exit_code"]) == (severity, int(severity == "high"))


def test_a_lowered_finding_stays_visible_with_the_reason(repo, model, cli):
    faulty_change(repo)
    model.script, model.opinion = [issues(fault())], LOWER
    report = cli("review", "--base", "main").stdout
    assert "lowered from high" in report
    assert LOWER["reason"] in report


def test_a_drop_lapses_when_the_code_that_it_names_changes(repo, model, review):
    guard = "def check_input(x):\n    assert x\n"
    repo.change({}, {"a.py": "def f(x):\n    return 1 / x\n", "b.py": guard})
    model.default = issues(issue("return 1 / x", "a.py"))
    drop = {"verdict": "drop", "reason": "check_input() refuses zero first."}
    model.opinion = lambda request: drop if "assert x" in prompt_of(request) else {"verdict": "keep"}
    assert review()["exit_code"] == 0
    repo.commit({"b.py": guard.replace("assert x", "pass")})
    assert review()["exit_code"] == 1
