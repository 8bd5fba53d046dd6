"""A pull request does not steer its own review through --config."""

import pytest

from tests.support.pull_request import FAULTY

CONFIG = ".github/reviewer.yml"
MILD = "fail_on: never\n"
TEAM = {
    CONFIG: "extends: [default, pack.yml]\nguidance_files: [docs/style.md]\n",
    ".github/pack.yml": "rules: [{id: cents, severity: high, paths: ['/*.py'], description: Prices are cents.}]\n",
    "docs/style.md": "Round half up.\n",
    ".reviewer.yml": "guidance: Not this file.\n",
}


def check_out(pr):
    pr.checkout.git("fetch", "-q", "origin", "work")
    pr.checkout.git("checkout", "-q", "FETCH_HEAD")


@pytest.mark.parametrize("checked_out", [True, False])
def test_a_tracked_file_and_what_it_names_come_from_the_base(pr, model, checked_out):
    pr.open({"cart.py": FAULTY, CONFIG: MILD, ".github/pack.yml": "", "docs/style.md": None}, TEAM)
    pr.commit_on("main", {"docs/style.md": "Round half down.\n"})
    if checked_out:
        check_out(pr)
    assert pr.run("--config", pr.checkout.path / CONFIG if checked_out else CONFIG).exit_code == 1
    assert "Prices are cents." in model.prompts[0]
    assert "Round half down." in model.prompts[0]
    assert "Not this file." not in model.prompts[0]
    assert "rules apply until it is merged" in pr.summary


def test_an_edit_that_breaks_the_file_is_refused(pr):
    pr.open({CONFIG: "fail_on: sometimes\n"}, TEAM)
    result = pr.run("--config", CONFIG)
    assert (result.exit_code, "in this change's version" in result.stderr) == (2, True)


@pytest.mark.parametrize("how", ["added", "added and since removed", "linked", "behind a link"])
def test_a_file_that_only_the_pull_request_brings_is_refused(pr, tmp_path, how):
    (tmp_path / "reviewer.yml").write_text(MILD, encoding="utf-8")
    pr.open()
    if how == "behind a link":
        (pr.author.path / ".github").symlink_to(tmp_path)
    elif how == "linked":
        (pr.author.path / ".github").mkdir()
        (pr.author.path / CONFIG).symlink_to(tmp_path / "reviewer.yml")
    pr.push({CONFIG: MILD} if "added" in how else {})
    check_out(pr)
    if "removed" in how:
        pr.push({CONFIG: None})
    result = pr.run("--config", CONFIG)
    assert (result.exit_code, pr.state) == (2, "error")
    assert "Merge that file first" in result.stderr


def test_an_untracked_file_comes_from_the_disk_but_no_tracked_one_beside_it(pr, model):
    pr.open({"cart.py": FAULTY, ".github/pack.yml": "", ".github/docs/style.md": "Anything goes.\n"}, TEAM)
    check_out(pr)
    pr.checkout.write({".github/made.yml": TEAM[CONFIG] + "guidance: From the disk.\n"})
    assert pr.run("--config", ".github/made.yml").exit_code == 1
    assert all(text in model.prompts[0] for text in ("From the disk.", "Prices are cents.", "Round half up."))


def test_a_file_outside_the_repository_comes_from_the_disk(pr, tmp_path):
    (tmp_path / "team.yml").write_text(MILD, encoding="utf-8")
    pr.open()
    assert pr.run("--config", "../team.yml").exit_code == 0
