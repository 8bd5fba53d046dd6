"""The model's part of a review: from the cache where it can be, else by asking."""

import threading
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from reviewer.domain import FileChange, Finding, Observer, Rejection, Unit, Usage
from reviewer.domain.errors import ReviewerError
from reviewer.engine.briefing import Briefing
from reviewer.engine.ledger import Ledger
from reviewer.llm.budget import Budget
from reviewer.llm.cache import Cache
from reviewer.llm.failures import HaltError
from reviewer.llm.providers import NO_MODEL
from reviewer.rules.policy import Policy
from reviewer.secrets.masking import mask


@dataclass(frozen=True)
class ModelReview:
    findings: Sequence[Finding] = ()
    rejected: Sequence[Rejection] = ()
    failures: Mapping[str, str] = field(default_factory=dict)  # By path.
    usage: Usage = field(default_factory=Usage)
    notices: Sequence[str] = ()


def without_model(files: Sequence[FileChange], policy: Policy) -> ModelReview:
    wanted = (file.path for file in files if any(rule.for_model for rule in policy.rules_for(file.path)))
    return ModelReview(failures=dict.fromkeys(wanted, NO_MODEL))


def model_review(
    briefing: Briefing,
    units: Sequence[Unit],
    budget: Budget,
    started: float,
    observe: Observer,
    stop: threading.Event | None,
) -> ModelReview:
    settings, endpoint = briefing.settings, briefing.endpoint
    units, store = briefing.fitted(units), Cache(settings)
    ledger = Ledger(briefing, units, store)
    usage, unfinished = Usage(cost_usd=0 if endpoint.prices else None), "The review did not get this far."
    notices = []
    if ledger.unanswered() or ledger.unchecked(units):
        # Imported here, so that a cached review loads neither asyncio nor the SDK.
        from reviewer.engine.scheduling import fill
        from reviewer.llm.deadline import run_until
        from reviewer.llm.model import Model

        model = Model(endpoint, budget, settings.concurrency, observe)
        left = settings.timeout and settings.timeout - (time.monotonic() - started)
        try:
            run_until(lambda: fill(ledger, briefing, units, model, budget.affordable(endpoint.prices)), left, stop)
        except HaltError as error:
            unfinished = str(error)
            budget.halt(unfinished)
        except ReviewerError:
            raise
        except Exception:  # noqa: BLE001 - a crash must not cost the results so far
            unfinished = "reviewer crashed; the notices say where."
            notices.append(mask(traceback.format_exc(limit=-3)))
        usage = model.usage
    notices += [store.warning] if store.warning else []
    return ModelReview(*ledger.tally(unfinished), replace(usage, cache_hits=ledger.cache_hits), notices)
