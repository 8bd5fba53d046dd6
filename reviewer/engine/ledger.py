"""What is known about each unit so far, from the cache or from the model, and what follows from it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from reviewer.domain import Finding, Rejection, Unit, at_least, digest, rejection_of
from reviewer.engine.answers import Answer, Look, restored_answer, stored_answer, stored_finding, stored_reads
from reviewer.engine.briefing import Briefing
from reviewer.llm.cache import Cache


class Tally(NamedTuple):
    findings: list[Finding]
    rejected: list[Rejection]
    failures: dict[str, str]  # By path.


class Ledger:
    """A first answer and each second opinion are stored apart, so that neither is paid for twice."""

    def __init__(self, briefing: Briefing, units: Sequence[Unit], store: Cache) -> None:
        self._briefing, self._store = briefing, store
        self._keys = _cache_keys(briefing, units)
        self._answers: dict[Unit, Answer] = {}
        self._looks: dict[Finding, Look] = {}
        for unit, stored in self._still_valid(self._keys):
            answer = restored_answer(stored, unit, briefing.files[unit.path])
            if not self._doubt(answer):
                self._answers[unit] = answer
        self.cache_hits = len(self._answers)
        look_keys = {finding: self._look_key(unit, finding) for unit, finding in self.unchecked(units)}
        self._looks = {finding: Look(stored["refutation"]) for finding, stored in self._still_valid(look_keys)}

    def unanswered(self) -> list[Unit]:
        return [unit for unit in self._keys if unit not in self._answers]

    def unchecked(self, units: Iterable[Unit]) -> list[tuple[Unit, Finding]]:
        """The findings in these units that wait for their second opinion."""
        answers = (
            (unit, self._answers.get(unit, Answer())) for unit in units if self._briefing.settings.second_opinion
        )
        return [(unit, found) for unit, answer in answers for found in answer.findings if found not in self._looks]

    def enter_answers(self, answers: Mapping[Unit, Answer]) -> str | None:
        """Returns the first failure among them."""
        entered = {
            unit: replace(answer, failure=answer.failure or self._doubt(answer)) for unit, answer in answers.items()
        }
        self._answers |= entered
        sound = ((unit, answer) for unit, answer in entered.items() if not answer.failure)
        self._store.put({self._keys[unit]: stored_answer(answer, unit) for unit, answer in sound})
        return next((answer.failure for answer in entered.values() if answer.failure), None)

    def enter_look(self, unit: Unit, finding: Finding, look: Look) -> None:
        self._looks[finding] = look
        if not look.failure:
            stored = {"refutation": look.refutation, "reads": stored_reads(look.reads)}
            self._store.put({self._look_key(unit, finding): stored})

    def tally(self, unfinished: str) -> Tally:
        """`unfinished` is the reason for whatever has no entry."""
        findings, rejected, failures = list[Finding](), list[Rejection](), dict[str, str]()
        missing = Look(failure=unfinished if self._briefing.settings.second_opinion else None)
        for unit in self._keys:
            answer = self._answers.get(unit, Answer(failure=unfinished))
            looks = {finding: self._looks.get(finding, missing) for finding in answer.findings}
            findings += [finding for finding, look in looks.items() if not look.refutation]
            rejected += answer.rejected
            rejected += [_refuted(finding, look.refutation) for finding, look in looks.items() if look.refutation]
            if failure := answer.failure or next((look.failure for look in looks.values() if look.failure), None):
                failures.setdefault(unit.path, failure)
        return Tally(findings, list(dict.fromkeys(rejected)), failures)

    def _doubt(self, answer: Answer) -> str | None:
        """A rejection for bad form must never turn a real blocker into a pass."""
        at_stake = (item.severity for item in answer.rejected if item.kind == "malformed" and item.severity)
        if any(at_least(severity, self._briefing.settings.fail_on) for severity in at_stake):
            return "The model reported an issue that could block, in a form that could not be checked or repaired."
        return None

    def _still_valid(self, keys: Mapping[Any, str]) -> list[tuple[Any, Any]]:
        """Stored entries whose tool calls give the same results today."""
        stored, now = self._store.get(list(keys.values())), self._briefing.toolbox.result_hash
        return [
            (subject, stored[key])
            for subject, key in keys.items()
            if key in stored and all(now(name, given) == seen for name, given, seen in stored[key]["reads"])
        ]

    def _look_key(self, unit: Unit, finding: Finding) -> str:
        return digest(self._keys[unit], stored_finding(finding, unit))


def _cache_keys(briefing: Briefing, units: Sequence[Unit]) -> dict[Unit, str]:
    """All that can change an answer. Line numbers, commits, their messages and the date are left out."""
    settings, endpoint = briefing.settings, briefing.endpoint
    run = digest(
        briefing.templates.sources("prompts/"),
        [endpoint.url, endpoint.model, endpoint.tools, briefing.toolbox.manual],
        [settings.language, settings.second_opinion, settings.context, settings.max_rounds],
    )

    @cache
    def rules(path: str) -> str:
        in_force = briefing.policy.rules_for(path)  # Those with a pattern too: an issue may name one.
        told = [[rule.id, rule.severity, rule.description, rule.blocking, rule.for_model] for rule in in_force]
        return digest(told, briefing.policy.guidance_for(path))

    keys, seen = {}, Counter[str]()
    for unit in units:
        seen[unit.digest] += 1  # Twins in one file may get different answers.
        keys[unit] = digest(run, rules(unit.path), unit.digest, seen[unit.digest])
    return keys


def _refuted(finding: Finding, reason: str) -> Rejection:
    rejection = rejection_of(finding, "refuted", f"Dropped by the second opinion: {reason}")
    return replace(rejection, severity=finding.lowered_from or finding.severity)
