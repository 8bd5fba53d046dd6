"""A revision is searched once, for background and by tools. Sparing a search changes no prompt and no verdict."""

import os
from pathlib import Path

import pytest
from pydantic import BaseModel

import reviewer
from reviewer.context import symbols, units
from reviewer.context.background import BackgroundSearch
from reviewer.domain.errors import ReviewerError
from tests.support.model_server import prompt_of

PASSWORD = "Zq8vLw3xKp7mRt2b"
CART = "from prices import net\n\n\ndef total(items{}):\n    return sum(net(item) for item in items){}\n"
BEFORE = {
    "cart.py": CART.format("", ""),
    "prices.py": "def net(item):\n    return item.price / 1.19\n",
    "checkout.py": "from cart import total\n\n\ndef pay(items):\n    return total(items)\n",
}
AFTER = {"cart.py": CART.format(", fee", " + fee")}
NEW_CALLER = {"invoice.py": "from cart import total\n\n\ndef bill(rows):\n    return total(rows)\n"}
WAYS = ["commits", "uncommitted", "staged", "patch"]


@pytest.fixture
def prompt(model, review, repo):
    """Reviews `AFTER` in one of the ways. Each call names another model, so that no cached answer hides the prompt."""

    def run(way="commits", *args):
        repo.write(AFTER)
        args += ("--model", f"model-{len(model.requests)}")
        if way == "commits":
            repo.git("checkout", "-q", "-B", "work")
            repo.commit()
            review(*args)
        elif way == "patch":
            review("--diff", "-", *args, base=(), stdin=repo.git("diff") + "\n")
        elif way == "staged":
            repo.git("add", "-A")
            review("--staged", *args, base=())
        else:
            review(*args, base=())
        repo.git("checkout", "-q", "-f", "main")
        return prompt_of(model.requests[-1])

    return run


@pytest.mark.parametrize("way", WAYS)
def test_a_second_review_searches_nothing_and_shows_the_same(repo, prompt, monkeypatch, tmp_path, way):
    repo.commit(BEFORE)
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    first = prompt(way)
    assert "item.price / 1.19" in first and "def pay(" in first and "git grep" in trace.read_text()
    trace.unlink()
    assert prompt(way) == first
    assert "git grep" not in trace.read_text()


@pytest.mark.parametrize(
    ("way", "edit"),
    [
        *((way, NEW_CALLER) for way in WAYS),
        ("patch", {"prices.py": "def other():\n    pass\n\n\ndef net(item):\n    return item.cost\n"}),
        ("commits", {"prices.py": "def other():\n    pass\n\n\ndef net(item):\n    return item.cost\n"}),
        ("commits", {"checkout.py": None}),
        ("commits", {"uv.lock": 'name = "prices"\nversion = "1.2"\n'}),
    ],
)
def test_an_edit_to_any_other_file_shows_what_an_empty_cache_would(repo, prompt, way, edit):
    repo.commit(BEFORE)
    first = prompt(way)
    repo.commit(edit)
    assert first != prompt(way) == prompt(way, "--no-cache")


@pytest.mark.parametrize("setting", ["exclude: [checkout.py]", "context: functions"])
def test_rules_from_outside_the_revision_count(repo, prompt, tmp_path, setting):
    repo.commit(BEFORE)
    rules = tmp_path / "rules.yml"
    rules.write_text(setting)
    assert "def pay(" not in prompt("commits", "--config", rules)
    assert "def pay(" in prompt()


def test_a_secret_that_only_the_search_meets_stays_masked(repo, model, prompt, review):
    """`other.py` is searched for callers and not shown. `prices.py` is read before it, and has the bare value."""
    holder = f'DB_PASSWORD = "{PASSWORD}"\n\n\ndef total():\n    return 0\n'
    prices = f'def net(item):\n    return item.price(connect("{PASSWORD}"))\n'
    repo.commit(BEFORE | {"other.py": holder, "prices.py": prices})
    first = prompt()
    assert 'connect("MASKED_SECRET")' in first and "other.py" not in first
    assert prompt() == first
    assert review("--head", "work^0", "--model", "model-0")["usage"]["requests"] == 0
    stored = b"".join(file.read_bytes() for file in Path(os.environ["REVIEWER_CACHE_DIR"]).glob("*.sqlite"))
    assert b"other.py" in stored and PASSWORD.encode() not in stored and b"item.price" not in stored


def test_a_search_that_the_deadline_cut_short_is_not_kept(repo, prompt, monkeypatch):
    repo.commit(BEFORE)
    with monkeypatch.context() as late:
        late.setattr(BackgroundSearch, "is_late", True)
        assert "def pay(" not in prompt()
    assert "def pay(" in prompt()


def test_excluded_files_that_crowded_a_search_count(repo, prompt, monkeypatch):
    monkeypatch.setattr("reviewer.git.snapshots.MAX_MATCHES", 5)
    repo.commit(BEFORE | {".reviewer.yml": "exclude: [aaa/**]\n", "aaa/made.py": "total(1)\n" * 9})
    prompt()
    repo.commit({"aaa/made.py": None})
    assert "def pay(" in prompt()


