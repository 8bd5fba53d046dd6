"""The repository and the pull request that the fixtures were written for. Their commit ids must not change."""

import json
from itertools import count
from pathlib import Path

from tests.support.model_server import issue, issues, prompt_of

FIXTURES = Path(__file__).parent / "fixtures"
DIVISION = "    return total / 0"
DELETION = "rm -rf $FOLDER/"
KEY = "ghp_" + "k3Jd92LmQx7Vb1Zr" + "T8wYc5Hn0PsE4uGa6FoW"
BEFORE = {
    "cart.py": "def price(total):\n    return total\n\n\ndef read(text):\n    return text\n",
    "web/page.ts": "export function greet(name: string) {\n  return name;\n}\n",
    "main.go": 'package main\n\nimport "os"\n\nfunc stop() {\n\tos.Getpid()\n}\n',
    "deploy.task": "echo start\n",
}
AFTER = {
    "cart.py": f"def price(total):\n{DIVISION}\n\n\ndef read(text):\n    return eval(text)\n",
    "web/page.ts": "export function greet(name: string) {\n  alert(name);\n}\n",
    "web/old.ts": "alert(1);\n",
    "main.go": 'package main\n\nimport "os"\n\nfunc stop() {\n\tos.Exit(1)\n}\n',
    "deploy.task": f"echo start\n{DELETION}\n",
    "generated/table.py": "ROWS = eval(text)\n",
    "keys.py": f'TOKEN = "{KEY}"\n',
}
DIVIDES = issue(DIVISION, "cart.py", "team-division", line=2, suggestion="    return total")
DELETES = issue(DELETION, "deploy.task", "team-division", line=2)
UNKNOWN_RULE = issue(DIVISION, "cart.py", "no-such-rule", line=2, severity="low")


def stored(name):
    return json.loads((FIXTURES / name).read_text("utf-8"))


def files_in(folder, prefix=""):
    files = {}
    for file in (FIXTURES / folder).rglob("*.*"):
        name = file.relative_to(FIXTURES / folder).as_posix().replace("dot-", ".")
        files[prefix + name] = file.read_bytes()
    return files


def find_faults(request):
    """Reports the two faults that need a model and one issue to reject, where the prompt shows their lines."""
    return issues(*(found for found in (DIVIDES, DELETES, UNKNOWN_RULE) if found["quote"] in prompt_of(request)))


class Jobs:
    """Runs `reviewer github` as a workflow does: with an event, and with an empty cache each time."""

    def __init__(self, github, folder, cli, monkeypatch):
        self.github, self.folder, self.cli, self.monkeypatch = github, folder, cli, monkeypatch
        self.numbers = count()

    def review(self):
        return self.run({"action": "synchronize", "pull_request": self.github.pull()})

    def say(self, body):
        comment = self.github.add_comment("maintainer", body)
        return self.run({"action": "created", "comment": comment, "issue": {"number": 7, "pull_request": {}}})

    def run(self, event):
        job = self.folder / f"job{next(self.numbers)}"
        job.mkdir()
        for name, text in {"EVENT_PATH": json.dumps(event), "OUTPUT": ""}.items():
            (job / name).write_text(text, encoding="utf-8")
            self.monkeypatch.setenv(f"GITHUB_{name}", str(job / name))
        self.monkeypatch.setenv("REVIEWER_CACHE_DIR", str(job / "cache"))
        result = self.cli("github")
        result.outputs = dict(line.split("=", 1) for line in (job / "OUTPUT").read_text("utf-8").splitlines())
        return result
