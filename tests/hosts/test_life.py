"""One pull request from its opening to the merge queue."""

from tests.support.model_server import error, issue, issues
from tests.support.pull_request import FAULT, FAULTY, START

LEAK = "    return open(name).read()"


def test_a_pull_request_through_its_life(pr, model):
    pr.open({"notes.py": "LIMIT = 1\n"})
    assert (pr.run(event=pr.event("opened")).exit_code, pr.state, pr.threads) == (0, "success", [])

    pr.push({"cart.py": FAULTY})
    result = pr.run()
    assert (result.exit_code, pr.state, result.outputs["verdict"]) == (1, "failure", "blocked")
    [thread] = pr.threads
    assert (thread["path"], thread["line"], thread["side"]) == ("cart.py", 2, "RIGHT")
    assert "```suggestion\n    return total\n```" in thread["body"]
    assert f"/blob/{pr.github.head}/cart.py#L2" in pr.summary

    finder, model.default = model.default, issues()  # From here the model overlooks it.
    pr.push({"notes.py": "LIMIT = 2\n"})
    assert (pr.run().exit_code, pr.state) == (1, "failure")

    pr.author.git("reset", "-q", "--soft", "main")
    pr.push({})
    assert (pr.run().exit_code, pr.state, len(pr.github.reviews)) == (1, "failure", 1)

    asked = len(model.requests)
    assert pr.say("/reviewer dismiss total is a Fraction subclass", thread=thread["id"]).exit_code == 0
    assert (pr.state, len(model.requests)) == ("success", asked)
    assert "dismissed by maintainer: total is a Fraction subclass" in pr.summary
    assert "**Dismissed** by maintainer" in thread["body"]

    model.default = error(401)
    overridden = pr.push({"files.py": f"def load(name):\n{LEAK}\n"})
    assert (pr.run().exit_code, pr.state) == (3, "error")
    asked = len(model.requests)
    assert (pr.say("/reviewer override hotfix").exit_code, pr.state, len(model.requests)) == (0, "success", asked)
    assert f"`{overridden[:7]}` overridden by maintainer: hotfix" in pr.summary

    model.default = issues(issue(FAULT, "cart.py"), issue(LEAK, "files.py"))
    pr.push({"notes.py": "LIMIT = 3\n"})
    result = pr.run()
    assert (result.exit_code, pr.state, result.outputs["blocking"], len(pr.threads)) == (1, "failure", "1", 2)

    model.default, model.recheck = finder, {"verdict": "drop", "reason": "read_text closes the file."}
    pr.push({"cart.py": START, "files.py": "def load(path):\n    return path.read_text()\n"})
    assert (pr.run().exit_code, pr.state) == (0, "success")
    assert "Fixed (1)" in pr.summary
    assert "**Fixed**" in pr.threads[1]["body"]
    assert pr.github.resolved == {thread["id"] for thread in pr.threads}

    asked, queued = len(model.requests), "a" * 40
    group = {"head_sha": queued, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{'b' * 40}"}
    assert pr.run(event={"merge_group": group}).exit_code == 0
    assert (pr.status(queued)["state"], len(model.requests)) == ("success", asked)
    assert len(pr.own(pr.github.conversation)) == 1
