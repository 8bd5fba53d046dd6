"""Reviews a push: first each commit for secrets, then the net change of each ref, all under one deadline."""

import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from reviewer.checks.secrets import secret_findings
from reviewer.checks.silencers import silence
from reviewer.domain import FileChange, FileResult, Observer, Review, Run
from reviewer.domain.errors import ReviewerError
from reviewer.engine import pipeline
from reviewer.engine.pipeline import Job
from reviewer.git.diff import file_versions
from reviewer.git.history import messages_as_files
from reviewer.git.repository import Repository
from reviewer.hook.push import Push
from reviewer.llm.budget import Budget
from reviewer.secrets.masking import mask

DEFAULTS = {"timeout": 120, "on_incomplete": "warn"}
_SEARCH_SECONDS = 60  # A short timeout is meant for the model, and must not let a key through.
_IN_A_COMMIT = " It is in commit {}, and removing it later is not enough: rewrite it with `git rebase -i`."
_IN_A_TAG = " Make the tag again with `git tag --force --annotate`."


class _History(NamedTuple):
    with_secrets: list[tuple[str, FileChange]]  # Files, each with where it is and how to remove it.
    unsearched: tuple[FileResult, ...] = ()


def review_pushes(
    repository: Repository, work: Sequence[tuple[Push, Job]], started: float, observe: Observer
) -> Iterator[Run]:
    settings = work[0][1].settings
    timeout, budget, stop = settings.timeout or 0, Budget(settings), threading.Event()
    histories = [_search(repository, push, job, started + max(timeout, _SEARCH_SECONDS)) for push, job in work]
    for (_, job), history in zip(work, histories, strict=True):
        left = max(started + timeout - time.monotonic(), 0.001)  # Patterns and cached answers need no time.
        timed = replace(job, settings=job.settings.changed(timeout=left))
        try:
            run = pipeline.run(timed, observe=observe, stop=stop, budget=budget)
            reviewed = job.change.files
        except (ReviewerError, KeyboardInterrupt):
            raise
        except BaseException:  # noqa: BLE001 - a crash, even a panic in ast-grep, must not lose the secrets found
            run, reviewed = Run(_crashed(job)), ()
        if stop.is_set():
            raise KeyboardInterrupt
        yield replace(run, review=_with_history(run.review, job, history, reviewed))


def _search(repository: Repository, push: Push, job: Job, deadline: float) -> _History:
    found = [(_IN_A_TAG, message) for message in push.tag_messages]
    if not push.commits:
        return _History(found)
    for commit, file in chain(messages_as_files(repository, push.commits), file_versions(repository, push.commits)):
        if time.monotonic() > deadline:
            reason = f"The deadline ended the search for secrets at commit {commit[:10]}. Raise --timeout."
            return _History(found, (FileResult(file.path, "failed", reason),))
        if secret_findings(file, job.policy.rules_for(file.path)):
            found.append((_IN_A_COMMIT.format(commit[:10]), file))
    return _History(found)


def _crashed(job: Job) -> Review:
    return Review(
        files=tuple(FileResult(file.path, "failed", "reviewer crashed.") for file in job.change.files),
        notices=(mask(traceback.format_exc()),),
        fail_on=job.settings.fail_on,
        on_incomplete=job.settings.on_incomplete,
    )


def _with_history(review: Review, job: Job, history: _History, reviewed: Sequence[FileChange]) -> Review:
    """Adds the secrets that the review of the net change has not judged, since a later commit took them out."""
    final = {file.path: file.new_text for file in reviewed}
    for where, file in history.with_secrets:
        judged = replace(file, old_text=f"{file.old_text}\n{final.get(file.path, '')}")
        kept, silenced, _ = silence(secret_findings(judged, job.policy.rules_for(file.path)), [file], job.settings)
        findings = (replace(found, message=found.message + where) for found in kept)
        review = replace(review, findings=(*review.findings, *findings), rejected=(*review.rejected, *silenced))
    return replace(review, files=(*review.files, *history.unsearched))
