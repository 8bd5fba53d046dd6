"""The form in which the cache keeps answers. It shares no class with the live values, so those are free to change."""

from typing import Literal

from pydantic import BaseModel

VERSION = 2  # Part of every key, so entries in another form are never read.

_Severity = Literal["low", "medium", "high"]
Read = tuple[str, str, str]  # A tool, its arguments and the hash of its result.


class _Stored(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """No field has a default: an entry that lacks one is a miss, and never a clean answer."""


class StoredPlace(_Stored):
    path: str
    line: int | None
    text: str  # A hash of the line, by which it is found again after it has moved.


class StoredFinding(_Stored):
    rule_id: str
    severity: _Severity
    lowered_from: _Severity | None
    blocking: bool
    unit: str
    start: int  # Counted from the unit's first line, so that the finding moves with it.
    end: int
    message: str
    suggestion: str | None
    related: tuple[StoredPlace, ...]
    around: str  # A hash of the parts of the change that could cure it.


class StoredClaim(_Stored):
    kind: Literal["malformed", "withdrawn"]
    rule_id: str
    severity: _Severity | None
    path: str
    message: str
    reason: str


class StoredAnswer(_Stored):
    findings: tuple[StoredFinding, ...]
    claims: tuple[StoredClaim, ...]
    reads: tuple[Read, ...]
    notices: tuple[str, ...]


class StoredOpinion(_Stored):
    verdict: Literal["keep", "drop", "lower"]
    reason: str
    severity: _Severity | None
    reads: tuple[Read, ...]
    around: str  # A hash of the parts of the change that its reason names.
