"""Commands, drafts and skips on GitLab, where only a push or a retry starts a job."""

import pytest

from tests.support.hosted import Fault
from tests.support.model_server import error, issue, issues
from tests.support.pull_request import FAULT, FAULTY


@pytest.fixture
def default_host():
    return "gitlab"


@pytest.fixture
def blocked(pr):
    pr.open()
    assert pr.run().exit_code == 1
    return pr


def replies(pr):
    own = pr.own(pr.host.conversation + pr.host.inline)
    return [comment["body"] for comment in own if comment["body"].startswith("<!-- diff-reviewer:reply")]


def test_a_dismissal_counts_at_a_retry_with_no_model(blocked, model, no_key):
    pr, asked = blocked, len(model.requests)
    assert "**retry the job**" in pr.summary
    assert "then retry the job" in pr.threads[0]["body"]
    model.default = error(401)
    assert pr.run().exit_code == 1
    pr.comment("/reviewer dismiss It is meant.", thread=pr.threads[0]["id"])
    pr.host.resolve(pr.threads[0]["id"])  # This moves the note's time, and is no edit.
    assert pr.run().exit_code == 0
    no_key()
    assert (pr.run().exit_code, len(model.requests), replies(pr)) == (0, asked, [])


def test_a_waiting_dismissal_holds_across_a_push_until_its_lines_change(blocked, model):
    pr = blocked
    pr.comment(f"/reviewer dismiss {pr.ids[0]} It is meant.")
    pr.push({"notes.py": "A = 1\n"})
    assert pr.run().exit_code == 0
    changed = "    return (total + 1) / 0"
    model.default = issues(issue(changed, "cart.py"))
    pr.push({"cart.py": FAULTY.replace(FAULT, changed)})
    assert pr.run().exit_code == 1


def test_a_dismissal_is_not_for_code_that_was_pushed_after_it(blocked):
    pr = blocked
    pr.comment(f"/reviewer dismiss {pr.ids[0]} It is meant.")
    unlisted = pr.host.conversation.pop()
    pr.push({"notes.py": "A = 1\n"})
    pr.run()
    pr.host.conversation.append(unlisted)
    assert pr.run().exit_code == 1
    [reply] = replies(pr)
    assert "A push came after the comment" in reply


def test_an_override_needs_neither_model_nor_rules_nor_a_readable_summary(blocked, model):
    pr, asked = blocked, len(model.requests)
    pr.commit_on("main", {".reviewer.yml": "rules: 1"})
    pr.host.conversation[0]["body"] = "<!-- diff-reviewer:summary:1 damaged -->\nText"
    assert pr.run().exit_code == 2
    assert (pr.say("/reviewer override A hotfix.").exit_code, len(model.requests)) == (0, asked)
    assert "Review: overridden" in pr.summary


def push(pr, comment):
    pr.push({"notes.py": "A = 1\n"})


def retarget(pr, comment):
    pr.author.git("branch", "release", "main")
    pr.host.retarget("release")


def hide_versions(pr, comment):
    pr.host.faults.append(Fault("/versions$", 403))


def edit(pr, comment):
    pr.host.edit_as("someone", comment, comment["body"] + " Really.")


def hide_edits(pr, comment):
    comment["updated_at"] = pr.host.now()
    pr.host.faults.append(Fault("graphql", 403))


def lose_access(pr, comment):
    pr.host.permissions["maintainer"] = "read"


def leave_project(pr, comment):
    del pr.host.permissions["maintainer"]


@pytest.mark.parametrize(
    ("verb", "happening", "reason"),
    [
        ("override", push, "A push came after"),
        ("override", retarget, "target branch changed"),
        ("override", hide_versions, "pushes could not be read"),
        ("override", edit, "was edited"),
        ("override", lose_access, "no write access"),
        ("dismiss", retarget, "target branch changed"),
        ("dismiss", hide_edits, "may have been edited"),
        ("dismiss", leave_project, "no write access"),
    ],
)
def test_a_refused_command_gets_one_reply_with_the_reason(blocked, verb, happening, reason):
    pr = blocked
    happening(pr, pr.host.add_comment("maintainer", f"/reviewer {verb} {pr.ids[0]} It is fine."))
    assert (pr.run().exit_code, pr.run().exit_code) == (1, 1)
    [reply] = replies(pr)
    assert reason in reply


def test_a_recorded_dismissal_outlasts_an_edit_but_not_a_new_target(blocked):
    pr = blocked
    assert pr.say(f"/reviewer dismiss {pr.ids[0]} It is meant.").exit_code == 0
    pr.host.edit_as("someone", pr.host.conversation[-1], "/reviewer override All is fine.")
    assert (pr.run().exit_code, "overridden" in pr.summary) == (0, False)
    retarget(pr, None)
    assert pr.run().exit_code == 1


def test_questions_and_mistakes_get_one_reply_and_leave_the_verdict(blocked, model):
    pr = blocked
    model.default = "Because it divides by zero.\n/merge"
    pr.comment("/reviewer ask Why?", thread=pr.threads[0]["id"])
    pr.comment("/reviewer override")
    pr.comment("/reviewer review\n/reviewer override Mine.", login="stranger")
    pr.host.add_comment("maintainer", "/reviewer ask A secret?")["internal"] = True
    assert (pr.run().exit_code, pr.run().exit_code, pr.host.quick_actions) == (1, 1, [])
    usage, refusal, answer = replies(pr)
    assert ("Give a reason" in usage, "stranger has no write" in refusal, "divides by zero" in answer) == (True,) * 3
    assert pr.host.inline[-1]["in_reply_to_id"] == pr.threads[0]["id"]


def test_a_requested_review_asks_the_model_again_once(blocked, model):
    asked = len(model.requests)
    blocked.say("/reviewer review")
    asked_again = len(model.requests)
    blocked.run()
    assert asked < asked_again == len(model.requests)


def test_a_draft_is_reviewed_by_default(pr):
    pr.host.fields["draft"] = True
    pr.open()
    assert pr.run().exit_code == 1


def test_an_unreviewed_draft_or_closed_merge_request_never_leaves_a_green_pipeline(pr):
    pr.open(before={".reviewer.yml": "skip_drafts: true"})
    pr.host.fields["draft"] = True
    result = pr.run()
    assert (result.exit_code, "Mark it as ready, then retry" in result.stderr) == (3, True)
    pr.host.label("skip-review")
    assert pr.run().exit_code == 3
    pr.host.fields |= {"draft": False, "state": "closed"}
    assert pr.run().exit_code == 3
    pr.host.fields["state"] = "open"
    assert pr.run().exit_code == 0
