from dataclasses import replace

import pytest

from reviewer.checks.silencers import silence
from reviewer.domain import Finding
from reviewer.git.changes import memory_change
from reviewer.settings.schema import Settings

MARK = "reviewer: " + "ignore[own] it is fine"


def run(new, old="", *, line=2, path="a.py", settings=None, **about):
    finding = Finding(
        rule_id="own", severity="high", path=path, line=line, end_line=line, message="No.", quote="", source="model"
    )
    files = memory_change({path: old}, {path: new}).files
    return silence([replace(finding, **about)], files, Settings(**settings or {}))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", f"a = 1\nrun()  # {MARK}"),
        ("a.py", f"# {MARK}\nrun()"),
        ("a.py", f"a = 1\nrun()  # noqa: E501  # {MARK.replace('[own]', '[other, Own]')}"),
        ("a.ts", f"/* {MARK} */\nrun()"),
        ("a.go", f"package a\nvar a = 1 // {MARK}"),
        ("a.rs", f"/// {MARK}\nfn a() {{}}"),
        ("a.yml", f"a: 1\nb: 2 # {MARK}"),
        ("a.sql", f"-- {MARK}\nDROP TABLE a;"),
        ("a.md", f"<!-- {MARK} -->\nText"),
        ("Dockerfile", f"# {MARK}\nRUN a"),
    ],
)
def test_a_comment_silences_and_the_finding_stays_listed(path, code):
    kept, (rejection,), (notice,) = run(code, path=path)
    assert kept == ()
    assert (rejection.kind, rejection.line, rejection.severity) == ("silenced", 2, "high")
    assert rejection.reason.endswith(": it is fine")
    assert f"{path}:" in notice


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", f'a = 1\nrun("# {MARK}")'),
        ("a.py", f'"""# {MARK}"""\nrun()'),
        ("a.py", f"other()  # {MARK}\nrun()"),
        ("a.py", f"a = 1\nrun()\n# {MARK}"),
        ("a.py", f"a = 1\nrun()  # {MARK.replace('own', 'other')}"),
        ("a.js", f"a = 1\nrun(`// {MARK}`)"),
        ("a.toml", f'a = 1\nb = " # {MARK}"'),
        ("a.sql", f"SELECT 1;\nSELECT ' -- {MARK}';"),
    ],
)
def test_what_does_not_silence(path, code):
    kept, silenced, _ = run(code, path=path)
    assert (len(kept), silenced) == (1, ())


@pytest.mark.parametrize(
    ("about", "stays"), [({}, True), ({"severity": "medium"}, False), ({"blocking": False}, False)]
)
def test_an_ignored_new_silencer_still_lifts_what_does_not_block(about, stays):
    kept, _, (notice,) = run(f"# {MARK}\nrun()", settings={"new_silencers": "ignore"}, **about)
    assert bool(kept) == ("does not lift" in notice) == stays


@pytest.mark.parametrize(
    ("old", "new", "is_new"),
    [
        (f"# {MARK}\nrun()\n", f"# {MARK}\nrun(1)\n", False),
        (f"run()  # {MARK}\n", f"if a:\n    run()  # {MARK}\n", False),
        (f"safe()  # {MARK}\n", f"safe()\nrun()  # {MARK}\n", True),
        (f"run()  # {MARK}\n", f"run()  # {MARK}\nrun()  # {MARK}\n", True),
    ],
)
def test_a_silencer_is_new_unless_it_stayed_or_moved_with_its_line(old, new, is_new):
    kept, _, notices = run(new, old, settings={"new_silencers": "ignore"})
    assert bool(kept) == bool(notices) == is_new


def test_a_removed_line_is_silenced_where_it_stood():
    kept, silenced, _ = run(f"a = 1\n# {MARK}\nb = 2\n", "a = 1\ncheck()\nb = 2\n", side="old")
    assert (kept, len(silenced)) == ((), 1)
