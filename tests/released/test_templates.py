"""Overrides that began as copies of the released templates still render. Each ends with a line that names it."""

import re

import pytest

from tests.released.shop import DIVIDES, DIVISION, files_in
from tests.support.model_server import issues, prompt_of

ASK_REPLIES = {
    "summarise": {"summary": "They spoke of refunds."},
    "decide": {"search": True},
    "rewrite": {"queries": ["refunds"]},
    "condense": {"keep": [{"source": 1, "start": 1, "end": 3}]},
    "check": {"unsupported": []},
    "answer": "Within 30 days [1]. " + "That is all there is to say. " * 200,
}


def telltales(text):
    return set(re.findall(r"TELLTALE (\S+)", text))


def overrides_in(folder):
    return set(files_in(f"templates/{folder}", f"{folder}/"))


@pytest.fixture
def overridden(shop):
    shop.git("checkout", "-q", "main")
    shop.commit(files_in("templates", ".reviewer/templates/"))
    shop.git("checkout", "-q", "work")


def stumble_through_a_review(request):
    """Calls a tool, then needs a repair of its answer and of its second opinion, so that every prompt is sent."""
    seen = telltales(prompt_of(request))
    if "prompts/opinion-repair.j2" in seen:
        return {"verdict": "keep", "reason": "The fault is real."}
    if "prompts/opinion.j2" in seen:
        return "Let me think."
    if DIVISION not in prompt_of(request):
        return issues()
    if "prompts/repair.j2" in seen:
        return issues(DIVIDES)
    if "prompts/results.j2" in seen:
        return issues(DIVIDES | {"quote": ""})
    return {"tool_calls": [{"name": "read_file", "arguments": {"path": "cart.py"}}]}


def test_prompts_and_the_report(overridden, model, cli, monkeypatch):
    monkeypatch.setenv("REVIEWER_TOOLS", "text")
    model.default = model.opinion = stumble_through_a_review
    result = cli("review", "--base", "main", "--format", "markdown")
    assert result.exit_code == 1, result.stderr
    assert telltales("\n".join(model.prompts)) == overrides_in("prompts")
    assert "TELLTALE reports/markdown.j2 blocked 1 team-model medium fail" in result.stdout
    assert "finding team-division high cart.py 2 2 new model True" in result.stdout
    assert "Not reviewed" not in result.stdout


def test_ask(overridden, model, cli, monkeypatch):
    def reply(request):
        seen = telltales(prompt_of(request))
        return next(answer for stage, answer in ASK_REPLIES.items() if f"ask/{stage}.j2" in seen)

    monkeypatch.setenv("REVIEWER_WINDOW", "8000")  # Small, so that the conversation has to be summarised.
    model.default = reply
    result = cli("ask", "--base", "main", stdin="When are refunds given?\nAnd refunds of tax?\nWhy refunds?\n")
    assert result.exit_code == 0, result.stderr
    assert "handbook/refunds.txt" in result.stdout
    assert telltales("\n".join(model.prompts)) >= overrides_in("ask")
