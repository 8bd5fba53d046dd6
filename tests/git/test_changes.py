import os
import random
import re
import subprocess
import sys

import pytest

from reviewer.domain import split_lines
from reviewer.domain.errors import ReviewerError
from reviewer.domain.filekinds import set_aside
from reviewer.git.repository import open_repository
from reviewer.git.selection import open_change
from reviewer.git.snapshots import MemorySnapshot
from tests.support.repository import Repo

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names or a shell")
NAMES = ["a.py", "a/b.py", "b/a.py", "with space.py", "x b/y.py", "订单.py", "it's.txt", "Makefile"]
NAMES += [] if sys.platform == "win32" else ['say "hi".py', "tab\there.py", "back\\slash.py", "two\nlines.py"]
ODD = [b"", b"-- a/x", b"++ b/x", b"@@ -1 +1 @@", b"diff --git a/x b/x", b"\\ No", b"\x0c", b"a\rb", b"caf\xe9"]
ODD += ["a\u2028b\x85".encode(), b"Binary files a and b differ", b"commit 0123456789", b"-- "]


def files_of(**selection):
    with open_change(**selection) as change:
        return {file.path: file for file in change.files}


def diffs(files):
    return {path: (file.old_path, file.deleted, file.lines()) for path, file in files.items()}


def random_history(repo, rng):
    """No line stands twice in a file, so there is one right diff."""
    before, after = {}, {}
    for number, name in enumerate(rng.sample(NAMES, 7)):
        pool = [b"v%d_%d = %d" % (number, index, rng.random() * 1e9) for index in range(90)] + ODD
        rng.shuffle(pool)
        old, new = [pool.pop() for _ in range(rng.choice([0, 1, 5, 40]))], []
        for line in old:
            new += rng.choices([[line], [], [pool.pop()], [line + b"!", line]], [12, 1, 1, 1])[0]
        end = rng.choice([b"\n", b"\r\n"])
        texts = [b"".join(line + end for line in lines) for lines in (old, new)]
        texts = [text + b"last%d" % number for text in texts] if rng.random() < 0.3 else texts
        fate = rng.choice(["edit"] * 4 + ["add", "delete", "move"])
        before |= {} if fate == "add" else {name: texts[0]}
        after |= {name: None} if fate in ("delete", "move") else {name: texts[1]}
        after |= {f"moved/{name}": texts[1]} if fate == "move" else {}
    repo.change(before, after)


def lines_by_blame(repo, path):
    """Git's own answer, by another route than a diff."""
    blame = repo.git("blame", "--porcelain", "work", "--", path)
    return {int(number) for number in re.findall(rf"^{repo.git('rev-parse', 'work')} \d+ (\d+)", blame, re.M)}


@pytest.mark.parametrize("seed", range(8))
def test_line_numbers_equal_gits_for_ranges_and_patches(repo, tmp_path, seed):
    rng = random.Random(seed)
    random_history(repo, rng)
    style = [rng.choice(["-U0", "-U1", "-U3"]), rng.choice(["--no-prefix", "--color", "--full-index", "--stat"])]
    repo.git("diff", "-p", *style, f"--output={tmp_path / 'p'}", "main", "work")
    patch = (tmp_path / "p").read_bytes()

    ranged = files_of(base="main")
    assert set(ranged) == set(repo.git("diff", "--name-only", "-z", "main", "work").split("\0")[:-1])
    for file in ranged.values():
        assert file.added == (set() if file.deleted else lines_by_blame(repo, file.path))
        assert [line.text for line in file.lines() if line.old] == split_lines(file.old_text)
    assert diffs(files_of(patch=patch)) == diffs(ranged)
    alone = files_of(folder=tmp_path, patch=patch)
    for path, file in ranged.items():
        assert [line for line in alone[path].lines() if line.changed] == [line for line in file.lines() if line.changed]
    if "-U0" not in style:
        repo.git("checkout", "-q", "main")
        assert diffs(files_of(patch=patch)) == diffs(ranged)


