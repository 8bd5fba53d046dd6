"""The stages of a review, in order."""

import math
import threading
import time
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial, wraps
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar

from reviewer.checks.silencers import silence
from reviewer.context.background import Background, BackgroundSearch
from reviewer.context.view import ChangeView
from reviewer.domain import (
    Change,
    FileChange,
    FileResult,
    Finding,
    Memory,
    Observer,
    Rejection,
    Review,
    ReviewProgress,
    RuleText,
    Run,
    Usage,
    estimate_tokens,
    unobserved,
)
from reviewer.engine.brief import MOST_ROOM, Briefer
from reviewer.engine.findings.decide import Decided, decide
from reviewer.engine.findings.ids import secret_aliases
from reviewer.engine.findings.merge import merged
from reviewer.engine.findings.trace import Tracer
from reviewer.engine.findings.track import Doubt, FaultCase, open_cases
from reviewer.engine.history import EarlierReviews
from reviewer.engine.intake import Intake, take_in
from reviewer.engine.material import Material
from reviewer.engine.model.passes import passes_for
from reviewer.engine.model.review import Controls, ModelReview
from reviewer.engine.searches import CachedToolbox, cached_background, load_outlines
from reviewer.knowledge.tool import docs_tool
from reviewer.llm.budget import Budget
from reviewer.llm.cache import Cache
from reviewer.llm.providers import NO_MODEL, Endpoint, describe_endpoint, find_endpoint
from reviewer.llm.toolbox import Tool
from reviewer.rules.loading import load_policy
from reviewer.rules.policy import Policy
from reviewer.rules.withholding import withhold
from reviewer.secrets.masking import KnownSecrets, mask, masked_again, remembering
from reviewer.settings.schema import Settings, resolve_settings

if TYPE_CHECKING:
    from reviewer.engine.model.asking import Asker

ASSUMED_REPLY_TOKENS = 3000  # For estimates: reasoning and answer.
_UNSEARCHED = "The deadline passed before its patterns were checked. Raise --timeout."
_NO_MEMORY = Memory()
_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Job:
    change: Change
    policy: Policy
    settings: Settings
    most_room: int = MOST_ROOM  # Tokens of code in one conversation.
    secrets: tuple[str, ...] = field(default=(), repr=False)  # Recognised before the review, as in guidance.


class Preview(NamedTuple):
    prompts: tuple[str, ...]
    prompt_tokens: int
    cost_usd: float | None


class Reconsidered(NamedTuple):
    withdrawn: bool
    reason: str
    failure: str | None
    usage: Usage


def prepare(
    change: Change,
    flags: Mapping[str, object],
    config: Path | None = None,
    defaults: Mapping[str, object] = MappingProxyType({}),
) -> Job:
    with remembering(KnownSecrets()) as known:
        policy = load_policy(change, config)
        shown = withhold(change, policy)
    return Job(shown, policy, resolve_settings(flags, policy.settings, defaults), secrets=tuple(known))


def _keeping_secrets(work: Callable[Concatenate[Job, _Rest], _Result]) -> Callable[Concatenate[Job, _Rest], _Result]:
    """A secret that the work meets anywhere is masked from then on, and in all of its result."""

    @wraps(work)
    def kept(job: Job, /, *args: _Rest.args, **kwargs: _Rest.kwargs) -> _Result:
        with remembering(KnownSecrets(job.secrets)):
            return masked_again(work(job, *args, **kwargs))

    return kept


@_keeping_secrets
def run(
    job: Job,
    *,
    memory: Memory = _NO_MEMORY,
    tools: Sequence[Tool] = (),
    observe: Observer = unobserved,
    stop: threading.Event | None = None,
    budget: Budget | None = None,
) -> Run:
    """Reviews a change, and goes on from the `memory` of its earlier reviews. Trouble with the model fails files.

    Ctrl-C sets `stop`. Runs can share a `budget`. Dismissed findings are still in the result: see `Run.without`.
    """
    controls = Controls(budget or Budget(job.settings), _deadline(job), observe, stop)
    endpoint = find_endpoint(job.settings)

    intake = take_in(job.change, job.policy)
    matches, unsearched = intake.pattern_findings(job.policy, controls.deadline)
    material = _material(job, intake, dict.fromkeys(unsearched, _UNSEARCHED), memory)
    tracer = Tracer(material)
    cases = open_cases(memory, [*intake.secrets, *matches], material, tracer, secret_aliases(job.change, job.policy))

    model = None
    if endpoint:
        history = EarlierReviews(material, cases, memory.progress, endpoint.model)
        model = _ask_model(_briefer(job, history, endpoint, tools), controls)
        cases = model.cases

    known = {one.fingerprint for one in memory.findings}
    decided = _without_silenced(decide(cases, material, tracer), known, material)
    # Merged last: a finding that is refuted or silenced must take no other with it.
    decided = decided._replace(tracked=merged(decided.tracked, known, material))

    progress = model.progress(_of_the_model(decided.rejected, cases)) if model else memory.progress
    return _run_of(job, material, decided, _review_of(material, decided, model), progress)


