"""The ways in which models write a true issue slightly wrong. Each makes a whole reply of one issue."""

import json

from tests.support.model_server import issues


def renamed(found, **names):
    return {names.get(key, key): value for key, value in found.items()}


def reworded(found):
    return renamed(found, rule_id="rule", path="file", quote="code", message="description")


def edited(**edits):
    return lambda found: issues(found | {key: edit(found[key]) for key, edit in edits.items()})


def run_together(found):
    """Leaves out the braces between the issue and a harmless one."""
    return json.dumps(issues(found, found | {"severity": "low", "message": "A nit."})).replace("}, {", ", ")


# What is meant is plain, so these give the finding whatever a repair request is answered with.
UNDERSTOOD = {
    "other keys": lambda found: issues(reworded(found)),
    "camel case": lambda found: issues(renamed(found, rule_id="ruleId", path="filePath", line="lineNumber")),
    "capital keys": lambda found: {"Issues": [{key.title(): value for key, value in found.items()}]},
    "another list": lambda found: {"findings": [found]},
    "another list and other keys": lambda found: {"issues": [], "findings": [reworded(found)]},
    "a wrapper": lambda found: {"review": issues(found)},
    "no list": lambda found: {"issues": found},
    "a list in a list": lambda found: {"issues": [[found]]},
    "a wrapper for each": lambda found: issues({"issue": found}),
    "by file": lambda found: {"issues": {found["path"]: [found]}},
    "a list for each file": lambda found: {"files": [{"path": found["path"]} | issues(found | {"path": None})]},
    "a list in a string": lambda found: {"issues": json.dumps([found])},
    "an issue in a string": lambda found: issues(json.dumps(found)),
    "a second thought": lambda found: f"{json.dumps(issues(found))}\nOr rather:\n{json.dumps(issues())}",
    "a decorated rule": edited(rule_id="{} (high)".format),
    "a rule in a list": edited(rule_id=lambda rule: [rule]),
    "another severity": edited(severity=lambda _: "Critical"),
    "a diff's path": edited(path="b/{}".format),
    "an absolute path": edited(path="/home/runner/work/{}".format),
    "a path with a line": edited(path="{}:1".format),
    "a range of lines": edited(line=lambda line: f"L{line}-L{line + 1}"),
    "a wrong line": edited(line=lambda line: line + 400),
    "a quote as a list": edited(quote=lambda quote: [quote]),
    "a quote in backticks": edited(quote="`{}`".format),
    "a fenced quote": edited(quote="```python\n{}\n```".format),
    "a quote with its gutter": edited(quote="8 + {}".format),
}
# These need a repair. Without one, the review is incomplete.
UNUSABLE = {
    "a made-up rule": edited(rule_id=lambda _: "division-by-zero"),
    "a shortened quote": edited(quote=lambda quote: f"{quote[:12]} ... {quote[-3:]}"),
    "no quote": edited(quote=lambda _: None),
    "only words": lambda found: issues(found["message"]),
    "prose": lambda found: f"One {found['rule_id']} in {found['path']}. {found['message']}",
    "a trailing comma": lambda found: json.dumps(issues(found)).replace("}]", ",}]"),
    "single quotes": lambda found: repr(issues(found)),
    "bare keys": lambda found: "{issues: [{" + ", ".join(f"{key}: {found[key]!r}" for key in found) + "}]}",
    "yaml": lambda found: "issues:\n  - " + "\n    ".join(f"{key}: {found[key]}" for key in found),
    "markdown": lambda found: "\n".join(f"- **{key}**: {value}" for key, value in reworded(found).items()),
    "encoded twice": lambda found: json.dumps(json.dumps(issues(found))),
    "other keys, cut": lambda found: json.dumps(issues(reworded(found)))[:-3],
    "two run together": run_together,
}