@pytest.mark.parametrize("mode", ["range", "staged", "working", "patch", "partial clone"])
def test_git_processes_do_not_grow_with_the_files(tmp_path, monkeypatch, mode):
    counts = []
    for size in (2, 40):
        repo, trace = Repo(tmp_path / f"r{size}"), tmp_path / f"trace{size}"
        repo.change(*({f"m{n}.py": f"x = {n}\ny = {value}\n" for n in range(size)} for value in (1, 2)))
        selection = {
            "range": {"base": "main"},
            "staged": {"staged": True},
            "working": {},
            "patch": {"patch": repo.git("diff", "main").encode()},
            "partial clone": {"base": "main"},
        }[mode]
        if mode == "partial clone":
            repo.git("config", "uploadpack.allowFilter", "true")
            repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), f"../clone{size}")
            repo = Repo(tmp_path / f"clone{size}")
        if mode in ("staged", "working"):
            repo.git("reset", "--soft", "main")
        with monkeypatch.context() as traced:
            traced.setenv("GIT_TRACE", str(trace))
            with open_change(repo.path, **selection) as change:
                assert len([change.new.read(file.path) for file in change.files]) == size
        counts.append(trace.read_text("utf-8").count("built-in: git"))
    assert 0 < counts[0] == counts[1]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_each_selection_reads_its_own_revision_and_writes_nothing(tmp_path, object_format):
    repo = Repo(tmp_path / "$HOME's repo", f"--object-format={object_format}")
    repo.change({"src/a.py": "x = 0\n", ".gitignore": "*.log\n"}, {"src/a.py": "x = 1\n"})
    repo.write({"src/a.py": "x = 2\n"})
    repo.git("add", "-A")
    repo.write({"src/a.py": "x = 3\n", "new.py": "y = 1\n", "debug.log": "ignored\n"})
    stored = {path: path.read_bytes() for path in (repo.path / ".git").rglob("*") if path.is_file()}

    def texts(**selection):
        return {path: (f.old_text, f.new_text) for path, f in files_of(folder=repo.path / "src", **selection).items()}

    assert texts(base="main") == {"src/a.py": ("x = 0\n", "x = 1\n")}
    assert texts(staged=True) == {"src/a.py": ("x = 1\n", "x = 2\n")}
    assert texts(to_ask=True) == {"src/a.py": ("x = 0\n", "x = 3\n")}
    assert texts() == {"src/a.py": ("x = 0\n", "x = 3\n"), "new.py": ("", "y = 1\n")}
    assert stored == {path: path.read_bytes() for path in (repo.path / ".git").rglob("*") if path.is_file()}


def test_work_before_the_first_commit(repo):
    repo.write({"a.py": "x = 1\n"})
    assert files_of()["a.py"].added == {1}
    assert files_of(staged=True) == {}


def test_files_past_the_size_limit_are_not_read(repo, monkeypatch):
    for module in ("diff", "worktree"):
        monkeypatch.setattr(f"reviewer.git.{module}.MAX_FILE_BYTES", 100)
    repo.change({}, {"a.py": "#" * 101})
    repo.write({"b.py": "#" * 101, "c.py": "#" * 100})
    assert [file.unread for file in files_of().values()] == ["too large", "too large", None]


@pytest.mark.parametrize(
    ("selection", "cure"),
    [
        ({"base": "mian"}, "spelling"),
        ({"base": "^main"}, "spelling"),
        ({"base": "--output=x"}, "spelling"),
        ({"base": ""}, "not set"),
        ({"base": "main..orphan"}, "--head"),
        ({"base": "main", "staged": True}, "Choose one"),
        ({"base": "main", "head": "orphan"}, "share no history"),
    ],
)
def test_a_bad_selection_names_its_cure(repo, selection, cure):
    repo.commit({"a.py": "x = 1\n"})
    repo.git("branch", "orphan", repo.git("commit-tree", "-m", "Apart", "HEAD^{tree}"))
    with pytest.raises(ReviewerError, match=cure):
        files_of(**selection)


