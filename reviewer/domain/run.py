"""One run of the pipeline: its Review, and what reports and gates need besides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from reviewer.domain.change import Coverage, FileChange
from reviewer.domain.results import Review
from reviewer.domain.units import Unit


class RuleText(NamedTuple):
    description: str  # Written for the model.
    why: str = ""  # Written for people.


@dataclass(frozen=True)
class Run:
    """Only `review` is part of the Python API. Secrets are masked throughout."""

    review: Review
    changes: tuple[FileChange, ...] = ()  # The files that were reviewed or have findings.
    units: tuple[Unit, ...] = ()
    rules: Mapping[str, RuleText] = field(default_factory=dict)  # By id.
    templates: Mapping[str, str] = field(default_factory=dict)  # The team's overrides, by name.
    coverage: Coverage = field(default_factory=Coverage)
    time: datetime | None = None  # When the review ended.
