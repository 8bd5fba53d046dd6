"""action.yml and the workflows against their schemas. act_trial.py runs them."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
WORKFLOWS = [*sorted(ROOT.glob("templates/workflows/*.yml")), ROOT / ".github/workflows/review.yml"]
CI = ROOT / ".github/workflows/ci.yml"


def load(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("schema", "files"), [("actions", [ROOT / "action.yml"]), ("workflows", [*WORKFLOWS, CI])])
def test_schemas(schema, files):
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.github-{schema}", *files]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_our_own_workflow_is_the_required_one_but_for_its_steps():
    ours, shipped = load(WORKFLOWS[-1]), load(ROOT / "templates/workflows/required.yml")
    for workflow in (ours, shipped):
        del workflow["jobs"]["review"]["steps"]
    assert ours == shipped


def test_every_input_is_used_and_documented_and_none_is_expanded_in_a_script():
    action = load(ROOT / "action.yml")
    steps, manual = action["runs"]["steps"], (ROOT / "docs/github.md").read_text(encoding="utf-8")
    assert [name for name in action["inputs"] if f"inputs.{name} " not in str(steps)] == []
    assert [name for name in (*action["inputs"], *action["outputs"]) if f"`{name}`" not in manual] == []
    assert [step for step in steps if "${{" in step.get("run", "")] == []
    for path in WORKFLOWS:
        assert load(path)["jobs"]["review"]["steps"][-1]["with"].keys() <= action["inputs"].keys()