def test_other_code_of_the_reviewer_searches_again(repo, prompt, monkeypatch):
    repo.commit(BEFORE)
    with monkeypatch.context() as older:
        older.setattr("reviewer.engine.searches._code_digest", lambda: "older")
        older.setattr("reviewer.context.uses.MOST_USES", 0)
        assert "def pay(" not in prompt()
    assert "def pay(" in prompt()


def test_another_process_parses_only_the_files_that_were_edited_since(repo, model, review, monkeypatch):
    script = "export class Till {\n  // Rounds.\n  sum(a) {\n    return a%s;\n  }\n}\n"
    repo.change(BEFORE | {"till.ts": script % ""}, AFTER | {"till.ts": script % " + 1"})
    review("--context", "functions")
    repo.commit({"cart.py": CART.format(", fee", " - fee")})
    review("--context", "functions", "--no-cache")
    parsed, read_outline = [], symbols._read_outline
    monkeypatch.setattr(symbols, "_read_outline", lambda path, text: parsed.append(path) or read_outline(path, text))
    symbols._parsed.cache_clear()
    units._pieces.clear()
    review("--context", "functions", "--head", "work^0")
    assert (parsed, model.prompts[-1]) == (["cart.py"], model.prompts[-2])


def calls(name, /, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


@pytest.mark.parametrize("head", ["work", "work^0"], ids=["from the memory", "from cached answers"])
def test_tools_are_called_again_only_on_another_revision(repo, model, review, monkeypatch, tmp_path, head):
    repo.change(BEFORE | {"limits.txt": "most: 1\n"}, AFTER)
    model.script = [calls("search", query="most:")]
    review("--head", head)
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    assert review("--head", head)["usage"]["requests"] == 0
    assert "git grep" not in trace.read_text()
    repo.git("checkout", "-q", "main")
    repo.commit({"more.txt": "most: 2\n"})
    repo.git("rebase", "-q", "main", "work")
    assert review("--head", head)["usage"]["requests"] == 1


def test_the_same_revision_on_another_base_is_read_again(repo, model, review):
    """The lock file is skipped, so only the tool shows how its old side differs."""
    repo.change(BEFORE | {"yarn.lock": "one\n"}, AFTER | {"yarn.lock": "three\n"})
    model.script = [calls("read_file", path="yarn.lock", before=True)]
    review()
    repo.git("checkout", "-q", "main")
    repo.commit({"yarn.lock": "two\n"})
    repo.git("rebase", "-q", "-Xtheirs", "main", "work")
    assert review()["usage"]["requests"] == 1


def test_the_history_of_the_same_revision_is_read_again(repo, model, review):
    repo.change(BEFORE, AFTER)
    model.script = [calls("history", path="cart.py")]
    review()
    repo.git("commit", "-q", "--amend", "--no-edit", "--author", "Other <other@example.com>")
    assert review()["usage"]["requests"] == 1


def test_a_programs_own_tool_is_called_again_under_any_name(repo, model):
    class Query(BaseModel):
        query: str

    def search(arguments: Query) -> str:
        return tickets[-1]

    repo.change(BEFORE, AFTER)
    model.script, tickets = [calls("search", query="fee")], ["open"]
    reviewer.review(base="main", tools=[search])
    tickets.append("closed")
    assert reviewer.review(base="main", tools=[search]).usage.requests == 1


def test_an_answer_after_a_failed_search_lasts_only_until_the_search_works(repo, model, review, monkeypatch):
    def timed_out(*_):
        raise ReviewerError("The search took too long.")

    repo.change(BEFORE, AFTER)
    model.script = [calls("search", query="net")]
    with monkeypatch.context() as failing:
        failing.setattr("reviewer.git.snapshots.grep_tree", timed_out)
        review("--context", "functions")
    assert "took too long" in model.prompts[-1]
    assert review("--context", "functions")["usage"]["requests"] == 1


def test_a_secret_that_only_a_tool_meets_stays_masked_in_a_cached_review(repo, model, cli):
    repo.change({"settings.py": f'DB_PASSWORD = "{PASSWORD}"\n'}, {"db.py": f'connect("{PASSWORD}")\n'})
    model.script = [calls("read_file", path="settings.py")]
    reports = [cli("review", "--base", "main", "--format", "html").stdout for _ in range(2)]
    assert len(model.requests) == 2
    assert all("MASKED_SECRET" in report and PASSWORD not in report for report in reports)


def test_a_result_is_stale_once_a_value_in_it_is_known_as_a_secret(repo, model, review):
    """The old side of an excluded file tells it, so the revision and the change that is shown stay the same."""
    files = {".reviewer.yml": "exclude: [local.py]\n", "db.py": f'connect("{PASSWORD}")\n', "local.py": "x = 1\n"}
    repo.change(BEFORE | files, AFTER | {"local.py": "x = 2\n"})
    model.script = [calls("read_file", path="db.py")]
    review()
    repo.git("checkout", "-q", "main")
    repo.commit({"local.py": f'DB_PASSWORD = "{PASSWORD}"\n'})
    repo.git("rebase", "-q", "-Xtheirs", "main", "work")
    assert review()["usage"]["requests"] == 1
