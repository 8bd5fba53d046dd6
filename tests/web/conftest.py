import shutil
import threading

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from reviewer.web.app import Server
from reviewer.web.service import Service

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    """The machine's own browser. Playwright drives a stock Firefox through WebDriver BiDi."""
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        pytest.skip(f"No {request.param} was found on PATH.")
    with sync_playwright() as playwright:
        if request.param == "firefox":
            yield launch_firefox(playwright, program)
        else:
            yield playwright.chromium.launch(executable_path=program)


def launch_firefox(playwright, program):
    try:
        return playwright.firefox.launch(executable_path=program, channel="moz-firefox")
    except Error as error:
        if "unknown command" not in str(error):
            raise
        pytest.skip(f"{program} is too old for Playwright, as Firefox 140 ESR is.")


@pytest.fixture
def page(browser):
    """Also checks that nothing hostile ran or became an element, and that the content policy refused nothing."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    assert page.evaluate("[window.pwned, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert [error for error in errors if "401 (Unauthorized)" not in str(error)] == []
    page.close()


@pytest.fixture
def shop(repo):
    """A branch with one fault for a pattern and one for the model, and a page of docs."""
    repo.change(
        {
            "cart.py": "def total(price):\n    return price\n",
            "tax.py": "RATE = 7\n",
            "docs/money.md": "# Money\n\nRefunds are paid in whole cents. <img src=x onerror='window.pwned=1'>\n",
        },
        {
            "cart.py": "def total(price):\n    return float(price)  # </code><script>window.pwned=1</script>\n",
            "load.py": "def load(path):\n    try:\n        return path.read_text()\n    except:\n        return ''\n",
        },
    )
    return repo


@pytest.fixture
def server(shop, model, monkeypatch):
    monkeypatch.setenv("REVIEWER_EMBEDDING_MODEL", "none")
    running = Server(Service(shop.path, {}, None), 0)
    thread = threading.Thread(target=running.run)
    thread.start()
    yield running
    running.should_exit = True
    thread.join()
