"""Asks the model about earlier findings: is a fresh one the same fault, and has anything cured the earlier one?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import BaseModel

from reviewer.domain import Finding, Usage, digest
from reviewer.domain.tracking import STORED_CHARACTERS
from reviewer.engine.answers import Opinion
from reviewer.engine.conversation import Controls, with_model
from reviewer.engine.plan import Plan
from reviewer.engine.second_opinion import ask_about
from reviewer.engine.standing import HALF_BASIS, Case
from reviewer.llm.failures import ModelError

if TYPE_CHECKING:
    from reviewer.llm.model import Model

_NOT_ASKED = Opinion(failure="The review did not get this far.")


class Sameness(BaseModel, defer_build=True):
    same: bool
    reason: object = ""


def basis_of(plan: Plan, finding: Finding) -> str:
    """Returns a digest of all that could cure a finding: its code, what that depends on, its rule and the guidance.

    It must come out the same for the finding as it is stored. So it reads only the stored part of a long message, and
    its first half holds for a finding that is stored with no words at all.
    """
    wordless = replace(finding, message="", related=())
    stored = replace(finding, message=finding.message[: STORED_CHARACTERS - 1])
    return _digest_of_causes(plan, wordless) + _digest_of_causes(plan, stored)


def _digest_of_causes(plan: Plan, finding: Finding) -> str:
    briefing, rule = plan.briefing, plan.rule_of(finding)
    if rule.scope == "change":
        code = digest(plan.dependencies.whole_digest, briefing.intent)
    else:
        unit = plan.unit_at(finding.path, finding.side, finding.line)
        code = digest(plan.dependencies.digest_of(unit), plan.dependencies.digest_around(finding, unit))
    elsewhere = {place.path for place in finding.related} - {finding.path}
    named_files = [briefing.snapshot.read(path) for path in sorted(elsewhere)]
    guidance = briefing.policy.guidance_for(finding.path)
    return digest(code, named_files, rule.id, rule.description, guidance)[:HALF_BASIS]


def with_answers(plan: Plan, controls: Controls, cases: Sequence[Case]) -> tuple[list[Case], Usage, tuple[str, ...]]:
    """Returns the cases with the model's answers, what those cost, and a notice if any recheck failed."""
    asked = [place for place, case in enumerate(cases) if case.needs_comparison or case.needs_recheck]
    answered = list(cases)
    if not asked:
        return answered, Usage(), ()
    for place in asked:
        answered[place] = replace(cases[place], recheck=_NOT_ASKED)

    async def settle(model: "Model", place: int) -> None:
        case, task = answered[place], f"earlier finding {cases[place].pair.earlier.fingerprint[:8]}"
        model.tell("start", task)
        if case.pair.fresh and case.needs_comparison:
            is_same = await _is_same_fault(plan, model, case.pair.earlier.finding, case.pair.fresh.finding, task)
            case = answered[place] = replace(case, is_same=is_same)
        recheck = Opinion()
        if case.carried and case.needs_recheck:
            recheck = await ask_about(plan, model, case.carried, task, "prompts/recheck.j2")
        answered[place] = replace(case, recheck=recheck)
        model.tell("done", task, recheck.failure or "")

    async def settle_all(model: "Model") -> None:
        import asyncio

        await asyncio.gather(*(settle(model, place) for place in asked))

    spent = with_model(plan.briefing, controls, settle_all)
    notices = list(spent.notices)
    if failure := next((case.recheck.failure for case in answered if case.recheck.failure), None):
        notices.append(f"An earlier finding stands because it could not be checked again. {spent.cut_short or failure}")
    return list(answered), spent.usage, tuple(notices)


async def _is_same_fault(plan: Plan, model: "Model", earlier: Finding, fresh: Finding, task: str) -> bool | None:
    """Returns None if the model does not say."""
    from reviewer.llm.typed import ask_for, one_prompt

    texts = {"code": fresh.quote, "first": earlier.message, "second": fresh.message}
    prompt = plan.briefing.templates.render("prompts/same-fault.j2", tag=digest(texts)[:8], **texts)
    try:
        return all(answer.same for answer in await ask_for(Sameness, one_prompt(model, prompt, task)))
    except ModelError:
        return None
