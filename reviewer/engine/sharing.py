"""Shares the answer to one request out among its units, each of which is cached by itself."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from reviewer.context.names import names_in
from reviewer.domain import Finding, Rejection, Unit
from reviewer.engine.answers import Answer, Reads
from reviewer.engine.plan import Plan, holds
from reviewer.engine.questions import Question, Subject


def share_out(plan: Plan, question: Question, answer: Answer) -> dict[Subject, Answer]:
    if len(question.subjects) == 1:
        return {question.subjects[0]: answer}
    units = [subject for subject in question.subjects if isinstance(subject, Unit)]
    findings: dict[Unit, list[Finding]] = {unit: [] for unit in units}
    rejected: dict[Unit, list[Rejection]] = {unit: [] for unit in units}
    for finding in answer.findings:
        for unit in _holders(plan, finding, units):
            findings[unit].append(finding)
    for claim in answer.rejected:
        suspects = [unit for unit in units if unit.path == claim.path] or units
        for unit in suspects if claim.kind == "malformed" else suspects[:1]:
            rejected[unit].append(claim)
    source_read = {call: _changed_source(plan, call) for call in answer.reads}
    shares: dict[Subject, Answer] = {}
    for unit in units:
        reads: Reads = {
            call: result
            for call, result in answer.reads.items()
            if not (path := source_read[call]) or findings[unit] or plan.dependencies.refers_to(unit, path)
        }
        shares[unit] = replace(answer, findings=tuple(findings[unit]), rejected=tuple(rejected[unit]), reads=reads)
    return shares


def _holders(plan: Plan, finding: Finding, units: Sequence[Unit]) -> list[Unit]:
    """Returns the finding's unit and those that it names: if only the first is fixed, the others are still wrong."""
    own = plan.unit_at(finding.path, finding.side, finding.line)
    if own not in units:
        return list(units)
    named = names_in(finding.message)
    holders = [own]
    for unit in units:
        lines = [place.line for place in finding.related if place.path == unit.path]
        is_named = bool(unit.symbol) and unit.symbol.rpartition(".")[2] in named
        if unit != own and (is_named or any(line is None or holds(unit, "new", line) for line in lines)):
            holders.append(unit)
    return holders


def _changed_source(plan: Plan, call: tuple[str, str]) -> str | None:
    """Returns the changed source file that a call read, if it read one. Any other result may bear on every unit."""
    name, arguments = call
    with suppress(ValueError, LookupError, TypeError):
        path: str = json.loads(arguments)["path"]
        if name in ("read_file", "read_diff") and plan.quotable[path][0].surroundings.is_parsed:
            return path
    return None
