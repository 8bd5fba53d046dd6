"""The search for helpers and callers runs once for a revision, and sparing it changes nothing that the model sees."""

import os
from pathlib import Path

import pytest

from reviewer.context.background import BackgroundSearch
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
    assert "def pay(" in prompt()
    assert "def pay(" not in prompt("commits", "--config", rules)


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
