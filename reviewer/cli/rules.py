"""`reviewer rules`"""

import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click

from reviewer.cli import INCOMPLETE
from reviewer.cli.console import show, warn
from reviewer.cli.options import config_option, model_options
from reviewer.domain import Snapshot
from reviewer.domain.errors import ReviewerError
from reviewer.engine.triage import why_unwanted
from reviewer.evaluation.batch import Batch
from reviewer.evaluation.examples import Outcome, examples_of, try_example
from reviewer.evaluation.figures import table
from reviewer.git.changes import no_change, working_files
from reviewer.git.repository import NotARepositoryError, open_repository
from reviewer.git.snapshots import FolderSnapshot
from reviewer.report.escape import inert
from reviewer.report.summary import count
from reviewer.rules.loading import load_policy
from reviewer.rules.merging import PlacedRule
from reviewer.rules.policy import Policy
from reviewer.rules.sources import RULES_FILE
from reviewer.rules.spelling import unknown
from reviewer.secrets.masking import mask
from reviewer.settings.schema import resolve_settings


class _Checkout(NamedTuple):
    root: Path
    files: Snapshot
    policy: Policy


@contextmanager
def _checkout(config: Path | None) -> Iterator[_Checkout]:
    with ExitStack() as stack:
        try:
            repository = stack.enter_context(open_repository())
            root, files = repository.root, working_files(repository)
        except NotARepositoryError:
            if config is None and not Path(RULES_FILE).exists():
                raise
            root, files = Path(), FolderSnapshot(Path())
        yield _Checkout(root, files, load_policy(no_change(files), config))


@click.group()
def command() -> None:
    """Shows, validates and tests the rules in the working tree."""


@command.command("list", short_help="Shows the rules in force for a file or folder.")
@click.argument("path", default=".", type=click.Path(path_type=Path))
@config_option
def list_rules(path: Path, config: Path | None) -> None:
    """Shows the rules in force for a file or in a folder, and where each came from."""
    with _checkout(config) as (root, _, policy):
        place = path.resolve()
        if not place.is_relative_to(root.resolve()):
            raise ReviewerError(f"{path} is outside the repository. Name a file or folder in {root}.")
        name = "/".join(place.relative_to(root.resolve()).parts)
        is_folder = place.is_dir()
        if not place.exists():
            warn(f"warning: {inert(name)} does not exist. These would be the rules for a file of that name.")
        scope = policy.in_folder(name if is_folder else posixpath.dirname(name))
        rules = [one for one in scope.rules.values() if (one.enabled if is_folder else one.applies_to(name))]
        if name and (reason := why_unwanted(f"{name}/" if is_folder else name, policy)):
            _say(f"{name} is skipped ({reason}), so it is only searched for secrets.")
            rules = [one for one in rules if one.rule.check == "secrets"]
    rows = [("RULE", "SEVERITY", "CHECKED BY", "FROM", "ONLY FOR"), *map(_row, rules)]
    _say("\n".join(table(rows)) if rules else "No rule applies.")


def _row(placed: PlacedRule) -> tuple[str, ...]:
    rule = placed.rule
    severity = rule.severity if rule.blocking else f"{rule.severity}, not blocking"
    return rule.id, severity, rule.checked_by, " > ".join(placed.origins), " ".join([*rule.languages, *rule.paths])


@command.command(short_help="Validates every rules file.")
@config_option
def check(config: Path | None) -> None:
    """Validates every rules file, and the packs, guidance and templates that they bring in."""
    with _checkout(config) as (_, files, policy):
        scopes = policy.every_scope()
        rules = {(one.rule.id, one.origins): one for scope in scopes for one in scope.rules.values() if one.enabled}
        for placed in rules.values():
            if placed.rule.paths and placed.local and not any(map(placed.applies_to, files.paths())):
                warn(f"warning: {placed.origins[-1]}: rules[{placed.rule.id}].paths fit no file below its folder.")
        absent = set() if config or files.read(RULES_FILE) is not None else {RULES_FILE}
    documents = sorted({name for scope in scopes for name in scope.documents} - absent)
    _say(f"Valid: {count(len({rule_id for rule_id, _ in rules}), 'rule')} from {', '.join(documents)}.")


@command.command(short_help="Reviews each rule's bad and good examples.")
@click.argument("rule_ids", nargs=-1, metavar="[RULE]...")
@config_option
@model_options
def test(rule_ids: tuple[str, ...], config: Path | None, **flags: object) -> None:
    """Reviews the bad and good examples of each rule in force, or of the rules named.

    Exits 1 on a miss or a false alarm, and 3 if examples that need a model could not be run.
    """
    with _checkout(config) as (_, _, policy):
        placed = [one for scope in policy.every_scope() for one in scope.rules.values()]
        examples = examples_of(policy, rule_ids)
    known = {one.rule.id for one in placed if one.enabled}
    for name in (name for name in rule_ids if name not in known):
        if any(one.rule.id == name for one in placed):
            raise ReviewerError(f"The rule '{name}' is turned off. Take it out of `disable` to test it.")
        raise ReviewerError(unknown("rule", name, known))
    settings = resolve_settings(flags, policy.settings)

    def tell(done: int, outcome: Outcome) -> None:
        if outcome.example.rule.for_model and not settings.no_model and outcome.status != "not run":
            warn(f"[{done}/{len(examples)}] {outcome.example.rule.id}: {outcome.status}")

    batch = Batch(settings)
    outcomes = batch.map(lambda example: try_example(example, policy, settings, batch), examples, tell)
    for name in dict.fromkeys([*(example.rule.id for example in examples), *sorted(rule_ids or known)]):
        own = [outcome for outcome in outcomes if outcome.example.rule.id == name]
        _say(f"{name}: {_tally(Counter(outcome.status for outcome in own))}")
        for outcome in (outcome for outcome in own if outcome.status in ("missed", "false alarm")):
            example = outcome.example
            _say(f"  {outcome.status}: {example.kind} example {example.number}. {outcome.detail}".rstrip())
            _say("\n".join(f"    {line}" for line in example.code.splitlines()))
        for outcome in (outcome for outcome in own if outcome.lowered_to):
            example = outcome.example
            _say(
                f"  bad example {example.number} was reported as {outcome.lowered_to}, below the rule's "
                f"{example.rule.severity}. `graded: false` pins the severity."
            )
    total = Counter(outcome.status for outcome in outcomes)
    _say(f"\nIn all: {_tally(total)}.{' The skipped ones need a model.' if total['skipped'] else ''}")
    for reason in dict.fromkeys(outcome.detail for outcome in outcomes if outcome.status == "not run"):
        _say(f"Not run: {reason}")
    raise click.exceptions.Exit(1 if total["missed"] or total["false alarm"] else INCOMPLETE if total["not run"] else 0)


def _tally(statuses: Counter[Any]) -> str:
    return ", ".join(f"{number} {status}" for status, number in statuses.items()) or "no examples"


def _say(text: str) -> None:
    show(inert(mask(text)))
