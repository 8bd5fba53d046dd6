"""The folders, files and streams around a review."""

import subprocess
import sys
from pathlib import Path

import pytest

from reviewer.settings.schema import resolve_settings
from tests.support.repository import Repo
from tests.support.shop import faulty_change, statuses

NO_PRINT = "rules: [{id: no-print, severity: high, description: Log it., pattern: print($$$A)}]\n"


def test_a_relative_patch_meets_its_folders_rules(repo, review, monkeypatch):
    repo.change({"sub/.reviewer.yml": NO_PRINT, "sub/a.py": "x = 1\n"}, {"sub/a.py": "x = 1\nprint(x)\n"})
    monkeypatch.chdir("sub")
    report = review("--no-model", base=("--diff", "-"), stdin=repo.git("-C", "sub", "diff", "--relative", "main"))
    assert (report["exit_code"], report["findings"][0]["path"]) == (1, "sub/a.py")


def test_edited_rules_apply_to_uncommitted_work_but_not_to_a_committed_branch(repo, review):
    repo.change({".reviewer.yml": NO_PRINT}, {"a.py": "print(1)\n"})
    repo.write({".reviewer.yml": "fail_on: high\n"})
    uncommitted = review("--no-model", base=())
    assert (uncommitted["exit_code"], "The edited version was used" in uncommitted["notices"][0]) == (0, True)
    repo.commit()
    assert [review("--no-model", base=())["exit_code"], review("--no-model")["exit_code"]] == [1, 1]


def test_a_runs_own_files_are_no_part_of_the_change_unless_tracked(repo, review, monkeypatch):
    repo.change({}, {"sub/a.py": "x = 1\n"})
    monkeypatch.chdir("sub")
    args = ("--no-model", "--output", "../out/r.html", "--trace", "t.jsonl")
    assert [list(statuses(review(*args, base=()))) for _ in range(2)] == [["sub/a.py"]] * 2
    repo.git("add", "out")
    assert list(statuses(review(*args, base=()))) == ["out/r.html", "sub/a.py"]


def test_an_untracked_repository_is_listed_as_skipped(repo, review):
    repo.commit({"a.py": "x = 1\n"})
    Repo(repo.path / "begun").write({"b.py": "x = 1\n"})
    Repo(repo.path / "lib/cloned").commit({"b.py": "x = 1\n"})
    files = review("--no-model", base=())["files"]
    assert files == [{"path": path, "status": "skipped", "reason": "submodule"} for path in ("begun", "lib/cloned")]


@pytest.mark.parametrize(
    ("folder", "home", "code"),
    [
        (".cache", "", 2),
        (".", "", 2),
        ("~/repo/a/b", "", 2),
        ("../cache", "", 0),
        ("../repo-cache", "", 0),
        (".git/answers", "", 0),
        ("~/.cache", "repo", 0),
    ],
)
def test_the_cache_cannot_be_in_the_checkout(repo, model, cli, tmp_path, monkeypatch, folder, home, code):
    faulty_change(repo)
    for name, value in {"REVIEWER_CACHE_DIR": folder, "HOME": tmp_path / home, "USERPROFILE": tmp_path / home}.items():
        monkeypatch.setenv(name, str(value))
    result = cli("review")
    assert (result.exit_code, "to a folder outside it" in result.stderr) == (code, code == 2)
    assert not (repo.path / "~").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize(("link", "target"), [("repo/link", "."), ("link", "repo/sub")])
def test_nor_can_a_link_to_the_cache_lead_in_or_out(repo, cli, tmp_path, monkeypatch, link, target):
    repo.commit({"sub/a.py": "x = 1\n"})
    (tmp_path / link).symlink_to(tmp_path / target)
    monkeypatch.setenv("REVIEWER_CACHE_DIR", str(tmp_path / link / "cache"))
    assert "in the checkout" in cli("review").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("review >/dev/full", 2, "stdout cannot be written: No space"),
        ("review >&-", 2, "stdout is closed"),
        ("review >/dev/full 2>&1", 2, ""),
        ("review --output json:/dev/full", 2, "/dev/full cannot be written"),
        ("--help >/dev/full", 2, "cannot be written"),
        ("nonsense 2>/dev/full", 2, ""),
        ("review 2>&-", 3, ""),
    ],
)
def test_a_stream_that_fails_gives_one_of_our_exit_codes(repo, line, code, message):
    repo.change({}, {"a.py": "x = 1\n"})
    run = subprocess.run(["sh", "-c", f'"$0" -m reviewer {line}', sys.executable], capture_output=True, check=False)
    assert run.returncode == code
    assert message in run.stderr.decode()
    assert b"Error" not in run.stderr


@pytest.mark.parametrize(
    ("args", "cure"),
    [
        ("review --output json:-", "--format json"),
        ("review --trace -", "-v"),
        ("review --dry-run --format json", "Leave out"),
        ("review --dry-run --output r.json", "Leave out"),
        ("eval . --dry-run --output r.json", "Leave out"),
    ],
)
def test_a_flag_that_would_not_do_as_it_says_is_refused(repo, cli, args, cure):
    result = cli(*args.split())
    assert (result.exit_code, cure in result.stderr) == (2, True)
    assert repo.git("status", "--short") == ""


def test_the_demo_says_why_it_exits_3(cli, model, waits):
    model.default = "No answer."
    result = cli("demo")
    assert (result.exit_code, "The demo itself exits 3" in result.stderr) == (3, True)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME is read on Linux")
def test_nor_can_the_default_cache_be_there(repo, cli, monkeypatch):
    faulty_change(repo)
    monkeypatch.delenv("REVIEWER_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(repo.path / ".cache"))
    result = cli("review", "--no-model")
    assert (result.exit_code, "in the checkout" in result.stderr) == (2, True)


def test_a_tilde_that_names_no_user_is_part_of_a_files_name(repo, review):
    faulty_change(repo)
    assert review("--no-model", "--output", "~report.json")["exit_code"] == 0
    assert (repo.path / "~report.json").exists()


@pytest.mark.parametrize("path", [".reviewer.yaml", "sub/.reviewer.yml"])
def test_doctor_sees_every_rules_file_that_a_review_would_refuse(repo, model, cli, path):
    repo.commit({path: "fail_onn: high\n"})
    result = cli("doctor")
    assert (result.exit_code != 0, path in result.output) == (True, True)


def test_a_list_in_a_variable_may_end_in_a_comma(monkeypatch):
    monkeypatch.setenv("REVIEWER_DOCS", "handbook, ")
    assert resolve_settings({}).docs == ("handbook",)


def test_the_demo_is_not_led_to_the_users_repository(repo, cli, monkeypatch):
    repo.commit({"a.py": "x = 1\n"})
    monkeypatch.setenv("GIT_DIR", ".git")
    result = cli("demo")
    assert (result.exit_code, "BLOCKED" in result.stdout) == (0, True)
