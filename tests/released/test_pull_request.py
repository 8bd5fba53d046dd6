"""A pull request that the release commented on goes on where it stood.

It has four blockers. One was dismissed, and after that the head commit was overridden.
"""

import pytest

from tests.released.shop import stored

STANDING = ["23b15d2d", "06fc626d", "33604969"]


def restore(github, moment):
    saved = stored("pull_request.json")
    assert github.head == saved["head"]
    github.inline, github.conversation = saved["inline"], saved[moment]
    while github.now() < saved["time"]:
        pass


def threads(github):
    return [comment["id"] for comment in github.inline if "in_reply_to_id" not in comment]


def bot_comments(github):
    return [comment["id"] for comment in github.conversation if comment["user"]["login"] == github.login]


def keep_only_comments_of(github, login):
    github.conversation = [comment for comment in github.conversation if comment["user"]["login"] == login]


def test_the_override_holds_and_nothing_is_posted_again(jobs):
    github = jobs.github
    restore(github, "overridden")
    before = threads(github), bot_comments(github)
    assert jobs.review().exit_code == 0
    assert github.statuses[-1]["state"] == "success"
    assert (threads(github), bot_comments(github)) == before


def test_a_push_ends_the_override_and_keeps_the_dismissal(jobs, shop):
    github = jobs.github
    restore(github, "overridden")
    keep_only_comments_of(github, github.login)  # So only the marker can tell of the dismissal.
    before = threads(github), bot_comments(github)
    github.head, github.pushed_at = shop.commit({"tax.py": "RATE = 19\n"}), github.now()
    result = jobs.review()
    assert (result.exit_code, result.outputs["verdict"], result.outputs["blocking"]) == (1, "blocked", "3")
    assert (threads(github), bot_comments(github)) == before


def test_stored_blockers_count_without_a_new_review(jobs, model):
    restore(jobs.github, "dismissed")
    states = []
    for name in STANDING:
        jobs.say(f"/reviewer dismiss {name} It is meant.")
        states.append(jobs.github.statuses[-1]["state"])
    assert states == ["failure", "failure", "success"]
    assert model.requests == []


def test_threads_are_known_without_the_summary(jobs):
    restore(jobs.github, "dismissed")
    keep_only_comments_of(jobs.github, "maintainer")
    before = threads(jobs.github)
    assert jobs.review().exit_code == 1
    assert threads(jobs.github) == before


@pytest.mark.parametrize(("variable", "value"), [("SKIP_LABEL", "trusted"), ("SKIP_AUTHORS", "someone,author")])
def test_variables_that_skip_a_pull_request(jobs, monkeypatch, variable, value):
    monkeypatch.setenv(f"REVIEWER_{variable}", value)
    jobs.github.label("trusted")
    result = jobs.review()
    assert (result.exit_code, result.outputs["verdict"]) == (0, "skipped")


def test_released_threads_and_dismissals_survive_trailing_comments(jobs, shop):
    github = jobs.github
    restore(github, "dismissed")
    before = threads(github)
    code = (shop.path / "cart.py").read_text(encoding="utf-8")
    commented = "".join(f"{line}  # noqa\n" if "return" in line else f"{line}\n" for line in code.splitlines())
    github.head, github.pushed_at = shop.commit({"cart.py": commented}), github.now()
    assert jobs.review().outputs["blocking"] == "3"
    assert threads(github) == before
    assert not any("**Fixed**" in comment["body"] for comment in github.inline)
