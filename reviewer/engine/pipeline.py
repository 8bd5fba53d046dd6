"""The stages of a review, in order."""

import math
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from reviewer.checks.patterns import PatternSearch
from reviewer.checks.secrets import held_before, secret_findings
from reviewer.checks.silencers import silence
from reviewer.context.notebooks import source_view
from reviewer.context.units import build_units
from reviewer.domain import (
    Change,
    FileChange,
    FileResult,
    Finding,
    Observer,
    Review,
    RuleText,
    Run,
    Unit,
    estimate_tokens,
    unobserved,
)
from reviewer.engine.briefing import Briefing
from reviewer.engine.conversation import Controls
from reviewer.engine.deletions import with_short_deletions
from reviewer.engine.merging import fingerprinted, merged
from reviewer.engine.model_review import ModelReview, model_review, without_model
from reviewer.engine.moves import with_moves
from reviewer.engine.plan import Plan
from reviewer.engine.prompts import first_look_prompt
from reviewer.engine.questions import change_rules
from reviewer.engine.triage import left_behind, rescoped, triage
from reviewer.knowledge.tool import docs_tool
from reviewer.llm.budget import Budget
from reviewer.llm.providers import Endpoint, describe_endpoint, find_endpoint
from reviewer.llm.toolbox import Tool, Toolbox
from reviewer.llm.tools import repository_tools
from reviewer.rules.loading import load_policy
from reviewer.rules.policy import Policy
from reviewer.secrets.masked_change import masked
from reviewer.settings.schema import Settings, resolve_settings

ASSUMED_REPLY_TOKENS = 3000  # For estimates: reasoning and answer.
_UNSEARCHED = "The deadline passed before its patterns were checked. Raise --timeout."


@dataclass(frozen=True)
class Job:
    change: Change
    policy: Policy
    settings: Settings


class Preview(NamedTuple):
    prompts: tuple[str, ...]
    prompt_tokens: int
    cost_usd: float | None


class _Triaged(NamedTuple):
    change: Change  # Masked.
    results: list[FileResult]
    to_review: list[FileChange]
    secrets: list[Finding]
    left_behind: list[FileChange]  # The old text of renamed files that count as new.


def prepare(
    change: Change,
    flags: Mapping[str, object],
    config: Path | None = None,
    defaults: Mapping[str, object] = MappingProxyType({}),
) -> Job:
    policy = load_policy(change, config)
    return Job(change, policy, resolve_settings(flags, policy.settings, defaults))


def run(
    job: Job,
    *,
    tools: Sequence[Tool] = (),
    observe: Observer = unobserved,
    stop: threading.Event | None = None,
    budget: Budget | None = None,
) -> Run:
    """Trouble with the model is no error: its files fail. Ctrl-C sets `stop`. Runs can share a `budget`."""
    policy, settings, started = job.policy, job.settings, time.monotonic()
    endpoint = find_endpoint(settings)
    change, results, to_review, findings, renamed = _triaged(job)
    files = {file.path: file for file in change.files}
    deadline = started + (settings.timeout or math.inf)
    matches, late = _pattern_findings([*renamed, *to_review], policy, deadline)
    findings += matches
    results = [FileResult(one.path, "failed", _UNSEARCHED) if one.path in late else one for one in results]
    units, unit_notices = ((), []) if settings.no_model else _units(job, change, to_review)
    model = ModelReview()
    if endpoint and (units or change_rules(policy, results)):
        budget = budget or Budget(settings)
        plan = Plan(_briefing(job, change, results, endpoint, tools), units, budget.affordable(endpoint.prices))
        model = model_review(plan, Controls(budget, started, observe, stop))
    elif not settings.no_model:
        model = without_model(results, policy)
    findings += model.findings
    kept, silenced, silencer_notices = silence(findings, change.files, settings)
    reported = {*(finding.path for finding in findings), *(file.path for file in to_review)}
    rules = {rule.id: rule for path in sorted(files, key=reported.__contains__) for rule in policy.rules_for(path)}
    review = Review(
        base=change.base,
        head=change.head,
        # Merged last: a finding that is refuted or silenced must take no other with it.
        findings=tuple(fingerprinted(merged(kept, policy), files)),
        rejected=(*model.rejected, *silenced),
        files=tuple(
            FileResult(result.path, "failed", model.failures[result.path]) if result.path in model.failures else result
            for result in results
        ),
        usage=model.usage,
        notices=(*change.notices, *policy.notices, *unit_notices, *silencer_notices, *model.notices),
        model=endpoint.model if endpoint else None,
        fail_on=settings.fail_on,
        on_incomplete=settings.on_incomplete,
    )
    return Run(
        review,
        changes=tuple(file for file in change.files if file.path in reported),
        units=units,
        rules={rule.id: RuleText(rule.description, rule.why) for rule in rules.values()},
        templates=policy.templates,
        coverage=job.change.coverage,
        time=datetime.now().astimezone(),
    )


