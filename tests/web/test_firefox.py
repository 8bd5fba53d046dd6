"""One walk through the page in Firefox. Selenium drives it, since Playwright needs a Firefox build of its own."""

import shutil
import threading

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.model_server import HANG, error, issue, issues

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
GECKODRIVER = shutil.which("geckodriver")
FAULT = issues(issue("return float(price)", "cart.py", line=2, message="A float loses cents."))
IN_VIEW = "const box = arguments[0].getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight"

pytestmark = pytest.mark.skipif(not (FIREFOX and GECKODRIVER), reason="Firefox or geckodriver is not on PATH.")


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    for argument in ("--headless", "--width=860", "--height=800"):
        options.add_argument(argument)
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as driver:
        yield driver


def test_the_page_keeps_the_users_work(server, model, shop, firefox):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def wait_for(selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        WebDriverWait(firefox, 30, 0.05).until(lambda _: text in firefox.execute_script(script, selector), text)

    def enter(field, text):
        find(f"[name={field}]").clear()
        find(f"[name={field}]").send_keys(text, Keys.ENTER)

    typed = threading.Event()
    model.default = lambda _: typed.wait(30) and FAULT
    shop.commit({"long.py": f"# {'x' * 68}\n" * 200})
    firefox.get(server.url)
    enter("base", "main")
    find("[name=question]").send_keys("Why is")
    typed.set()
    wait_for(".verdict", "Blocked")
    assert firefox.switch_to.active_element.get_property("value") == "Why is"

    model.default = "It is **wrong** [long.py:1-200].\n```\nprices[1]\n```"
    find(".finding.high .explain").click()
    wait_for(".prose strong", "wrong")
    assert find(".prose pre").get_property("innerHTML") == "<code>prices[1]\n</code>"
    firefox.refresh()
    wait_for("#subject", "logic-error at cart.py:2")
    assert (find("[name=base]").get_property("value"), find(".verdict h1").text) == ("main", "Blocked")
    find(".prose button").click()
    wait_for("#source", "Shortened")
    find("#close").click()

    model.default = HANG
    enter("question", "And then?")
    wait_for("#steps", "waiting for the model")
    assert [firefox.execute_script(IN_VIEW, find(selector)) for selector in (".answer.busy", "#stop")] == [True, True]
    find("#stop").click()
    wait_for("#steps", "stopped")

    enter("base", "mian")
    wait_for("#error", "Did you mean 'main'?")
    assert (find(".verdict h1").text, find(".prose strong").text) == ("Blocked", "wrong")

    model.default = error(401)
    find("#clear-subject").click()
    enter("base", "work")
    wait_for(".verdict", "Pass")
    firefox.back()
    wait_for(".verdict", "Blocked")
    find("[name=head]").send_keys("main")
    enter("question", "Zebras?")
    wait_for("#chat", "New conversation about main against main")
    wait_for("#chat > :last-child .answer > :first-child", "key")

    firefox.get(f"{server.url}-of-an-earlier-start")
    wait_for("h1", "This address no longer works")
