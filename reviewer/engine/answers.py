"""What the model said: its first answer about a subject, and its second opinion on a finding."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from reviewer.domain import Finding, Gate, Rejection, Severity, at_least

Reads = Mapping[tuple[str, str], str]  # From a tool's name and arguments to the hash of its result.


@dataclass(frozen=True)
class Answer:
    findings: tuple[Finding, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    reads: Reads = field(default_factory=dict)
    failure: str | None = None
    notices: tuple[str, ...] = ()

    def joined(self, other: "Answer") -> "Answer":
        return Answer(
            findings=tuple(dict.fromkeys(self.findings + other.findings)),
            rejected=tuple(dict.fromkeys(self.rejected + other.rejected)),
            reads={**self.reads, **other.reads},
            failure=self.failure or other.failure,
            notices=tuple(dict.fromkeys(self.notices + other.notices)),
        )

    def under(self, gate: Gate) -> "Answer":
        """Returns the answer as failed if it holds a claim that could block and was never settled."""
        for claim in self.rejected:
            if not self.failure and claim.kind == "malformed" and claim.severity and at_least(claim.severity, gate):
                failure = (
                    "The model reported an issue that could block, but not in a usable form. Run the review again. "
                    f'It said: "{claim.message[:300]}" {claim.reason}'
                )
                return replace(self, failure=failure)
        return self


@dataclass(frozen=True)
class Opinion:
    verdict: Literal["keep", "drop", "lower"] = "keep"
    reason: str = ""
    severity: Severity | None = None  # What to lower it to, if the model said.
    reads: Reads = field(default_factory=dict)
    failure: str | None = None
