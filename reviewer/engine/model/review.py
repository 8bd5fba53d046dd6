"""The model's share of a review: what it has answered, in this run or on record, and what is left to ask."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from reviewer.domain import Finding, Observer, PartProgress, Rejection, ReviewProgress, Usage, digest, unobserved
from reviewer.engine.brief import Brief, Briefer, Owners
from reviewer.engine.findings.decide import doubt_about
from reviewer.engine.findings.merge import without_repeats
from reviewer.engine.findings.track import Doubt, FaultCase, Ruling, with_reported
from reviewer.engine.model.parts import PartReview
from reviewer.engine.model.passes import LOOK
from reviewer.llm.budget import Budget


@dataclass(frozen=True)
class Controls:
    """What limits and watches the model's work."""

    budget: Budget
    deadline: float  # By time.monotonic.
    observe: Observer = unobserved
    stop: threading.Event | None = None


class ModelReview:
    """Begins with what the record holds. An `Asker` fills in the rest."""

    def __init__(self, briefer: Briefer, briefs: Sequence[Brief], notices: Iterable[str]) -> None:
        self.briefer, self._material, self._history = briefer, briefer.material, briefer.history
        record = {part.brief: part for part in self._history.progress.parts}
        self._roots = [PartReview.resumed(brief, record) for brief in briefs]
        # A cure may lie in another part than its finding.
        self._briefs_digest = digest([brief.digest for brief in briefs])[:8]
        self.rulings: dict[Doubt, Ruling] = {}
        self.why_unfinished = "The review did not get this far."
        self.own_notices = list(notices)
        recorded_passes = sum(len(part.finished) for part in self.parts)
        self.usage = Usage(cost_usd=0 if briefer.endpoint.prices else None, cache_hits=recorded_passes)

    @property
    def is_resumed(self) -> bool:
        return any(root.finished or root.halves for root in self._roots)

    @property
    def has_questions(self) -> bool:
        return any(part.passes_left for part in self.parts) or bool(self.doubts)

    @property
    def parts(self) -> list[PartReview]:
        """Without those whose halves have taken their place."""
        return [part for part in self._all_parts if not part.halves]

    @property
    def doubts(self) -> list[Doubt]:
        return list(dict.fromkeys(case.doubt for case in self._with_doubts() if case.doubt))

    def ruling_on(self, doubt: Doubt) -> Ruling:
        return self.rulings.get(doubt) or Ruling.failed(self.why_unfinished)

    @property
    def cases(self) -> list[FaultCase]:
        """Every finding, earlier or new, with what the model has said about it."""
        cases = self._with_doubts()
        return [replace(case, ruling=self.ruling_on(case.doubt)) if case.doubt else case for case in cases]

    @property
    def failures(self) -> dict[str, str]:
        """Why a file is not wholly reviewed, by path."""
        failures: dict[str, str] = {}
        for part in self._all_parts:
            if failure := part.why_incomplete(self.why_unfinished):
                for path in part.brief.paths:
                    failures.setdefault(path, failure)
        return failures

    @property
    def rejected(self) -> list[Rejection]:
        return [claim for part in self._all_parts for claim in (*part.rejected, *part.left_over)]

    @property
    def summary(self) -> str:
        return "\n\n".join(dict.fromkeys(part.summary for part in self.parts if part.summary))

    @property
    def notices(self) -> list[str]:
        of_parts = (notice for part in self.parts for notice in part.notices)
        return [*self.own_notices, *filter(None, [self.briefer.cache.warning]), *of_parts]

    def progress(self, rejected: Sequence[Rejection]) -> ReviewProgress:
        """Returns what the next review can go on from. `rejected` are the model's findings that do not count."""
        paths = set(self._material.for_model)
        unseen = {path for part in self.parts if LOOK not in part.finished for path in part.brief.paths}
        swept = paths - set(self.failures) if self._material.settings.depth == "thorough" else set()
        return replace(
            self._history.after(paths - unseen, swept),
            parts=tuple(self._progress_of_parts(rejected)),
            awaits_check=any(self.ruling_on(doubt).failure for doubt in self.doubts),
        )

    def _progress_of_parts(self, rejected: Sequence[Rejection]) -> Iterator[PartProgress]:
        if not self._roots:
            return
        owners = Owners([part.brief for part in self.parts])
        own: dict[Brief, list[Rejection]] = defaultdict(list)
        for one in rejected:
            own[owners.of(one)].append(one)
        for root in self._roots:
            parts = list(root.with_halves())
            # A claim that the halves have left unsettled must come up again.
            if not any(part.halves and part.why_incomplete("") for part in parts):
                yield from filter(None, (part.progress(own[part.brief]) for part in parts))

    @property
    def _all_parts(self) -> list[PartReview]:
        return [part for root in self._roots for part in root.with_halves()]

    def _with_doubts(self) -> Iterator[FaultCase]:
        parts = {part.brief: part for part in self.parts}
        owners = Owners(list(parts))
        for case in self._with_reported():
            finding = case.reported or case.standing
            if finding and finding.source == "model" and parts:
                part = parts[owners.of(finding)]
                case = replace(case, briefs=self._briefs_digest, revision=self._material.revision(finding))
                if part.finished or case.reported:
                    case = replace(case, doubt=doubt_about(case, self._material.settings, has_looked=part.has_looked))
            yield case

    def _with_reported(self) -> list[FaultCase]:
        replies: list[Sequence[Finding]] = []
        listed: set[str] = set()
        for part in self._all_parts:
            replies += [*part.found, part.unfinished.findings]
            if part.has_begun:
                listed |= part.brief.listed_findings
        return with_reported(self._history.cases, without_repeats(replies), self._history.is_new, listed)