def test_a_conflict_stops_staged_work_but_not_the_working_tree(repo):
    repo.change({"a.py": "x = 0\n"}, {"a.py": "x = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"a.py": "x = 2\n"})
    subprocess.run(["git", "merge", "work"], capture_output=True, check=False)
    with pytest.raises(ReviewerError, match="conflict"):
        files_of(staged=True)
    assert "<<<<<<<" in files_of()["a.py"].new_text


def test_a_default_branch_of_another_name(repo, tmp_path):
    repo.change({"a.py": "x = 0\n"}, {"a.py": "x = 1\n"})
    repo.git("branch", "-m", "main", "production")
    with pytest.raises(ReviewerError, match="--base"):
        files_of()
    repo.git("config", "init.defaultBranch", "production")
    assert list(files_of()) == ["a.py"]

    repo.git("checkout", "-q", "production")
    repo.git("clone", "-q", "--origin=company", "--branch=work", ".", str(tmp_path / "clone"))
    assert list(files_of(folder=tmp_path / "clone")) == ["a.py"]


def test_a_base_that_only_the_remote_has(repo, tmp_path):
    repo.change({"a.py": "x = 0\n"}, {"a.py": "x = 1\n"})
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert list(files_of(folder=tmp_path / "clone", base="main")) == ["a.py"]


def test_an_ancestor_is_not_trusted_while_a_nearer_one_can_hide_in_a_shallow_clone(repo, tmp_path):
    repo.commit({"old.py": "x = 0\n"})
    repo.git("branch", "side")
    fork = repo.commit({"theirs.py": "x = 1\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({"mine.py": "x = 2\n"})
    repo.git("checkout", "-q", "main")
    for _ in range(4):
        repo.commit()
    repo.git("checkout", "-q", "side")
    repo.commit({"side.py": "x = 3\n"})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    repo.git("clone", "-q", "--depth=3", "--no-single-branch", "-bwork", repo.path.as_uri(), str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.commit({"unpushed.py": "x = 4\n"})
    assert clone.git("merge-base", "origin/main", "HEAD") != fork

    clone.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    with pytest.raises(ReviewerError, match="--unshallow"):
        files_of(folder=clone.path, base="origin/main")
    clone.git("remote", "set-url", "origin", repo.path.as_uri())
    assert list(files_of(folder=clone.path, base="origin/main")) == ["mine.py", "unpushed.py"]


@posix
@pytest.mark.parametrize("selection", [{}, {"staged": True}, {"base": "work"}, {"patch": b""}])
def test_no_program_that_the_change_picks_is_run(repo, tmp_path, selection):
    repo.change({"a.py": "x = 0\n"}, {"hooks/post-index-change": f"#!/bin/sh\ntouch '{tmp_path}/ran'\n"})
    (repo.path / "hooks/post-index-change").chmod(0o755)
    repo.write({".gitattributes": "*.py filter=hide\n", "a.py": "x = 1\n"})
    repo.git("config", "filter.hide.clean", f"touch '{tmp_path}/ran'")
    repo.git("config", "filter.hide.required", "true")
    repo.git("config", "core.hooksPath", "hooks")
    files = files_of(**selection)
    assert not (tmp_path / "ran").exists()
    assert selection or files["a.py"].new_text == "x = 1\n"


@posix
def test_a_filter_that_the_base_uses_stays_on(repo):
    repo.git("config", "filter.crypt.clean", "tr a-z A-Z")
    repo.commit({".gitattributes": "*.yml filter=crypt\n", "vault.yml": "old\n"})
    repo.write({"vault.yml": "plain\n"})
    assert files_of()["vault.yml"].new_text == "PLAIN\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_stay_apart(repo):
    repo.change({}, {os.fsdecode(b"caf\xe8.py"): "x = 1\n", os.fsdecode(b"caf\xe9.py"): "x = 2\n"})
    with open_change(base="main") as change:
        assert [change.new.read(file.path) for file in change.files] == ["x = 1\n", "x = 2\n"]


def test_the_history_of_uncommitted_lines_follows_their_new_numbers(repo):
    repo.commit({"a.py": "x = 1\n"}, "Add x")
    repo.write({"a.py": "import os\nimport sys\nx = 1\n"})
    with open_change() as change:
        assert "Add x" in change.history("a.py", 3, 3)


def test_blobs_can_be_read_after_ctrl_c_has_ended_their_reader(repo):
    repo.commit({"a.py": "x = 1\n"})
    with open_repository() as repository:
        assert repository.blob("HEAD:a.py", 100) == b"x = 1\n"
        repository._reader.kill()
        repository._reader.wait()
        assert repository.blob("HEAD:a.py", 100) == b"x = 1\n"
        with pytest.raises(ReviewerError, match="cannot read"):
            repository.blob("1" * 40, 100)


@pytest.mark.parametrize(
    ("needle", "mode", "globs", "expected"),
    [
        ("total", "text", (), [("a.py", 1), ("a.py", 2), ("lib/run", 1)]),
        ("total", "word", (), [("a.py", 1), ("lib/run", 1)]),
        (r"total\w = \d", "regex", (), [("a.py", 2)]),
        ("total", "text", ("lib",), [("lib/run", 1)]),
        ("total", "word", ("*.py",), [("a.py", 1)]),
    ],
)
def test_search_sees_all_text_and_no_binary_file(repo, needle, mode, globs, expected):
    texts = {"a.py": "total = 1\ntotals = 2\n", "lib/run": "echo total\n"}
    repo.commit(texts | {".gitattributes": "* -diff\n", "image.png": b"\0\1\2\ntotal\n"})
    with open_change(base="main") as change:
        for snapshot in (change.new, MemorySnapshot(texts), MemorySnapshot({"a.py": texts["a.py"]}, change.new)):
            assert [match[:2] for match in snapshot.search([needle], mode=mode, globs=globs)] == expected
            with pytest.raises(ReviewerError, match="parenthesis"):
                snapshot.search(["("], mode="regex")


@pytest.mark.parametrize("name", ["any/folder/", ""])
def test_an_empty_name_is_of_no_kind(name):
    assert not set_aside(name)


@pytest.mark.parametrize("prefix", ["", "src/"], ids=["from a shell", "from a hook or an alias"])
def test_relative_git_folders_hold_wherever_git_is_run(repo, monkeypatch, prefix):
    repo.change({"src/a.py": "x = 1\n"}, {"b.py": "y = 1\n"})
    repo.write({"c.py": "z = 1\n"})
    monkeypatch.chdir(repo.path if prefix else repo.path / "src")
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git") if prefix else "../.git")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    monkeypatch.setenv("GIT_PREFIX", prefix)
    assert set(files_of()) == {"b.py", "c.py"}
    assert MemorySnapshot({"a": "x\n"}).search(["^x"], mode="regex")


def test_a_lone_remote_may_have_a_wide_space_in_its_name(repo):
    repo.git("remote", "add", "far\u3000away", "nowhere")
    with open_repository() as repository:
        assert repository.main_remote() == "far\u3000away"