@_keeping_secrets
def preview(job: Job) -> Preview:
    """Returns the brief of every conversation, as with an empty cache. It needs no key."""
    endpoint = describe_endpoint(job.settings)
    prompts: list[str] = []
    repeated = replies = 0  # Each pass repeats its brief, which the provider has cached by then.
    if not job.settings.no_model:
        briefer = _first_briefer(job, endpoint)
        for brief in briefer.briefs(_view(briefer.material)):
            prompts.append(brief.text(briefer.tool_instructions))
            passes = len(passes_for(brief))
            repeated += estimate_tokens(prompts[-1]) * (passes - 1)
            replies += passes * ASSUMED_REPLY_TOKENS
    tokens = sum(map(estimate_tokens, prompts))
    cost = endpoint.prices.cost(tokens + repeated, replies, repeated) if endpoint.prices else None
    return Preview(tuple(prompts), tokens, cost)


@_keeping_secrets
def dispute(job: Job, finding: Finding, objection: str, observe: Observer = unobserved) -> Reconsidered:
    """Checks a finding again, with someone's objection as a claim. It is withdrawn if the code bears that out."""
    endpoint = find_endpoint(job.settings)
    if endpoint is None:
        return Reconsidered(False, "", NO_MODEL, Usage())
    controls = Controls(Budget(job.settings), _deadline(job), observe)
    briefer = _first_briefer(job, endpoint)
    material = briefer.material
    briefs = briefer.briefs(_view(material, controls.deadline))
    if not briefs or finding.path not in material.files or finding.rule_id not in material.rules_at(finding.path):
        return Reconsidered(False, "", "The model reviews neither this finding's code nor its rule.", Usage())
    quote = material.files[finding.path].quote(finding.side, finding.line, finding.end_line)
    model = ModelReview(briefer, briefs, ())
    doubt = Doubt(replace(finding, quote=quote), "disputed", objection=mask(objection))
    ruling = _asker(model, controls).rule_on(doubt)
    return Reconsidered(ruling.verdict == "drop", ruling.reason, ruling.failure, model.usage)


def material_of(job: Job, memory: Memory = _NO_MEMORY) -> Material:
    with remembering(KnownSecrets(job.secrets)):
        return _material(job, take_in(job.change, job.policy), {}, memory)


def _deadline(job: Job) -> float:
    return time.monotonic() + (job.settings.timeout or math.inf)


def _material(job: Job, intake: Intake, failures: Mapping[str, str], memory: Memory) -> Material:
    return Material(
        change=intake.change,
        results=_with_failures({result.path: result for result in intake.results}, failures),
        policy=job.policy,
        settings=job.settings,
        gained_by_base=tuple(path for path in memory.gained_by_base if not job.policy.excludes(path)),
    )


def _first_briefer(job: Job, endpoint: Endpoint) -> Briefer:
    material = _material(job, take_in(job.change, job.policy), {}, _NO_MEMORY)
    return _briefer(job, EarlierReviews(material, (), _NO_MEMORY.progress, endpoint.model), endpoint, ())


def _briefer(job: Job, history: EarlierReviews, endpoint: Endpoint, own_tools: Sequence[Tool]) -> Briefer:
    material, cache = history.material, Cache(job.settings)
    docs = docs_tool(job.change.trusted, job.settings)
    other_tools = [docs, *own_tools] if docs else own_tools
    toolbox = CachedToolbox(material.change, other_tools, endpoint.result_characters, cache)
    return Briefer(
        material=material, history=history, endpoint=endpoint, toolbox=toolbox, cache=cache, most_room=job.most_room
    )


def _shown_files(material: Material) -> list[FileChange]:
    wanted = set(material.for_model)
    return [material.files[path] for path in material.reviewed if path in wanted or material.change_rules]


