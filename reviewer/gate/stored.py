"""Version 1 of what markers store, and its conversion to and from the live values.

Pull requests hold these names and defaults, and a value that equals its default is left out. So never rename a field
here or change a default. A new field needs a default; any other change needs a new version.
"""

from typing import Literal, Self

from pydantic import BaseModel

from reviewer.domain import Finding, Place, Trace, Usage
from reviewer.gate.record import Decision, Entry, Gap, Outcome, Record

_Severity = Literal["low", "medium", "high"]


class StoredPlace(BaseModel):
    path: str
    line: int | None = None


class StoredFinding(BaseModel):
    rule_id: str
    severity: _Severity
    path: str
    line: int
    end_line: int
    side: Literal["old", "new"] = "new"
    message: str
    quote: str  # Always empty. Earlier releases need the key.
    source: Literal["model", "pattern"]
    fingerprint: str = ""
    blocking: bool = True
    lowered_from: _Severity | None = None
    related: tuple[StoredPlace, ...] = ()
    second_opinion: str | None = None

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(
            rule_id=finding.rule_id,
            severity=finding.severity,
            path=finding.path,
            line=finding.line,
            end_line=finding.end_line,
            side=finding.side,
            message=finding.message,
            quote="",
            source=finding.source,
            fingerprint=finding.fingerprint,
            blocking=finding.blocking,
            lowered_from=finding.lowered_from,
            related=tuple(StoredPlace(path=place.path, line=place.line) for place in finding.related),
            second_opinion=finding.second_opinion,
        )

    def live(self) -> Finding:
        return Finding(
            rule_id=self.rule_id,
            severity=self.severity,
            path=self.path,
            line=self.line,
            end_line=self.end_line,
            side=self.side,
            message=self.message,
            quote=self.quote,
            source=self.source,
            fingerprint=self.fingerprint,
            blocking=self.blocking,
            lowered_from=self.lowered_from,
            related=tuple(Place(path=place.path, line=place.line) for place in self.related),
            second_opinion=self.second_opinion,
        )


class StoredTrace(BaseModel):
    digest: str = ""
    length: int = 0
    before: str = ""
    after: str = ""
    in_comment: bool = False
    symbol: str = ""
    offset: int = 0

    @classmethod
    def of(cls, trace: Trace) -> Self:
        return cls(
            digest=trace.digest,
            length=trace.length,
            before=trace.before,
            after=trace.after,
            in_comment=trace.in_comment,
            symbol=trace.symbol,
            offset=trace.offset,
        )

    def live(self) -> Trace:
        return Trace(
            digest=self.digest,
            length=self.length,
            before=self.before,
            after=self.after,
            in_comment=self.in_comment,
            symbol=self.symbol,
            offset=self.offset,
        )


class StoredEntry(BaseModel):
    """The first release also wrote `evidence` and `offset`. In their place, upgrade.py makes a trace."""

    finding: StoredFinding
    state: Literal["open", "fixed", "unchecked"] = "open"  # An unchecked one was never shown to be fixed.
    told: bool = False
    code: str = ""
    code_lines: int = 0
    trace: StoredTrace = StoredTrace()
    basis: str = ""
    cure: str = ""
    merged_into: str = ""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(
            finding=StoredFinding.of(entry.finding),
            state=entry.state,
            told=entry.commented,
            code=entry.code,
            code_lines=entry.code_lines,
            trace=StoredTrace.of(entry.trace),
            basis=entry.basis,
            cure=entry.cure,
            merged_into=entry.merged_into,
        )

    def live(self) -> Entry:
        return Entry(
            finding=self.finding.live(),
            state="fixed" if self.state == "fixed" else "open",
            commented=self.told,
            code=self.code,
            code_lines=self.code_lines,
            trace=self.trace.live(),
            basis=self.basis,
            cure=self.cure,
            merged_into=self.merged_into,
        )


class StoredGap(BaseModel):
    failed: bool
    reason: str
    count: int
    paths: tuple[str, ...]

    @classmethod
    def of(cls, gap: Gap) -> Self:
        return cls(failed=gap.failed, reason=gap.reason, count=gap.count, paths=gap.paths)

    def live(self) -> Gap:
        return Gap(failed=self.failed, reason=self.reason, count=self.count, paths=self.paths)


