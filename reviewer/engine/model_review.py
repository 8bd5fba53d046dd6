"""The model's part of a review: a first look at everything, then a second opinion on what would block.

Each comes from the cache where it can. A further pass is added to `_Passes._review`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from reviewer.domain import FileResult, Finding, Rejection, Usage
from reviewer.engine.answer_cache import AnswerCache
from reviewer.engine.answers import Answer, Opinion
from reviewer.engine.conversation import Controls, Spent, with_model
from reviewer.engine.plan import Plan
from reviewer.engine.questions import Excerpt, Question, Subject, change_rules, paths_of
from reviewer.engine.second_opinion import judged, second_opinion, wants_opinion
from reviewer.llm.cache import Cache
from reviewer.llm.providers import NO_MODEL
from reviewer.rules.policy import Policy

if TYPE_CHECKING:
    from reviewer.llm.model import Model

_TOKENS_FOR_A_WORKER = 50_000


@dataclass(frozen=True)
class ModelReview:
    findings: Sequence[Finding] = ()
    rejected: Sequence[Rejection] = ()
    failures: Mapping[str, str] = field(default_factory=dict)  # By path.
    usage: Usage = field(default_factory=Usage)
    notices: Sequence[str] = ()


def without_model(files: Sequence[FileResult], policy: Policy) -> ModelReview:
    """Fails the files that a model should have seen."""
    paths = [path for subject in change_rules(policy, files) for path in subject.paths]
    for file in files:
        if file.status == "reviewed" and any(rule.for_model for rule in policy.rules_for(file.path)):
            paths.append(file.path)
    return ModelReview(failures=dict.fromkeys(paths, NO_MODEL))


def model_review(plan: Plan, controls: Controls) -> ModelReview:
    prices, store = plan.briefing.endpoint.prices, Cache(plan.briefing.settings)
    passes = _Passes(plan, AnswerCache(plan, store))
    cache_hits = len(passes.answers)
    spent = Spent(Usage(cost_usd=0 if prices else None))
    if not passes.are_done:
        spent = with_model(plan.briefing, controls, passes.run)
    result = passes.result(unfinished=spent.cut_short or "The review did not get this far.")
    notices = dict.fromkeys(filter(None, [*result.notices, *spent.notices, store.warning]))
    return replace(result, usage=replace(spent.usage, cache_hits=cache_hits), notices=tuple(notices))


class _Passes:
    """Holds the answers as they come, so that a deadline or a crash loses none."""

    def __init__(self, plan: Plan, cache: AnswerCache) -> None:
        self._plan, self._cache = plan, cache
        self._settings = plan.briefing.settings
        self._subjects = plan.subjects
        cached = cache.answers(self._subjects)
        # A claim that was harmless under an earlier gate may not be under this one.
        self.answers = {
            one: answer for one, answer in cached.items() if not answer.under(self._settings.fail_on).failure
        }
        self._opinions: dict[Finding, Opinion] = {}
        self._being_checked: set[Finding] = set()
        self._opinions = cache.opinions(self._unchecked(self._subjects))

    @property
    def are_done(self) -> bool:
        return len(self.answers) == len(self._subjects) and not self._unchecked(self._subjects)

    async def run(self, model: "Model") -> None:
        """A worker finishes a question, second opinions too, before it begins another: a capped run gains ground."""
        import asyncio

        unanswered = [subject for subject in self._subjects if subject not in self.answers]
        questions = [Question((subject,), Excerpt()) for subject in self.answers if self._unchecked([subject])]
        questions += self._plan.questions(unanswered)
        model.tell("plan", "", tasks=len(questions), cached=len(self.answers))

        async def work(queue: Iterator[tuple[int, Question]]) -> None:
            for number, question in queue:
                await self._review(model, question, _label(number, question))

        queue = enumerate(questions, 1)
        workers = max(1, int(min(self._settings.concurrency, self._plan.affordable / _TOKENS_FOR_A_WORKER)))
        await asyncio.gather(*(work(queue) for _ in range(workers)))

    async def _review(self, model: "Model", question: Question, task: str) -> None:
        import asyncio

        from reviewer.engine.first_look import first_look

        model.tell("start", task)
        if question.subjects[0] not in self.answers:
            answers = await first_look(self._plan, model, question, task)
            answers = {subject: answer.under(self._settings.fail_on) for subject, answer in answers.items()}
            self.answers |= answers
            self._cache.keep_answers(answers)
        findings = [found for found in self._unchecked(question.subjects) if found not in self._being_checked]
        self._being_checked.update(findings)
        await asyncio.gather(*(self._check(model, finding, task) for finding in findings))
        failures = [self.answers[subject].failure for subject in question.subjects]
        failures += [self._opinions[finding].failure for finding in findings]
        model.tell("done", task, next(filter(None, failures), ""))

    async def _check(self, model: "Model", finding: Finding, task: str) -> None:
        self._opinions[finding] = await second_opinion(self._plan, model, finding, task)
        self._cache.keep_opinion(finding, self._opinions[finding])

    def _unchecked(self, subjects: Iterable[Subject]) -> list[Finding]:
        """Returns the findings that wait for their second opinion."""
        findings = {found: None for subject in subjects for found in self.answers.get(subject, Answer()).findings}
        return [found for found in findings if wants_opinion(found, self._settings) and found not in self._opinions]

    def result(self, unfinished: str) -> ModelReview:
        """`unfinished` is the reason for whatever has no answer."""
        results: list[Finding | Rejection] = []
        failures: dict[str, str] = {}
        notices: list[str] = []
        for subject in self._subjects:
            answer = self.answers.get(subject, Answer(failure=unfinished))
            failure = answer.failure
            for finding in answer.findings:
                opinion = Opinion(failure=unfinished) if wants_opinion(finding, self._settings) else Opinion()
                opinion = self._opinions.get(finding, opinion)
                results.append(judged(finding, opinion, self._plan.rule_of(finding)))
                failure = failure or opinion.failure
            results += answer.rejected
            notices += answer.notices
            if failure:
                for path in paths_of(subject):
                    failures.setdefault(path, failure)
        findings = [result for result in dict.fromkeys(results) if isinstance(result, Finding)]
        rejected = [result for result in dict.fromkeys(results) if isinstance(result, Rejection)]
        return ModelReview(findings, rejected, failures, notices=notices)


def _label(number: int, question: Question) -> str:
    if question.change_rules:
        return f"{number}. the whole change"
    paths = list(dict.fromkeys(path for subject in question.subjects for path in paths_of(subject)))
    others = f" +{len(paths) - 1}" if len(paths) > 1 else ""
    return f"{number}. {paths[0]}{others}"
