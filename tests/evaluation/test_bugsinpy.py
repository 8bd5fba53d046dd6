import json

import pytest

from reviewer.evaluation.cases import load_cases
from reviewer.evaluation.changes import open_case
from tests.support.repository import Repo

BUGGY = "def mean(xs):\n    return sum(xs) / len(xs)  # TODO: crashes\n"
FIXED = "def mean(xs):\n    # Empty input crashed.\n    return sum(xs) / max(len(xs), len('#'))\n"


@pytest.fixture
def convert(cli, tmp_path):
    """Two projects with three entries each, and one whose fix is not in its clone."""
    for project in ("alpha", "beta"):
        clone = Repo(tmp_path / "clones" / project)
        buggy = clone.commit({"stats.py": BUGGY, "other.py": "x = 1\n", "tests/test_stats.py": "old\n"})
        fixed = clone.commit({"stats.py": FIXED, "NEWS": "crash\n", "tests/test_stats.py": "crash\n"}, "Mend the crash")
        for number, commit in enumerate([fixed, fixed, fixed, "f" * 40], 1):
            info = tmp_path / "checkout" / "projects" / project / "bugs" / str(number) / "bug.info"
            info.parent.mkdir(parents=True)
            info.write_bytes(f'buggy_commit_id="{buggy}"\r\nfixed_commit_id ="{commit}"\r\n'.encode())
    sources = ("--from-bugsinpy", tmp_path / "checkout", "--clones", tmp_path / "clones")
    return lambda folder, *args: cli("eval", tmp_path / folder, *sources, *args)


def test_only_code_tells_the_fault_from_its_twin(convert, cli, model, tmp_path):
    assert "Left out alpha-4" in convert("all").stderr
    cases = load_cases([tmp_path / "all"])
    assert len(cases) == 12
    assert "Mend the crash" in cases[0].expect[0].fault
    assert "+    return sum(xs) / max(" in cases[0].expect[0].fault
    wrong, right = "    return sum(xs) / len(xs)", "    return sum(xs) / max(len(xs), len('#'))"
    for case, (old, new) in zip(cases, [(right, wrong), (wrong, right)], strict=False):
        with open_case(case) as change:
            (file,) = change.files
            assert [line.mark + line.text for line in file.lines()] == [" def mean(xs):", f"-{old}", f"+{new}"]
            assert set(change.new.paths()) == set(change.trusted.paths()) == {"stats.py", "other.py"}
            assert not change.new.search(["crash"])
    assert cli("eval", tmp_path / "all", "--case", "alpha-1").exit_code == 0
    assert len(model.requests) == 2
    assert not [word for word in ("Mend the", "alpha", "crashed") if word in json.dumps(model.requests)]


def test_draws_are_disjoint_spread_and_repeatable_and_overwrite_nothing(convert, tmp_path):
    def drawn(folder):
        assert convert(folder, "--draw", "tune=2", "--draw", "test=4", "--seed", 7).exit_code == 0
        return [sorted(file.stem for file in (tmp_path / folder / name).iterdir()) for name in ("tune", "test")]

    tune, test = drawn("first")
    assert [name.partition("-")[0] for name in tune] == ["alpha", "beta"]
    assert len({*tune, *test}) == 6
    assert drawn("second") == [tune, test]
    assert "already holds cases" in convert("first", "--draw", "tune=1").stderr
    assert "Only 6 bugs" in convert("third", "--draw", "tune=7").stderr


@pytest.mark.parametrize("flags", [["--dry-run"], ["--case", "alpha-1"], ["--judge"], ["--model", "other"]])
def test_a_flag_for_reviewing_is_refused_and_nothing_is_written(convert, tmp_path, flags):
    result = convert("all", *flags)
    assert (result.exit_code, flags[0] in result.stderr, (tmp_path / "all").exists()) == (2, True, False)
