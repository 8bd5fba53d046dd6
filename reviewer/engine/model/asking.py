"""Asks the model what a review has left: its passes over each part of the change, and then the check."""

import asyncio
import math
import time
import traceback
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager

from reviewer.domain import Usage, total_usage
from reviewer.domain.errors import ReviewerError
from reviewer.engine.brief import Brief, Owners
from reviewer.engine.findings.track import Doubt, Ruling
from reviewer.engine.model.check import batches, check
from reviewer.engine.model.claims import Claims
from reviewer.engine.model.conversation import ReviewConversation
from reviewer.engine.model.look import Look
from reviewer.engine.model.parts import PartReview
from reviewer.engine.model.review import Controls, ModelReview
from reviewer.llm.deadline import run_until
from reviewer.llm.failures import CutOffError, HaltError, ModelError, TooLongError
from reviewer.llm.model import Model
from reviewer.secrets.masking import mask

_TOKENS_FOR_A_WORKER = 50_000
# How often a request is halved in one run. A prompt that is too long costs nothing to refuse; a cut reply does.
_HALVINGS: dict[type[ModelError], int] = {TooLongError: 5, CutOffError: 1}


class Asker:
    """Writes each answer into the review as it comes, so that a deadline or a crash loses none."""

    def __init__(self, review: ModelReview, controls: Controls) -> None:
        self._review, self._briefer, self._controls = review, review.briefer, controls
        self._settings = review.briefer.material.settings
        self._model = Model(self._briefer.endpoint, controls.budget, self._settings.concurrency, controls.observe)
        self._conversations: list[ReviewConversation] = []
        self._under_way: list[PartReview] = []  # Once for each request that no answer has ended.
        self._has_gained = False  # Whether a pass or a check has finished.

    def ask(self) -> None:
        """Works until all is done, the deadline passes, the budget is spent or the user interrupts."""
        self._run(self._look_and_check)
        # A budget that other work has used up says nothing about the size of the part that it stopped.
        is_too_dear = self._controls.budget.is_spent and not self._has_gained
        if is_too_dear or time.monotonic() >= self._controls.deadline:
            for part in self._under_way:
                # Halving costs the passes that have finished, so it waits for a run that gains nothing.
                part.was_stopped = not (part.finished and self._has_gained)

    def rule_on(self, doubt: Doubt) -> Ruling:
        """Checks one finding, with no look."""
        self._run(lambda: self._check([doubt]))
        return self._review.ruling_on(doubt)

    def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        review, controls = self._review, self._controls

        async def with_model() -> None:
            async with self._model:
                await work()

        try:
            run_until(with_model, controls.deadline - time.monotonic(), controls.stop)
        except HaltError as error:
            controls.budget.halt(str(error))
            review.why_unfinished = str(error)
        except ReviewerError:
            raise
        except Exception:  # noqa: BLE001 - a crash must not cost the results so far
            review.why_unfinished = "reviewer crashed; the notices say where."
            review.own_notices.append(mask(traceback.format_exc(limit=-3)))
        from_cache = Usage(cache_hits=sum(conversation.cache_hits for conversation in self._conversations))
        review.usage = total_usage([review.usage, from_cache, self._model.usage])
        review.own_notices += self._model.notices

    async def _look_and_check(self) -> None:
        async def work(queue: Iterator[tuple[int, PartReview]]) -> None:
            for number, part in queue:
                task = _task(number, part.brief)
                self._model.tell("start", task)
                await self._look(part, task)
                self._model.tell("done", task, next((one.failure for one in part.with_halves() if one.failure), ""))

        if waiting := [part for part in self._review.parts if part.passes_left]:
            self._model.tell("plan", "", tasks=len(waiting), cached=self._review.usage.cache_hits)
            # Under a budget few parts run at once, so that some finish and a capped run gains ground.
            affordable = self._controls.budget.affordable(self._briefer.endpoint.prices)
            workers = min(self._settings.concurrency, affordable / _TOKENS_FOR_A_WORKER)
            queue = enumerate(waiting, 1)
            await asyncio.gather(*(work(queue) for _ in range(max(1, int(workers)))))
        await self._check(self._review.doubts)

    async def _look(self, part: PartReview, task: str, halvings: int = 0) -> None:
        """Runs the passes that a part has left. If it turns out too large, its halves take its place."""
        try:
            with self._working_on(part):
                await self._run_passes(part, task)
        except ModelError as error:
            if halvings < _HALVINGS.get(type(error), 0):
                # After a cut reply, even the same question is worth another try.
                smaller = part.brief.smaller() or ([part.brief] if isinstance(error, CutOffError) else [])
                part.halves = [PartReview(brief) for brief in smaller]
            part.failure = None if part.halves else str(error)
        for half in part.halves:
            if part.failure:  # What fails at the smallest size fails for the rest too.
                half.failure = part.failure
                continue
            await self._look(half, task, halvings + 1)
            if not any(one.finished for one in half.with_halves()):
                part.failure = half.failure

    async def _run_passes(self, part: PartReview, task: str) -> None:
        """Where the model's own replies leave no room for a pass, that branches from the brief."""
        part.has_begun = True
        while part.passes_left:
            await self._converse(part, self._begin(part.brief, task))

    async def _converse(self, part: PartReview, conversation: ReviewConversation) -> None:
        """Runs one pass, and as many more as fit."""
        for index, (name, message) in enumerate(part.passes_left):
            if index and conversation.is_too_long_for(message):
                return
            look = Look(conversation)
            try:
                await look.run(message)
            except TooLongError:
                if index == 0 or look.claims != Claims():
                    raise
                return
            finally:
                part.unfinished = look.claims
            part.finish(name, look.claims, look.summary)
            part.calls |= conversation.calls
            part.notices |= conversation.notices
            self._has_gained = True

    async def _check(self, doubts: Sequence[Doubt]) -> None:
        async def check_batch(task: str, part: PartReview, batch: Sequence[Doubt]) -> None:
            self._model.tell("start", task)
            for finding in (doubt.finding for doubt in batch):
                self._model.tell("checking", task, f"{finding.rule_id} at {finding.path}:{finding.line}")
            await self._rule(part, part.brief, batch, task)
            failures = (self._review.ruling_on(doubt).failure for doubt in batch)
            self._model.tell("done", task, next(filter(None, failures), ""))

        parts = {part.brief: part for part in self._review.parts}
        if work := [(parts[brief], batch) for brief, batch in _shared_out(doubts, list(parts))]:
            self._model.tell("plan", "", tasks=len(work), checks=len(doubts))
            await asyncio.gather(*(check_batch(f"check {number}", *one) for number, one in enumerate(work, 1)))

    async def _rule(self, part: PartReview, brief: Brief, batch: Sequence[Doubt], task: str, halvings: int = 0) -> None:
        """Checks a batch. If that turns out too large, it checks fewer findings at a time, against less code."""
        conversation, rulings = self._begin(brief, task), self._review.rulings
        try:
            with self._working_on(part):
                await check(conversation, batch, rulings)
            self._has_gained = True
        except ModelError as error:
            left = [doubt for doubt in batch if doubt not in rulings]
            if halvings < _HALVINGS.get(type(error), 0) and (len(batch) > 1 or brief.smaller()):
                for half, fewer in _shared_out(left, brief.smaller() or [brief], most=math.ceil(len(batch) / 2)):
                    await self._rule(part, half, fewer, task, halvings + 1)
            else:
                rulings.update(dict.fromkeys(left, Ruling.failed(str(error))))
        part.calls |= conversation.calls

    @contextmanager
    def _working_on(self, part: PartReview) -> Iterator[None]:
        """The part stays under way if a limit ends the work: the deadline cancels it, and the budget halts it."""
        under_way = [] if self._controls.budget.halted else self._under_way
        under_way.append(part)
        try:
            yield
        except HaltError:
            raise
        except ModelError:
            under_way.remove(part)
            raise
        under_way.remove(part)

    def _begin(self, brief: Brief, task: str) -> ReviewConversation:
        self._conversations.append(ReviewConversation(brief, self._model, task))
        return self._conversations[-1]


def _shared_out(
    doubts: Sequence[Doubt], briefs: Sequence[Brief], most: float = math.inf
) -> list[tuple[Brief, list[Doubt]]]:
    """Returns batches of at `most` so many doubts, each with the brief that bears on them."""
    owners = Owners(briefs)
    by_brief: dict[Brief, list[Doubt]] = defaultdict(list)
    for doubt in doubts:
        by_brief[owners.of(doubt.finding)].append(doubt)
    return [(brief, batch) for brief, own in by_brief.items() for batch in batches(own, brief.briefer.list_room, most)]


def _task(number: int, brief: Brief) -> str:
    if brief.subject == "change rules":
        return f"{number}. the whole change"
    others = f" +{len(brief.paths) - 1}" if len(brief.paths) > 1 else ""
    return f"{number}. {brief.paths[0]}{others}"