class StoredUsage(BaseModel):
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None
    cache_hits: int = 0
    cached_prompt_tokens: int = 0

    @classmethod
    def of(cls, usage: Usage) -> Self:
        return cls(
            requests=usage.requests,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            cost_usd=usage.cost_usd,
            cache_hits=usage.cache_hits,
            cached_prompt_tokens=usage.cached_prompt_tokens,
        )

    def live(self) -> Usage:
        return Usage(
            requests=self.requests,
            prompt_tokens=self.prompt_tokens,
            completion_tokens=self.completion_tokens,
            cost_usd=self.cost_usd,
            cache_hits=self.cache_hits,
            cached_prompt_tokens=self.cached_prompt_tokens,
        )


class StoredOutcome(BaseModel):
    kind: Literal["reviewed", "skipped", "draft", "error"] = "draft"
    why: str = ""
    head: str = ""
    base: str = ""
    merge_base: str = ""
    entries: tuple[StoredEntry, ...] = ()
    forgotten: int = 0
    forgotten_blockers: int = 0
    gaps: tuple[StoredGap, ...] = ()
    notes: tuple[str, ...] = ()
    patterns_only: bool = False
    keyless: bool = False
    fail_on: Literal["high", "medium", "low", "never"] = "high"
    on_incomplete: Literal["fail", "warn"] = "fail"
    usage: StoredUsage = StoredUsage()
    outages: int = 0
    instructions: str = ""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        return cls(
            kind=outcome.kind,
            why=outcome.reason,
            head=outcome.head,
            base=outcome.base,
            merge_base=outcome.merge_base,
            entries=tuple(StoredEntry.of(entry) for entry in outcome.entries),
            forgotten=outcome.omitted,
            forgotten_blockers=outcome.omitted_blockers,
            gaps=tuple(StoredGap.of(gap) for gap in outcome.gaps),
            notes=outcome.notices,
            patterns_only=outcome.patterns_only,
            keyless=outcome.missing_key,
            fail_on=outcome.fail_on,
            on_incomplete=outcome.on_incomplete,
            usage=StoredUsage.of(outcome.usage),
            outages=outcome.outages,
            instructions=outcome.instructions,
        )

    def live(self) -> Outcome:
        return Outcome(
            kind=self.kind,
            reason=self.why,
            head=self.head,
            base=self.base,
            merge_base=self.merge_base,
            entries=tuple(entry.live() for entry in self.entries),
            omitted=self.forgotten,
            omitted_blockers=self.forgotten_blockers,
            gaps=tuple(gap.live() for gap in self.gaps),
            notices=self.notes,
            patterns_only=self.patterns_only,
            missing_key=self.keyless,
            fail_on=self.fail_on,
            on_incomplete=self.on_incomplete,
            usage=self.usage.live(),
            outages=self.outages,
            instructions=self.instructions,
        )


class StoredDecision(BaseModel):
    kind: Literal["dismiss", "override"]
    key: str
    by: str
    reason: str
    target: str
    base: str = ""
    code: str = ""
    comment: int = 0

    @classmethod
    def of(cls, decision: Decision) -> Self:
        return cls(
            kind=decision.kind,
            key=decision.command_key,
            by=decision.author,
            reason=decision.reason,
            target=decision.target,
            base=decision.base,
            code=decision.code,
            comment=decision.comment_id,
        )

    def live(self) -> Decision:
        return Decision(
            kind=self.kind,
            command_key=self.key,
            author=self.by,
            reason=self.reason,
            target=self.target,
            base=self.base,
            code=self.code,
            comment_id=self.comment,
        )


class StoredRecord(BaseModel):
    outcome: StoredOutcome = StoredOutcome()
    decisions: tuple[StoredDecision, ...] = ()
    seen: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(
            outcome=StoredOutcome.of(record.outcome),
            decisions=tuple(StoredDecision.of(decision) for decision in record.decisions),
            seen=record.seen_commands,
        )

    def live(self) -> Record:
        return Record(
            outcome=self.outcome.live(),
            decisions=tuple(decision.live() for decision in self.decisions),
            seen_commands=self.seen,
        )
