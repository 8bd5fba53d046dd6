"""Starts a pass's conversation with the model, and runs the passes under the review's deadline."""

import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reviewer.domain import Observer, Usage, unobserved
from reviewer.domain.errors import ReviewerError
from reviewer.engine.briefing import Briefing
from reviewer.llm.budget import Budget
from reviewer.llm.failures import HaltError
from reviewer.secrets.masking import mask

if TYPE_CHECKING:
    from reviewer.llm.model import Model
    from reviewer.llm.tool_loop import ToolLoop


@dataclass(frozen=True)
class Controls:
    """What limits and watches the model's work."""

    budget: Budget
    started: float  # By time.monotonic; the deadline counts from here.
    observe: Observer = unobserved
    stop: threading.Event | None = None


@dataclass(frozen=True)
class Spent:
    usage: Usage
    cut_short: str | None = None  # Why the work ended early.
    notices: tuple[str, ...] = ()


def with_model(briefing: Briefing, controls: Controls, work: Callable[["Model"], Awaitable[None]]) -> Spent:
    """Runs `work` until it is done, the deadline passes, the budget is spent or the user interrupts."""
    # Imported here, so that a cached review loads neither asyncio nor the SDK.
    from reviewer.llm.deadline import run_until
    from reviewer.llm.model import Model

    settings = briefing.settings
    model = Model(briefing.endpoint, controls.budget, settings.concurrency, controls.observe)

    async def run() -> None:
        async with model:
            await work(model)

    left = None if settings.timeout is None else settings.timeout - (time.monotonic() - controls.started)
    try:
        run_until(run, left, controls.stop)
    except HaltError as error:
        controls.budget.halt(str(error))
        return Spent(model.usage, str(error), tuple(model.notices))
    except ReviewerError:
        raise
    except Exception:  # noqa: BLE001 - a crash must not cost the results so far
        return Spent(model.usage, "reviewer crashed; the notices say where.", (mask(traceback.format_exc(limit=-3)),))
    return Spent(model.usage, notices=tuple(model.notices))


def start_conversation(briefing: Briefing, model: "Model", prompt: Callable[[str], str], task: str) -> "ToolLoop":
    """`prompt` makes the opening message of the instructions on tools."""
    from reviewer.llm.tool_loop import ToolLoop

    rounds = briefing.settings.max_rounds
    return ToolLoop(model, briefing.templates, briefing.toolbox, prompt, task=task, rounds=rounds)