def units(job: Job) -> tuple[Unit, ...]:
    triaged = _triaged(job)
    return _units(job, triaged.change, triaged.to_review)[0]


def preview(job: Job) -> Preview:
    """The first request for every batch, as with an empty cache. It needs no key."""
    endpoint = describe_endpoint(job.settings)
    change, results, to_review, *_ = _triaged(job)
    briefing = _briefing(job, change, results, endpoint, ())
    plan = Plan(briefing, _units(job, change, to_review)[0])
    questions = [] if job.settings.no_model else plan.questions(plan.subjects)
    prompts = tuple(first_look_prompt(briefing, question, briefing.tool_instructions) for question in questions)
    tokens = sum(map(estimate_tokens, prompts))
    cost = endpoint.prices.cost(tokens, len(prompts) * ASSUMED_REPLY_TOKENS) if endpoint.prices else None
    return Preview(prompts, tokens, cost)


def _triaged(job: Job) -> _Triaged:
    """Secrets are looked for in every file, skipped or not. From here on nothing sees them."""
    policy = job.policy
    raw = tuple(rescoped(file, policy) for file in job.change.files)
    suspects = [file for file in raw if secret_findings(file, policy.rules_for(file.path))]
    moved = held_before(raw if suspects else ())
    secrets = [found for file in suspects for found in secret_findings(file, policy.rules_for(file.path), moved)]
    change = masked(job.change)
    views = [source_view(file) for file in change.files]
    files = {file.path: rescoped(file, policy) for file in views}
    results = [triage(file, policy) for file in files.values()]
    to_review = [files[result.path] for result in results if result.status == "reviewed"]
    if not job.settings.no_model:
        to_review = with_moves(to_review, policy)
        files |= {file.path: file for file in to_review}
    change = replace(change, files=tuple(files.values()))
    return _Triaged(change, results, to_review, secrets, left_behind(views, policy))


def _pattern_findings(files: Sequence[FileChange], policy: Policy, deadline: float) -> tuple[list[Finding], set[str]]:
    """Returns the findings, and the paths that the deadline left unsearched."""
    search = PatternSearch()
    for place, file in enumerate(files):
        if time.monotonic() > deadline:
            return search.findings(), {late.path for late in files[place:]}
        search.add(file, policy.rules_for(file.path))
    return search.findings(), set()


def _units(job: Job, change: Change, files: Sequence[FileChange]) -> tuple[tuple[Unit, ...], list[str]]:
    return with_short_deletions(build_units(files, change.new, job.settings.context), job.policy)


def _briefing(
    job: Job, change: Change, results: Sequence[FileResult], endpoint: Endpoint, tools: Sequence[Tool]
) -> Briefing:
    docs = docs_tool(job.change.trusted, job.settings)
    return Briefing(
        files={file.path: file for file in change.files},
        triaged={result.path: result for result in results},
        snapshot=change.new,
        intent=change.intent,
        policy=job.policy,
        settings=job.settings,
        endpoint=endpoint,
        toolbox=Toolbox(
            [*repository_tools(change, endpoint.result_characters), *([docs] if docs else []), *tools],
            endpoint.result_characters,
        ),
    )
