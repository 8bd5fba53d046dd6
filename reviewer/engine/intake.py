"""Takes a change in: finds its secrets, masks them, and decides which files are reviewed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from reviewer.checks.secrets import held_before, secret_findings
from reviewer.context.notebooks import source_view
from reviewer.context.units import build_units
from reviewer.domain import Change, FileChange, FileResult, Finding, Unit
from reviewer.engine.deletions import with_short_deletions
from reviewer.engine.moves import with_moves
from reviewer.engine.triage import left_behind, rescoped, triage
from reviewer.rules.policy import Policy
from reviewer.secrets.masked_change import masked
from reviewer.settings.schema import Settings


@dataclass(frozen=True, kw_only=True)
class Intake:
    change: Change  # Masked.
    results: Sequence[FileResult]
    to_review: Sequence[FileChange]
    left_behind: Sequence[FileChange]  # The old text of renamed files that count as new.
    secrets: Sequence[Finding]

    @property
    def files(self) -> Mapping[str, FileChange]:
        return {file.path: file for file in self.change.files}

    def units(self, policy: Policy, settings: Settings) -> tuple[tuple[Unit, ...], list[str]]:
        """Returns the units of the reviewed files, and a notice for each big deletion that is cut."""
        return with_short_deletions(build_units(self.to_review, self.change.new, settings.context), policy)


def take_in(raw: Change, policy: Policy, settings: Settings) -> Intake:
    """Secrets are looked for in every file, skipped or not. From here on nothing sees them."""
    change = masked(raw)
    views = [source_view(file) for file in change.files]
    files = {file.path: rescoped(file, policy) for file in views}
    results = [triage(file, policy) for file in files.values()]
    to_review = [files[result.path] for result in results if result.status == "reviewed"]
    if not settings.no_model:
        to_review = with_moves(to_review, policy)
        files |= {file.path: file for file in to_review}
    return Intake(
        change=replace(change, files=tuple(files.values())),
        results=results,
        to_review=to_review,
        left_behind=left_behind(views, policy),
        secrets=_new_secrets([rescoped(file, policy) for file in raw.files], policy),
    )


def _new_secrets(files: Sequence[FileChange], policy: Policy) -> list[Finding]:
    suspects = [file for file in files if secret_findings(file, policy.rules_for(file.path))]
    if not suspects:
        return []
    moved = held_before(files)
    return [found for file in suspects for found in secret_findings(file, policy.rules_for(file.path), moved)]
