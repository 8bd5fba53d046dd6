import os

import pytest

from reviewer.domain.errors import ReviewerError
from reviewer.git import snapshots
from reviewer.git.repository import open_repository
from reviewer.git.selection import open_change


def test_a_common_word_does_not_crowd_out_a_rare_one(repo, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_MATCHES", 2)
    texts = {"a.py": "total()\n" * 5, "z.py": "total()\ntotal(refund())\n"}
    repo.commit(texts)
    with open_change(base="main") as change:
        for snapshot in (change.new, snapshots.MemorySnapshot(texts)):
            found = snapshot.search(["total", "refund"], mode="word")
            assert [match[:2] for match in found] == [("a.py", 1), ("a.py", 2), ("z.py", 2)]
            assert len(snapshot.search(["tot"])) == 2


def test_hundreds_of_words_find_what_a_few_do(repo):
    commit = repo.commit(
        {"a.rb": "valid?\ninvalid?\n$el.x\ntotal(1)\nsubtotal\n合計\n[id].{x}\ni.x\n", "b.py": "total\n"}
    )
    few = ["valid?", "$el", "total", "合計", "[id].{x}", "a(b|\\", "\udce9t\udce9"]
    with open_repository() as repository:
        snapshot = snapshots.TreeSnapshot(repository, commit)
        for words in (few, [*few, *(f"absent_{n}" for n in range(300))]):
            assert [match.text for match in snapshot.search(words, mode="word", globs=["*.rb"])] == [
                "valid?", "$el.x", "total(1)", "合計", "[id].{x}",
            ]  # fmt: skip


@pytest.mark.parametrize("kind", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_globs_mean_the_same_whatever_a_hook_inherits(repo, monkeypatch, kind):
    repo.commit({"a.py": "total\n", "src/b.py": "total\n", "c.PY": "total\n"})
    monkeypatch.setenv(f"GIT_{kind}_PATHSPECS", "1")
    with open_change(base="main") as change:
        assert [match.path for match in change.new.search(["total"], globs=["*.py"])] == ["a.py", "src/b.py"]


def test_a_file_that_git_cannot_read_fails_the_search(repo):
    commit = repo.commit({"a.py": "total()\n", "b.py": "total(1)\n"})
    lost = repo.git("rev-parse", "HEAD:b.py")
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    with open_repository() as repository, pytest.raises(ReviewerError, match=f"cannot read object {lost}"):
        snapshots.TreeSnapshot(repository, commit).search(["total"])


def test_git_is_ended_when_its_reader_has_enough(repo):
    repo.commit({"a.txt": "total\n" * 100_000})
    with open_repository() as repository:
        process = repository.start("grep", "total", "HEAD")
        assert process.stdout.readline()
        pid = process.pid
        del process
    with pytest.raises(ChildProcessError):
        os.waitpid(pid, 0)


def test_a_machine_without_git_is_told_so(repo, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("review", "--no-model")
    assert (result.exit_code, result.stderr) == (2, "error: git was not found. Install it and put it on the PATH.\n")
