"""The uses that remain when a contract changes."""

import pytest

from reviewer.context.callers import MOST_CALLERS
from tests.support.marked import background_of, prompt_of, units_of

CALLER = "from store import load\n\ndef show(key):\n    row = load(key)\n    print(row.name)"


@pytest.mark.parametrize(
    "store",
    [
        "-def load(key):\n+def load(key, table):\n    return key",
        "-def load(key):\n+async def load(key):\n    return key",
        "+@contextmanager\ndef load(key):\n    return key",
        "def load(key):\n+    if not key:\n+        return None\n    return key",
        "def load(key):\n    return (\n        key,\n+        0,\n    )",
        "def load(key):\n-    raise KeyError\n+    raise ValueError",
    ],
    ids=["parameter", "async", "decorator", "return", "long return", "raise"],
)
def test_a_changed_contract_brings_its_callers(store):
    files = {"store.py": store, "views.py": CALLER}
    assert background_of(files) == {"views.py:show": "caller of load"}
    assert "print(row.name)" in prompt_of(files)


@pytest.mark.parametrize(
    "store",
    [
        "def load(key):\n+    log(key)\n    return key",
        "-def load(key):\n+def load(\n+    key,\n+):\n    return key",
        'def load(key):\n+    """Will return a row."""\n+    # It may raise.\n    return key',
    ],
    ids=["body", "layout", "prose"],
)
def test_other_edits_bring_none(store):
    assert background_of({"store.py": store, "views.py": CALLER}) == {}


@pytest.mark.parametrize(
    "store",
    [
        "import os\n-def load(key):\n-    return key",
        "-def load(key):\n+def fetch(key):\n    return key",
        "-def load(key):\n-    return key",
        "import os\n-class load:\n-    pass",
        "-load = dict.get\n+fetch = dict.get",
    ],
    ids=["removed", "renamed", "file deleted", "class", "constant"],
)
def test_what_is_gone_brings_those_who_still_use_it(store):
    assert background_of({"store.py": store, "views.py": CALLER}) == {"views.py:show": "still uses load, which is gone"}


def test_an_import_of_what_is_gone_is_shown():
    files = {"store.py": "import os\n-def load(): ...", "api.py": "from store import load"}
    assert background_of(files) == {"api.py:": "still uses load, which is gone"}


def test_a_function_that_moved_and_is_imported_back_is_not_missed():
    files = {
        "store.py": "+from rows import load\n-def load(key):\n-    return key",
        "rows.py": "+def load(key):\n+    return key",
        "views.py": CALLER,
    }
    assert background_of(files) == {}


CHANGED = "-def load(key):\n+def load(key, table):\n    return key"


def test_a_caller_is_found_under_an_alias_and_a_namesake_is_not():
    files = {
        "store.py": CHANGED,
        "a.py": "from store import load as fetch\ndef run():\n    fetch(1)",
        "b.py": "import json\ndef run():\n    json.load(1)",
        "c.py": "def load(): ...\ndef run():\n    load()  # Not store.load",
    }
    assert background_of(files) == {"a.py:run": "caller of load"}


def test_a_call_that_the_change_brings_up_to_date_is_not_listed():
    caller = "from store import load\ndef run():\n-    load(1)\n+    load(1, 'users')"
    assert background_of({"store.py": CHANGED, "a.py": caller}) == {"store.py:load": "helper"}


def test_callers_are_capped_and_the_projects_own_code_comes_first():
    tests = {f"tests/test_{number}.py": CALLER for number in range(20)}
    [unit] = units_of({"store.py": CHANGED, **tests, "web/views.py": CALLER})
    assert len(unit.background) == MOST_CALLERS
    assert unit.background[0].path == "web/views.py"


def test_a_long_caller_is_a_few_lines_and_the_errors_that_it_expects():
    steps = "        step()\n" * 20
    caller = f"from store import *\ndef run():\n    try:\n{steps}        load(1)\n{steps}    except KeyError: ..."
    [unit] = units_of({"store.py": CHANGED, "a.py": caller})
    lines = [text.strip() for _, text in unit.background[0].lines]
    assert lines == ["def run():", "step()", "load(1)", "step()", "step()", "except KeyError: ..."]


def test_a_changed_constructor_brings_the_calls_of_its_class():
    store = "class Store:\n-    def __init__(self):\n+    def __init__(self, path):\n        pass"
    shown = background_of({"store.py": store, "a.py": "import store\ndef run():\n    store.Store()"})
    assert shown["a.py:run"] == "caller of Store"


@pytest.mark.parametrize(("name", "is_shown"), [("load_rows", True), ("get", False)])
def test_a_call_on_an_unknown_object_counts_only_for_a_rare_name(name, is_shown):
    store = f"class Store:\n-    def {name}(self):\n+    def {name}(self, key):\n        pass"
    shown = background_of({"store.py": store, "a.py": f"def run(it):\n    it.{name}()"})
    assert shown.get("a.py:run") == (f"possible caller of {name}, matched by name only" if is_shown else None)


@pytest.mark.parametrize(
    "settings",
    ["-TIMEOUT = 30\n+TIMEOUT = 30_000", "TIMEOUT = {\n    'read': 30,\n-    'write': 30,\n}"],
    ids=["value", "entry"],
)
def test_a_changed_constant_brings_the_places_that_use_it(settings):
    files = {
        "settings.py": f"RETRIES = 3\n{settings}\n\n\n\n\ndef wait():\n    sleep(TIMEOUT)",
        "a.py": "import settings\ndef run():\n    get(settings.TIMEOUT)\ndef again():\n    print(settings.RETRIES)",
        "b.py": "TIMEOUT = 1\ndef run():\n    get(TIMEOUT)",
    }
    assert background_of(files) == {"settings.py:wait": "uses TIMEOUT", "a.py:run": "uses TIMEOUT"}


def test_a_change_too_large_to_stay_parsed_has_the_same_background(monkeypatch):
    files = {"store.py": CHANGED, "views.py": CALLER, "a.py": "from store import load\n+load(1, 2)"}
    expected = units_of(files)
    monkeypatch.setattr("reviewer.context.workspace.MOST_CHARACTERS_PARSED", 100)
    assert units_of(files) == expected
    assert all(unit.background for unit in expected)


def test_a_changed_field_brings_the_places_that_use_it():
    files = {
        "models.py": "class User:\n-    email: str\n+    email: str | None",
        "a.py": "from models import User\ndef run(user: User):\n    user.email.lower()",
        "b.py": "from models import User\ndef run(form):\n    form.email()",
    }
    assert background_of(files) == {"a.py:run": "uses email"}
