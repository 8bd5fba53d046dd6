"""What the model said about a unit, and the form in which the cache keeps it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from reviewer.domain import FileChange, Finding, Rejection, Unit
from reviewer.engine.anchor import source_lines

Reads = Mapping[tuple[str, str], str]  # From a tool's name and arguments to the hash of its result.


@dataclass(frozen=True)
class Answer:
    findings: tuple[Finding, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    reads: Reads = field(default_factory=dict)
    failure: str | None = None

    @classmethod
    def of(cls, results: Iterable[Finding | Rejection], reads: Reads | None = None, failure: str | None = None) -> Self:
        results = dict.fromkeys(results)
        findings = tuple(result for result in results if isinstance(result, Finding))
        return cls(findings, tuple(result for result in results if isinstance(result, Rejection)), reads or {}, failure)

    def joined(self, other: "Answer") -> "Answer":
        results: list[Finding | Rejection] = [*self.findings, *other.findings, *self.rejected, *other.rejected]
        return self.of(results, {**self.reads, **other.reads}, self.failure or other.failure)


@dataclass(frozen=True)
class Look:
    """The second opinion on one finding."""

    refutation: str | None = None
    reads: Reads = field(default_factory=dict)
    failure: str | None = None


def share_out(units: Sequence[Unit], answer: Answer) -> dict[Unit, Answer]:
    """Each unit's part of the answer to a request. Any of them may have depended on what the tools read."""
    owners = {(unit.path, line.side, line.number): place for place, unit in enumerate(units) for line in unit.lines}
    shares: list[list[Finding | Rejection]] = [[] for _ in units]
    for finding in answer.findings:
        shares[owners[finding.path, finding.side, finding.line]].append(finding)
    for rejection in answer.rejected:
        suspects = [place for place, unit in enumerate(units) if unit.path == rejection.path] or range(len(units))
        for place in suspects if rejection.kind == "malformed" else suspects[:1]:
            shares[place].append(rejection)
    return {unit: Answer.of(share, answer.reads, answer.failure) for unit, share in zip(units, shares, strict=True)}


def stored_finding(finding: Finding, unit: Unit) -> dict[str, Any]:
    """Lines count from the start of the unit, so that the finding moves with it."""
    places = {(line.side, line.number): place for place, line in enumerate(unit.lines)}
    start, end = (places[finding.side, number] for number in (finding.line, finding.end_line))
    return asdict(finding) | {"line": start, "end_line": end, "quote": ""}


def stored_reads(reads: Reads) -> list[list[str]]:
    return [[*call, result] for call, result in reads.items()]


def stored_answer(answer: Answer, unit: Unit) -> dict[str, Any]:
    return {
        "findings": [stored_finding(finding, unit) for finding in answer.findings],
        "rejected": [asdict(rejection) for rejection in answer.rejected],
        "reads": stored_reads(answer.reads),
    }


def restored_answer(stored: Mapping[str, Any], unit: Unit, file: FileChange) -> Answer:
    def restored(fields: Mapping[str, Any]) -> Finding:
        start, end = (unit.lines[fields[name]].number for name in ("line", "end_line"))
        moved = {"line": start, "end_line": end, "quote": source_lines(file, fields["side"], start, end)}
        return Finding(**{**fields, **moved})

    return Answer(tuple(map(restored, stored["findings"])), tuple(Rejection(**item) for item in stored["rejected"]))
