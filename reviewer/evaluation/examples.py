"""Runs each rule's bad and good examples through the pipeline, as new files under that rule alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import yaml

from reviewer.domain.languages import ending_of, language_of
from reviewer.engine import pipeline
from reviewer.evaluation.batch import Batch, failure_of
from reviewer.git.changes import memory_change
from reviewer.rules.loading import load_policy
from reviewer.rules.overrides import TEMPLATES
from reviewer.rules.policy import Policy
from reviewer.rules.schema import Rule
from reviewer.rules.sources import RULES_FILE
from reviewer.settings.schema import Settings

_FILES_WITHOUT_ENDING = ("Dockerfile", "Containerfile", "Makefile", "Jenkinsfile", "Procfile")


@dataclass(frozen=True)
class Example:
    rule: Rule
    kind: Literal["bad", "good"]
    number: int
    code: str
    guidance: tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    example: Example
    status: Literal["passed", "missed", "false alarm", "skipped", "not run"]
    detail: str = ""


def examples_of(policy: Policy, rule_ids: Sequence[str] = ()) -> list[Example]:
    """A rule that a subfolder changes is tried in both forms."""
    rules = {
        (placed.rule.id, placed.origins): (placed.rule, scope.guidance)
        for scope in reversed(policy.every_scope())
        for placed in reversed([*scope.rules.values()])
        if placed.enabled and (not rule_ids or placed.rule.id in rule_ids)
    }
    return [
        Example(rule, kind, number, code, guidance)
        for rule, guidance in reversed(rules.values())
        for kind in ("bad", "good")
        for number, code in enumerate(getattr(rule.examples, kind), 1)
    ]


def try_example(example: Example, policy: Policy, settings: Settings, batch: Batch) -> Outcome:
    rule = example.rule
    if settings.no_model and not rule.mechanical:
        return Outcome(example, "skipped")
    if rule.languages and language_of(_path(rule)) not in rule.languages:
        return Outcome(example, "not run", f"{_path(rule)} is in no language of {rule.id}. Mend examples.path.")
    review = batch.review(_job(example, policy, settings))
    if review.findings:
        found = review.findings[0]
        return Outcome(example, "passed" if example.kind == "bad" else "false alarm", found.message)
    if failure := failure_of(review):
        return Outcome(example, "not run", failure)
    if skipped := next((file for file in review.files if file.status == "skipped"), None):
        return Outcome(example, "not run", f"{skipped.path} is skipped ({skipped.reason}). Set examples.path.")
    if example.kind == "good":
        return Outcome(example, "passed")
    if settings.no_model and rule.for_model:  # The pattern is not meant to see everything.
        return Outcome(example, "skipped")
    return Outcome(example, "missed", "".join(f"Rejected: {one.reason}" for one in review.rejected[:1]))


def _job(example: Example, policy: Policy, settings: Settings) -> pipeline.Job:
    """The reviewed repository holds no examples, since the model's tools could read the answers there."""
    rule = example.rule.model_dump(mode="json", exclude={"paths", "examples"})
    rules = {"extends": [], "guidance": "\n\n".join(example.guidance), "rules": [rule]}
    before = {RULES_FILE: yaml.safe_dump(rules), **{TEMPLATES + name: text for name, text in policy.templates.items()}}
    change = memory_change(before, before | {_path(example.rule): example.code.rstrip("\n") + "\n"})
    no_model = settings.no_model or not example.rule.for_model
    return pipeline.Job(change, load_policy(change), settings.changed(no_model=no_model))


def _path(rule: Rule) -> str:
    """A file like those that the rule is for; Python where nothing says otherwise."""
    if rule.examples.path:
        return rule.examples.path
    glob = next((glob for glob in rule.paths if not glob.startswith("!")), "")
    *folders, name = re.sub(r"\*+|\?|\[.*?\]", "example", glob.replace("**/", "")).lstrip("/").split("/")
    language = language_of(name)
    is_file = language or name.startswith("example.") or name in _FILES_WITHOUT_ENDING
    if not is_file or (rule.languages and language not in rule.languages):
        name = "example" + ending_of(rule.languages[0] if rule.languages else "python")
    return "/".join([*(folder for folder in folders if folder != "."), name])
