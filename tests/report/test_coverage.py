"""Every report for people says what it covers."""

import re
import sys

import pytest


@pytest.fixture
def report(repo, cli):
    repo.change({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    return lambda *args, **options: cli("review", "--no-model", *args, **options).stdout


@pytest.mark.parametrize("format", ["terminal", "markdown", "html"])
def test_a_report_names_its_repository_branches_and_time(repo, report, format):
    repo.write({"a.py": "x = 3\n"})
    text = report("--format", format)
    assert "repo: work against main, uncommitted work included." in text
    assert re.search(r"Reviewed \d{4}-\d\d-\d\d \d\d:\d\d [+-]\d{4}", text)
    assert "repo: work against main, uncommitted work left out." in report("--format", format, "--base", "main")


def test_staged_work_and_a_patch_are_named(repo, report):
    assert "repo: work, staged work only." in report("--staged")
    assert "repo: a patch." in report("--diff", "-", stdin=repo.git("diff", "main", "work") + "\n")


def test_the_title_says_which_review_it_is(report):
    assert "<title>Review: pass · repo: work against main, uncommitted work included · 2" in report("--format", "html")


def test_an_empty_change_says_why(repo, report):
    assert "Base and head may be swapped" in report("--base", "work", "--head", "main")
    assert "the same commit" in report("--base", "work")
    assert "Nothing is staged" in report("--staged")
    repo.commit({"a.py": "x = 1\n"})
    assert "undo each other" in report("--base", "main")
    repo.git("checkout", "-q", "main")
    assert "give HEAD~1 as the base" in report()
    repo.write({"a.py": "x = 3\n"})
    assert "To include uncommitted work" in report("--base", "main")


def test_the_demo_does_not_name_its_temporary_folder(cli):
    report = cli("demo", "--no-model").stdout
    assert "\nA sample change. Base " in report
    assert "reviewer-demo-" not in report


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name.")
def test_a_folder_with_an_odd_name_is_reviewed_and_named_on_one_line(repo, report, monkeypatch):
    monkeypatch.chdir(repo.path.rename(repo.path.with_name('a"é\\\nb')))
    assert '\na"é\\\\nb: work against main, uncommitted work left out. Base ' in report("--base", "main")
