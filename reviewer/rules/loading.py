"""Decides whose rules judge a change: the trusted revision's, so that a change cannot steer its own review."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reviewer.domain import Change, FileChange
from reviewer.domain.errors import ReviewerError
from reviewer.domain.languages import PROSE, language_of
from reviewer.rules.overrides import TEMPLATES
from reviewer.rules.policy import Policy
from reviewer.rules.sources import GivenSources, Sources, is_rules_file


def load_policy(change: Change, config: Path | None = None) -> Policy:
    if config is not None:
        return Policy(GivenSources(change.trusted, config))
    trusted = Sources(change.trusted)
    try:
        policy = _policy(trusted, change.files)
    except ReviewerError as error:
        if not _edited(change, trusted):
            raise
        policy = _proposed_policy(change)
        policy.notices = (f"The base's rules are broken, so this change's own were used. The fault: {error}",)
        return policy
    if any(language_of(file.path) in (None, "yaml", *PROSE) for file in change.files):
        # It may be a pack or guidance that only another folder uses. That folder's faults are not this change's.
        for folder in trusted.folders():
            with suppress(ReviewerError):
                policy.in_folder(folder)
    if edited := _edited(change, trusted):
        # A patch without its file shows only a part of the new version.
        if all(file.visible is None for file in edited):
            _proposed_policy(change)
        applied = all(change.trusted.read(file.path) == change.new.read(file.path) for file in edited)
        effect = "The edited version was used." if applied else "The base's rules apply until it is merged."
        policy.notices = (f"This change edits the review's rules: {', '.join(f.path for f in edited)}. {effect}",)
    return policy


def _policy(sources: Sources, files: Iterable[FileChange]) -> Policy:
    """With every rules file above these files read, so that no mistake surfaces halfway through a review."""
    policy = Policy(sources)
    for file in files:
        for path in _paths(file):
            policy.scope(path)
    return policy


def _proposed_policy(change: Change) -> Policy:
    try:
        policy = _policy(Sources(change.new), change.files)
        policy.every_scope()  # Dropping a rule at the top can break a file that names it further down.
    except ReviewerError as error:
        raise ReviewerError(f"{error} (in this change's version of the rules)") from None
    return policy


def _edited(change: Change, sources: Sources) -> list[FileChange]:
    def steers(path: str) -> bool:
        in_templates = path.startswith(TEMPLATES) or TEMPLATES.startswith(f"{path}/")
        return in_templates or is_rules_file(path) or path in sources.consulted

    return [file for file in change.files if any(map(steers, _paths(file)))]


def _paths(file: FileChange) -> tuple[str, str]:
    return file.path, file.old_path or file.path
