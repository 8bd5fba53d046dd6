"""A finding as it is followed from one review of a pull request to the next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reviewer.domain.results import Finding

STORED_CHARACTERS = 600  # Of a text that is kept from one review to the next, with the mark of a cut.


@dataclass(frozen=True, kw_only=True)
class Trace:
    """What a finding's code is found again by, whatever its layout and the names of its function and file."""

    digest: str = ""  # Of its tokens.
    length: int = 0  # How many tokens those are.
    before: str = ""  # A digest of the few tokens before them,
    after: str = ""  # and of those after.
    in_comment: bool = False  # The lines hold no code, so their words count as the tokens.
    symbol: str = ""  # The function or class around it.
    offset: int = 0  # Lines from the start of that, or of the file.


@dataclass(frozen=True, kw_only=True)
class TrackedFinding:
    finding: Finding
    state: Literal["open", "fixed"] = "open"
    trace: Trace = Trace()
    code: str = ""  # Names this version of its code. It changes with an edit, and a dismissal then lapses.
    basis: str = ""  # For a model's finding: a digest of all that the judgement depended on.
    cure: str = ""  # What fixed it, in the model's words.
    merged_into: str = ""  # The fingerprint of a finding on the same lines that is shown in its place.

    @property
    def fingerprint(self) -> str:
        return self.finding.fingerprint


class Earlier(NamedTuple):
    """What the reviews of a pull request have found so far."""

    findings: Sequence[TrackedFinding]
    dismissed: Collection[str]  # Fingerprints.
