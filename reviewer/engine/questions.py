"""What one conversation of the first look is about."""

from collections.abc import Iterable
from dataclasses import dataclass

from reviewer.domain import Background, FileResult, Unit
from reviewer.rules.policy import Policy
from reviewer.rules.schema import Rule


@dataclass(frozen=True, eq=False)
class ChangeRules:
    """Rules with `scope: change`, and the changed files that bring them into play."""

    rules: tuple[Rule, ...]
    paths: tuple[str, ...]


Subject = Unit | ChangeRules  # What an answer is given, and cached, for.


@dataclass(frozen=True)
class Excerpt:
    """The code that a prompt shows."""

    units: tuple[Unit, ...] = ()
    also_changed: tuple[Unit, ...] = ()  # Units that these depend on, and that are reviewed in another request.
    surrounding: tuple[Background, ...] = ()  # Further background, such as imports.


@dataclass(frozen=True)
class Question:
    subjects: tuple[Subject, ...]
    excerpt: Excerpt

    @property
    def change_rules(self) -> ChangeRules | None:
        first = self.subjects[0]
        return first if isinstance(first, ChangeRules) else None


def paths_of(subject: Subject) -> tuple[str, ...]:
    return subject.paths if isinstance(subject, ChangeRules) else (subject.path,)


def change_rules(policy: Policy, files: Iterable[FileResult]) -> list[ChangeRules]:
    """Returns one group, unless nested rules files give an id two meanings."""
    groups: list[tuple[dict[str, Rule], dict[str, None]]] = []
    for file in files:
        for rule in policy.rules_for(file.path):
            if rule.scope != "change" or not _brings_into_play(file, rule, policy):
                continue
            group = next((group for group in groups if group[0].get(rule.id, rule) == rule), None)
            if group is None:
                groups.append(group := ({}, {}))
            rules, paths = group
            rules[rule.id] = rule
            paths[file.path] = None
    return [ChangeRules(tuple(rules.values()), tuple(paths)) for rules, paths in groups]


def _brings_into_play(file: FileResult, rule: Rule, policy: Policy) -> bool:
    """A skipped file counts only for a rule that names its path, as one about lock files does."""
    return file.status == "reviewed" or (bool(rule.paths) and not policy.excludes(file.path))
