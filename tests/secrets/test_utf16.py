import subprocess

import pytest

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF1hJ3"
LINES = f"# Settings\r\nTOKEN={TOKEN}\r\n"


def wide(text, encoding="utf-16-le"):
    return f"\ufeff{text}".encode(encoding)


def places(report):
    return [(one["path"], one["line"], one["severity"]) for one in report["findings"]]


def diff(*flags):
    return subprocess.run(["git", "diff", *flags, "main", "HEAD"], capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("path", "encoding"), [(".env", "utf-16-le"), ("deploy.ps1", "utf-16-be"), ("app/settings.json", "utf-16-le")]
)
def test_a_token_in_utf16_blocks_a_range_and_every_kind_of_patch(repo, review, path, encoding):
    repo.change({path: wide("# Settings\r\n", encoding)}, {path: wide(LINES, encoding)})
    patches = [diff(), diff("--text"), diff("--binary")]
    reports = [review("--no-model"), *(review("--no-model", "--diff", "-", base=(), stdin=one) for one in patches)]
    for report in reports:
        assert (report["exit_code"], places(report)) == (1, [(path, 2, "high")])
        assert TOKEN[4:] not in str(report)


@pytest.mark.parametrize("flag", ["--text", "--binary"])
def test_a_patch_that_holds_the_file_needs_no_repository(repo, review, tmp_path, monkeypatch, flag):
    repo.change({"a.txt": "a\n"}, {".env": wide(LINES)})
    patch = diff(flag)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert places(review("--no-model", "--diff", "-", base=(), stdin=patch)) == [(".env", 2, "high")]


def test_uncommitted_utf16_is_searched_and_never_sent(repo, review, model):
    repo.commit({"a.txt": "a\n"})
    repo.write({"deploy.ps1": wide(LINES), "a.py": "x = 1\n"})
    assert places(review(base=())) == [("deploy.ps1", 2, "high")]
    assert model.requests
    assert TOKEN[4:] not in str(model.requests)


@pytest.mark.parametrize(
    "after",
    [
        {".env": wide(LINES + "DEBUG=1\r\n")},
        {".env": LINES},
        {".env": wide("# Moved\r\n"), "prod.env": wide(f"A=1\r\nGITHUB={TOKEN}\r\n")},
        {".env": None, "prod.env": f"GITHUB={TOKEN}\n"},
    ],
    ids=["edited", "converted", "moved", "moved out of a deleted file"],
)
def test_a_token_that_utf16_held_before_is_not_new(repo, review, after):
    repo.change({".env": wide(LINES)}, after)
    report = review("--no-model")
    assert (report["exit_code"], places(report)) == (0, [])
