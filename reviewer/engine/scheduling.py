"""Works through what the ledger lacks, a few batches at a time."""

import asyncio
from collections.abc import Iterator, Sequence

from reviewer.domain import Finding, Unit
from reviewer.engine.briefing import Batch, Briefing
from reviewer.engine.examining import Examiner
from reviewer.engine.ledger import Ledger
from reviewer.llm.model import Model

_TOKENS_FOR_A_WORKER = 50_000


async def fill(ledger: Ledger, briefing: Briefing, units: Sequence[Unit], model: Model, affordable: float) -> None:
    """Each batch is finished, second opinions too, before its worker begins another: a capped run then gains ground."""
    examiner = Examiner(briefing, model)
    unchecked = [(unit,) for unit in dict.fromkeys(unit for unit, _ in ledger.unchecked(units))]
    batches = briefing.batches(ledger.unanswered(), affordable * 2 / 3)
    model.tell("plan", "", tasks=len(unchecked) + len(batches), cached=ledger.cache_hits)

    async def check(unit: Unit, finding: Finding, task: str) -> str | None:
        look = await examiner.second_look(unit, finding, task)
        ledger.enter_look(unit, finding, look)
        return look.failure

    async def work(queue: Iterator[tuple[int, Batch]]) -> None:
        for number, batch in queue:
            task = _label(number, batch)
            model.tell("start", task)
            failure = ledger.enter_answers(await examiner.review(batch, task)) if number > len(unchecked) else None
            failures = await asyncio.gather(*(check(*pair, task) for pair in ledger.unchecked(batch)))
            model.tell("done", task, failure or next(filter(None, failures), ""))

    queue = enumerate([*unchecked, *batches], 1)
    workers = max(1, int(min(briefing.settings.concurrency, affordable / _TOKENS_FOR_A_WORKER)))
    async with model:
        await asyncio.gather(*(work(queue) for _ in range(workers)))


def _label(number: int, batch: Batch) -> str:
    others = len({unit.path for unit in batch}) - 1
    return f"{number}. {batch[0].path}" + (f" +{others}" if others else "")
