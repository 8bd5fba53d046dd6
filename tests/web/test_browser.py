"""Both pages in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.model_server import HANG, Reply, issue, issues

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HOSTILE = '<img src=x onerror="window.pwned=1"></script><script>window.pwned=1</script> **bold**'
FAULT = issues(issue("return float(price)", "cart.py", line=2, message=f"A float loses cents. {HOSTILE}"))

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="No chromium was found on PATH.")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """Also checks that nothing hostile ran or became an element, and that the content policy refused nothing."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    assert page.evaluate("[window.pwned, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert errors == []
    page.close()


def test_review_filter_ask_and_open_a_citation(page, server, model):
    model.script = [Reply({"tool_calls": [{"name": "read_file", "arguments": {"path": "tax.py"}}]}, HOSTILE), FAULT]
    page.goto(server.url)
    page.get_by_label("Base").fill("main")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Blocked")).to_be_visible()
    findings = page.locator(".finding:visible")
    expect(findings).to_have_count(2)

    page.get_by_label("Rule").select_option("logic-error")
    expect(findings).to_contain_text(HOSTILE)

    steps = page.locator("#steps")
    expect(steps).to_contain_text('read_file {"path": "tax.py"}')
    expect(steps.get_by_text(HOSTILE)).to_be_hidden()
    for summary, folded in (("Reasoning", HOSTILE), ("read_file", "RATE = 7")):
        steps.locator("summary", has_text=summary).click()
        expect(steps.get_by_text(folded)).to_be_visible()

    model.default = f"In whole cents [1]. {HOSTILE}"
    page.get_by_label("Question").fill(f"How are refunds paid? {HOSTILE}")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="[1]", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Refunds are paid in whole cents. <img")
    expect(page.locator(".answer")).to_contain_text(HOSTILE)
    page.keyboard.press("Escape")

    findings.get_by_role("button", name="Ask why").click()
    expect(page.locator(".answer:not(.busy)")).to_have_count(2)
    assert "Why does cart.py:2 break logic-error?" in "".join(model.prompts)


def test_stopping_drops_the_model_and_a_bad_range_is_explained(page, server, model):
    model.script = [Reply({"tool_calls": [{"name": "list_files", "arguments": {}}]}), HANG]
    page.goto(server.url)
    page.get_by_role("button", name="Review").click()
    while len(model.requests) < 2:
        expect(page.locator(".task.busy")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    assert model.client_left.wait(30)
    page.get_by_label("Base").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("is no commit here")


def test_the_report_file_works_alone_by_keyboard_on_a_phone_in_the_dark(page, shop, model, cli, tmp_path):
    model.default = FAULT
    cli("review", "--base", "main", "--output", tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_role("checkbox", name="high")).not_to_be_checked()
    expect(page.locator(".finding:visible")).to_contain_text("bare-except")
    page.locator(".index a:visible").press("Enter")
    expect(page.locator(".finding:visible")).to_be_focused()

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    assert len(requests) == 1