def _view(
    material: Material,
    deadline: float = math.inf,
    find: Callable[[BackgroundSearch], Background] = BackgroundSearch.run,
) -> ChangeView:
    files = _shown_files(material)
    return ChangeView(
        files, material.change.new, material.policy, material.settings.context, material.templates, deadline, find
    )


def _ask_model(briefer: Briefer, controls: Controls) -> ModelReview:
    material = briefer.material
    if material.settings.context != "none":
        load_outlines(briefer.cache, _shown_files(material), controls.deadline)
    view = _view(material, controls.deadline, partial(cached_background, briefer.cache))

    def split_for(affordable: float) -> ModelReview:
        own = replace(briefer, affordable=affordable if math.isinf(affordable) else int(affordable))
        return ModelReview(own, own.briefs(view), view.notices)

    affordable = controls.budget.affordable(briefer.endpoint.prices)
    model = split_for(affordable)
    if not model.is_resumed:
        # A budget that has been raised would split the change otherwise, and so pay for finished work again.
        smaller = {part.affordable for part in briefer.history.progress.parts if 0 < part.affordable < affordable}
        model = next((other for other in map(split_for, sorted(smaller)) if other.is_resumed), model)
    if model.has_questions:
        _asker(model, controls).ask()
    return model


def _asker(model: ModelReview, controls: Controls) -> "Asker":
    from reviewer.engine.model.asking import Asker  # A review that the record answers starts faster without it.

    return Asker(model, controls)


def _without_silenced(decided: Decided, known: Container[str], material: Material) -> Decided:
    """Drops the findings that a comment silences, or closes them if an earlier review has reported them."""
    open_findings = [one.finding for one in decided.tracked if one.state == "open"]
    kept, silenced, notices = silence(open_findings, material.files.values(), material.settings)
    heard = {finding.fingerprint for finding in kept}
    tracked = []
    for one in decided.tracked:
        if one.fingerprint in heard:
            tracked.append(one)
        elif one.fingerprint in known:
            tracked.append(replace(one, state="fixed"))
    return Decided(tracked, [*decided.rejected, *silenced], decided.failures, [*notices, *decided.notices])


def _of_the_model(rejected: Sequence[Rejection], cases: Sequence[FaultCase]) -> list[Rejection]:
    findings = (finding for case in cases for finding in (case.reported, case.standing) if finding)
    said = {finding.message for finding in findings if finding.source == "model"}
    return [one for one in rejected if one.message in said]


def _review_of(material: Material, decided: Decided, model: ModelReview | None) -> Review:
    change, settings = material.change, material.settings
    failures = model.failures if model else {}
    if model is None and not settings.no_model:
        failures = dict.fromkeys(material.for_model, NO_MODEL)
    notices = [*change.notices, *material.policy.notices, *(model.notices if model else ()), *decided.notices]
    return Review(
        base=change.base,
        head=change.head,
        summary=model.summary if model and model.summary and settings.summary else None,
        findings=tuple(one.finding for one in decided.tracked if one.state == "open" and not one.merged_into),
        rejected=tuple(dict.fromkeys([*(model.rejected if model else ()), *decided.rejected])),
        files=tuple(_with_failures(material.results, decided.failures | failures).values()),
        usage=model.usage if model else Usage(),
        notices=tuple(dict.fromkeys(notices)),
        model=model.briefer.endpoint.model if model else None,
        fail_on=settings.fail_on,
        on_incomplete=settings.on_incomplete,
    )


def _run_of(job: Job, material: Material, decided: Decided, review: Review, progress: ReviewProgress) -> Run:
    reported = {*material.reviewed, *(one.finding.path for one in decided.tracked)}
    reported |= {one.path for one in decided.rejected}
    return Run(
        review,
        changes=tuple(file for file in material.files.values() if file.path in reported),
        tracked=tuple(decided.tracked),
        progress=progress,
        rules=_rule_texts(job.policy, sorted(material.files, key=lambda path: path in reported)),
        templates=job.policy.templates,
        coverage=job.change.coverage,
        time=datetime.now().astimezone(),
    )


def _with_failures(results: Mapping[str, FileResult], failures: Mapping[str, str]) -> dict[str, FileResult]:
    return {**results, **{path: FileResult(path, "failed", reason) for path, reason in failures.items()}}


def _rule_texts(policy: Policy, paths: Sequence[str]) -> dict[str, RuleText]:
    """Where an id has two meanings, that at the later path counts."""
    rules = (rule for path in paths for rule in policy.rules_for(path))
    return {rule.id: RuleText(rule.description, rule.why, rule.general) for rule in rules}
