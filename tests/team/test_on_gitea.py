"""The whole way from a dismissal to the next pull request's prompt, on a real Gitea."""

import json

import pytest

from reviewer.rules.learned import LEARNED_FILE
from tests.support.pull_request import FAULTY

REASON = "The pricing engine never calls this with a total."


def open_next(pr, files):
    """Opens another pull request from the present main."""
    pr.author.git("fetch", "-q", "origin", "main")
    branch = f"after-{pr.number}"
    pr.author.git("checkout", "-q", "-b", branch, "FETCH_HEAD")
    pr.head, pr.push_event = pr.author.commit(files), None
    pr.author.git("push", "-q", "origin", branch)
    pr.number = pr.api("author", "POST", "/pulls", title="More", head=branch, base="main")["number"]


@pytest.mark.gitea
@pytest.mark.parametrize("pr", ["gitea"], indirect=True)
def test_a_dismissal_is_counted_and_learned_and_reaches_the_next_prompt_for_its_path(pr, model, cli, monkeypatch):
    pr.open()
    pr.run()
    pr.say("/reviewer dismiss I may only read, but nothing needs a check.", "reader", pr.threads[0]["id"])
    dismissal = pr.comment(f"/reviewer dismiss {REASON}", thread=pr.threads[0]["id"])
    pr.run(event=dismissal)
    assert pr.merge()

    with monkeypatch.context() as patch:
        patch.setenv("GITEA_TOKEN", pr.gitea.tokens["reader"])
        assert "--bot-login 'review-bot'" in cli("stats").stdout
        report = json.loads(cli("stats", "--bot-login", "review-bot", "--format", "json").stdout)
        [rule] = report["rules"]
        assert (rule["rule"], rule["findings"], rule["dismissed"]) == ("logic-error", 1, 1)
        assert [(one["by"], one["reason"]) for one in rule["dismissals"]] == [("maintainer", REASON)]
        assert "Added 1 note" in cli("learn", "--bot-login", "review-bot").stdout
    notes = (pr.checkout.path / LEARNED_FILE).read_bytes()
    (pr.checkout.path / LEARNED_FILE).unlink()
    assert f"source: {dismissal['comment']['html_url']}\n".encode() in notes

    open_next(pr, {LEARNED_FILE: notes})
    pr.run()
    assert pr.merge()

    for path, expected in (("cart.py", True), ("tax.py", False)):
        model.requests.clear()
        open_next(pr, {path: FAULTY + "\n\ndef rate():\n    return 19\n"})
        pr.run()
        assert f"## {path}" in model.prompts[0]
        assert (f"Exception to logic-error: {REASON}" in model.prompts[0]) == expected
    assert json.loads(cli("stats", "--format", "json").stdout)["reviewed_pull_requests"] == 4
