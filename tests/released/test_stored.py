"""What users stored with the release still opens whole."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.released.shop import FIXTURES, stored
from tests.released.surface import lost

FINGERPRINTS = {
    ("cart.py", 2, "23b15d2d370e4d78"),
    ("cart.py", 6, "83c72bc6b32109ce"),
    ("deploy.task", 2, "06fc626dbad707f4"),
    ("keys.py", 1, "336049698168b608"),
    ("web/page.ts", 2, "4e852b599e87a987"),
    ("main.go", 6, "0abbe28ca5808562"),
}


def by_fingerprint(report):
    return {found["fingerprint"]: found for found in report["findings"]}


def assert_has_released_findings(report):
    released = by_fingerprint(stored("report.json"))
    for found in released.values():
        if found["source"] == "pattern":
            del found["message"]  # Wording may change.
    assert lost(released, by_fingerprint(report)) == []


def test_fingerprints(shop, review):
    today = {(found["path"], found["line"], found["fingerprint"]) for found in review()["findings"]}
    assert today >= FINGERPRINTS


def test_rules_files_with_every_key(shop, model, review, cli):
    assert cli("rules", "check").exit_code == 0
    assert cli("rules", "test", "team-eval", "--no-model").exit_code == 0
    report = review()
    assert (report["fail_on"], report["model"], report["exit_code"]) == ("medium", "team-model", 1)
    rules = {found["rule_id"]: (found["severity"], found["blocking"]) for found in report["findings"]}
    assert rules["team-eval"] == rules["team-division"] == ("high", True)
    assert (rules["house-exit"], rules["web-alert"]) == (("low", True), ("high", False))
    assert "house-unwanted" not in rules
    skipped = {file["path"] for file in report["files"] if file["status"] == "skipped"}
    assert skipped >= {"generated/table.py", "web/old.ts"}
    prompts = "\n".join(model.prompts)
    for words in ("whole cents", "never negative", "house pack speaks", "in browsers", "Esperanto", "of evaluating"):
        assert words in prompts


def test_a_rules_file_may_name_every_released_pack_and_rule(shop, cli):
    result = cli("rules", "check", "--config", FIXTURES / "disabling.yml")
    assert result.exit_code == 0, result.stderr


def test_the_json_report_keeps_its_fields(shop, review):
    released, today = stored("report.json"), review()
    assert_has_released_findings(today)
    for key in ("schema_version", "verdict", "base", "head", "model", "fail_on"):
        assert today[key] == released[key]
    assert today.keys() >= released.keys()
    assert today["usage"].keys() >= released["usage"].keys()
    statuses = {file["path"]: file["status"] for file in today["files"]}
    assert statuses == {file["path"]: file["status"] for file in released["files"]}
    for key in ("files", "rejected"):
        assert today[key][0].keys() >= released[key][0].keys()


def test_the_trace_keeps_its_fields(shop, review, tmp_path):
    def first_of_each_kind(file):
        steps = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
        return {step["kind"]: step for step in reversed(steps)}

    review("--trace", tmp_path / "trace.jsonl")
    today = first_of_each_kind(tmp_path / "trace.jsonl")
    for kind, released in first_of_each_kind(FIXTURES / "trace.jsonl").items():
        assert today[kind]["version"] == released["version"]
        assert today[kind].keys() >= released.keys()
        assert today[kind]["data"].keys() >= released["data"].keys()


@pytest.fixture
def old_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEWER_CACHE_DIR", str(shutil.copytree(FIXTURES / "cache", tmp_path / "cache")))


def test_the_answers_cache_opens_and_loses_no_finding(shop, old_cache, review):
    """Its answers need not be used again, since they were given to other prompts."""
    report = review()
    assert_has_released_findings(report)
    assert [notice for notice in report["notices"] if "cache" in notice.lower()] == []


def test_the_docs_index_opens(shop, old_cache, cli):
    result = cli("ask", "When are refunds given?", "--base", "main", "--no-model")
    assert result.exit_code == 0
    assert "handbook/refunds.txt" in result.stdout
    assert "within 30 days" in result.stdout
    assert "cache" not in result.stderr


def test_the_case_file(shop, cli, tmp_path):
    cases = shutil.copy(FIXTURES / "cases.yml", tmp_path)
    rules = tmp_path / "rules.yml"
    rules.write_text("rules: [{id: team-eval, severity: high, description: Parse it., pattern: eval($A)}]", "utf-8")
    result = cli("eval", cases, "--config", rules, "--no-model", "--format", "json")
    assert result.exit_code == 0, result.stderr
    results = {case["name"]: case["result"] for case in json.loads(result.stdout)["runs"][0]["cases"]}
    assert results == {"in-memory": "found", "in-memory.twin": "clean", "from-commits": "found", "harmless": "clean"}


@pytest.fixture
def old_hook(shop):
    script = (FIXTURES / "pre-push").read_text("utf-8").replace("/opt/bin/python", shlex.quote(sys.executable))
    hook = shop.path / ".git/hooks/pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(script, encoding="utf-8", newline="\n")
    hook.chmod(0o755)
    return hook


def test_the_installed_hook_still_stops_a_push(shop, old_hook, tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEWER_NO_MODEL", "1")
    shop.git("init", "-q", "--bare", "-b", "main", str(tmp_path / "remote"))
    shop.git("remote", "add", "origin", str(tmp_path / "remote"))
    shop.git("push", "-q", "--no-verify", "origin", "main")
    push = subprocess.run(["git", "push", "origin", "work"], capture_output=True, encoding="utf-8", check=False)
    assert (push.returncode, "team-eval" in push.stderr) == (1, True)


@pytest.mark.parametrize(("verb", "left"), [("install", ["pre-push"]), ("uninstall", [])])
def test_the_installed_hook_is_known_as_ours(old_hook, cli, verb, left):
    assert cli("hook", verb).exit_code == 0
    assert [file.name for file in old_hook.parent.glob("pre-push*") if file.suffix != ".sample"] == left
