"""The two conversations of a review: one about a batch of units, and a second look at one finding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from reviewer.context.packing import fit
from reviewer.domain import Finding, Rejection, Unit, estimate_tokens
from reviewer.engine.answers import Answer, Look, share_out
from reviewer.engine.briefing import Batch, Briefing
from reviewer.engine.reading import broken_issues, read_issues, read_opinion
from reviewer.engine.validation import Validator, clean
from reviewer.llm.failures import CutOffError, ModelError, TooLongError
from reviewer.llm.model import Model
from reviewer.llm.tool_loop import ToolLoop

# How often a request is halved. A prompt that is too long costs nothing to refuse; a reply that is cut off does.
_HALVINGS = {TooLongError: 5, CutOffError: 1}
_BROKEN = "It was cut off, or is not valid JSON."
_UNREADABLE = "The model's reply was not the JSON that was asked for, even after a repair request."


class Examiner:
    def __init__(self, briefing: Briefing, model: Model) -> None:
        self._briefing, self._model = briefing, model

    async def review(self, batch: Batch, task: str, halved: int = 0) -> Mapping[Unit, Answer]:
        conversation = self._conversation(partial(self._briefing.review_prompt, batch), task)
        results: list[Finding | Rejection] = []
        try:
            failure = await self._ask(conversation, batch, results)
        except ModelError as error:
            failure = str(error)
            if isinstance(error, CutOffError):
                results += self._checked(batch, error.partial)[0]
            if halved < _HALVINGS.get(type(error), 0):
                halves = _halves(batch)
                if halves != [batch] or isinstance(error, CutOffError):
                    return await self._in_halves(batch, halves, task, halved + 1, results)
        return share_out(batch, Answer.of(results, conversation.reads, failure))

    async def _ask(self, conversation: ToolLoop, batch: Batch, results: list[Finding | Rejection]) -> str | None:
        """Adds to `results` as it goes, so that a failure loses nothing. Returns the failure."""
        first, whole = self._checked(batch, await conversation.answer())
        results += first
        malformed = [result for result in results if isinstance(result, Rejection) and result.kind == "malformed"]
        if whole and not malformed:
            return None
        remark = self._briefing.templates.render("prompts/repair.j2", whole=whole, malformed=malformed)
        try:
            again, whole_again = self._checked(batch, await conversation.answer(remark))
        except ModelError:
            if whole:
                return None  # What stays malformed decides whether the review is incomplete.
            raise
        results[:] = _repaired(batch, results, again)
        return None if whole or whole_again else _UNREADABLE

    async def _in_halves(
        self, batch: Batch, halves: Sequence[Batch], task: str, halved: int, saved: Sequence[Finding | Rejection]
    ) -> Mapping[Unit, Answer]:
        """What was saved from a cut reply stays: a shorter second answer must not erase it."""
        answers = dict.fromkeys(batch, Answer())
        for half in halves:
            for unit, answer in (await self.review(half, task, halved)).items():
                whole = unit if len(batch) > 1 else batch[0]
                answers[whole] = answers[whole].joined(answer)
            if len(batch) == 1 and answers[batch[0]].failure:
                break
        found = [finding for answer in answers.values() for finding in answer.findings]
        standing = share_out(batch, Answer.of(result for result in _repaired(batch, saved, found) if result in saved))
        return {unit: standing[unit].joined(answers[unit]) for unit in batch}

    async def second_look(self, unit: Unit, finding: Finding, task: str) -> Look:
        self._model.tell("checking", task, f"{finding.rule_id} at {finding.path}:{finding.line}")
        conversation = self._conversation(partial(self._briefing.opinion_prompt, unit, finding), task)
        repair = self._briefing.templates.render("prompts/opinion-repair.j2")
        try:
            opinion = read_opinion(await conversation.answer()) or read_opinion(await conversation.answer(repair))
        except ModelError as error:
            return Look(failure=f"The second opinion failed. {error}")
        if opinion is None:
            return Look(failure=f"The second opinion failed. {_UNREADABLE}")
        return Look(refutation=None if opinion.keep else clean(opinion.reason), reads=conversation.reads)

    def _conversation(self, prompt: Callable[[str], str], task: str) -> ToolLoop:
        briefing = self._briefing
        rounds = briefing.settings.max_rounds
        return ToolLoop(self._model, briefing.templates, briefing.toolbox, prompt, task=task, rounds=rounds)

    def _checked(self, batch: Batch, reply: str) -> tuple[list[Finding | Rejection], bool]:
        """The reply's issues, and whether it was whole."""
        issues, check = read_issues(reply), Validator(batch, self._briefing.files, self._briefing.policy).check
        broken = (result for result in map(check, broken_issues(reply)) if isinstance(result, Rejection))
        return [*map(check, issues.items), *(replace(result, reason=_BROKEN) for result in broken)], issues.whole


def _halves(batch: Batch) -> list[Batch]:
    if middle := len(batch) // 2:
        return [batch[:middle], batch[middle:]]
    lines = [line.text for line in batch[0].lines] + [text for item in batch[0].background for _, text in item.lines]
    return [(part,) for part in fit(batch, max(estimate_tokens("\n".join(lines)) * 2 // 3, 200))]


def _repaired(
    batch: Batch, first: Sequence[Finding | Rejection], second: Sequence[Finding | Rejection]
) -> list[Finding | Rejection]:
    """A malformed issue is settled only by a new finding in its place. Silence does not withdraw it."""
    known = {_place(result) for result in first if isinstance(result, Finding)}
    fresh = [result for result in second if isinstance(result, Finding) and _place(result) not in known]
    unclaimed, results = list(fresh), []
    for result in first:
        if isinstance(result, Rejection) and result.kind == "malformed":
            path = result.path if any(unit.path == result.path for unit in batch) else ""
            mended = [new for new in unclaimed if result.rule_id in ("", new.rule_id) and path in ("", new.path)]
            if mended:
                unclaimed.remove(mended[0])
                continue
        results.append(result)
    return [*results, *fresh, *(result for result in second if isinstance(result, Rejection))]


def _place(finding: Finding) -> Finding:
    return replace(finding, message="", suggestion=None)
