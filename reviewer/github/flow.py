"""One run of `reviewer github`: a review, a command or the merge queue."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from reviewer.domain import Change, Observer, Review
from reviewer.domain import Run as ReviewRun
from reviewer.domain.errors import ReviewerError
from reviewer.engine import pipeline
from reviewer.github import runner
from reviewer.github.board import Board, View
from reviewer.github.checkout import fetched
from reviewer.github.client import Client, GitHubError
from reviewer.github.commands import Command, as_reason, decided, has_misplaced_command, overridden_head, parse_commands
from reviewer.github.event import Event, Pull, Status
from reviewer.github.inline import inline_comments, untold
from reviewer.github.memory import Outcome, remembered
from reviewer.github.recall import recall, without_dismissed
from reviewer.github.status import overridden, status_of
from reviewer.github.text import render
from reviewer.llm.providers import find_endpoint
from reviewer.secrets.masking import mask
from reviewer.settings.schema import Settings

# The deadline lets a hanging model end as a verdict, before the job is killed.
_DEFAULTS = {"new_silencers": "ignore", "timeout": 1200}


@dataclass(frozen=True)
class Result:
    message: str
    status: Status | None = None  # None where the run had no say in the gate.
    run: ReviewRun | None = None
    annotations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    event: Event
    client: Client
    board: Board
    flags: Mapping[str, object]
    config: Path | None
    observe: Observer
    warn: Callable[[str], None]

    def start(self) -> Result:
        if self.event.queued:
            return self._merge_queue(self.event.queued)
        if self.event.comment is None:
            return self._review(self.event.head, asked=False)
        comment = self.event.comment
        commands = parse_commands(comment)
        if has_misplaced_command(comment):
            commands.insert(0, Command(comment, "misplaced", ""))
        if not commands:
            return Result("The comment is no command.")
        if not self.client.may_write(comment.author):
            return Result(f"{comment.author} has no write access that this token can see; nothing was done.")
        commands.sort(key=lambda command: command.verb in ("review", "ask"))  # Decisions wait for no model.
        results = [self._obey(command) for command in dict.fromkeys(commands)]
        return next((result for result in reversed(results) if result.status), results[-1])

    def _obey(self, command: Command) -> Result:
        if command.verb == "review":
            return self._review(None, asked=True)
        if command.verb == "ask" and command.text:
            return self._ask(command)
        if command.verb in ("dismiss", "override") and (result := self._decide(command)):
            self.client.acknowledge(command.comment)
            return result
        text = render("github/usage.md.j2", verb=command.verb, text=command.text, head=self.client.pull().head)
        if not self.board.answered(command):
            self.board.reply(command, text)
        return Result(text.partition("\n")[0])

    def _decide(self, command: Command) -> Result | None:
        try:
            if not decided(self.board.read().record, command):
                return None
            _, status = self.board.publish()
            return Result(status.description if status else "The dismissal is on record.", status)
        except GitHubError as error:
            # A hotfix needs the status alone. The next run puts the comment on record.
            if command.verb != "override" or not command.text:
                raise
            pull = self.client.pull()
            head = overridden_head(command, pull, self.client, self.event, fresh=False)
            with suppress(GitHubError):
                head = None if self.client.retargeted_after(command.comment.created_at) else head
            if head is None:
                raise
            self.warn(f"The override is not yet in the summary. {error}")
            status = overridden(command.comment.author, as_reason(command.text))
            self.board.set_status(head, status)
            runner.set_outputs(verdict="pass")
            return Result(status.description, status)

    def _merge_queue(self, queued: str) -> Result:
        status = Status("error", "The pull request's own status could not be read.")
        try:
            own = self.client.status(self.client.pull().head)
            if own and own.state == "pending":  # Any label starts a run, and an earlier one may have a verdict.
                own = self._last_verdict()
            status = own or Status("error", "The pull request has no verdict.")
        finally:
            self.board.set_status(queued, status)
        runner.set_outputs(verdict={"success": "pass", "failure": "blocked"}.get(status.state, "incomplete"))
        return Result(status.description, status)

    def _last_verdict(self) -> Status | None:
        """That of the last review, unless a later run failed before it could say so in the summary."""
        view = self.board.read()
        status = status_of(view.record, view.pull.head, view.pull.base)
        stands = (
            status and view.record.outcome.kind == "reviewed" and status.state == self.client.settled(view.pull.head)
        )
        return status if stands else None

    def _review(self, head: str | None, *, asked: bool) -> Result:
        if head is None:
            pull = self.client.pull()
            head = pull.head
            if pull.closed and not asked:
                raise ReviewerError(f"Pull request {self.event.number} is closed. Name an open one.")
        with self._failing_closed(head):
            view = self.board.read()
            pull = view.pull
            if pull.closed:
                return Result("The pull request is closed; nothing was done.")
            if not view.record.override(head, pull.base):
                self.board.set_status(head, Status("pending", "The review is running."))
            served = tuple(request for request in view.requests if self.client.may_write(request.comment.author))
            with fetched(self.event.repository, pull, head, self.client.token) as checkout:
                try:
                    job = self._job(checkout.change())
                except ReviewerError:
                    # A change past the limits can still be skipped.
                    if not asked and (skipped := self._skip(self._job(checkout.rules()).settings, view, head, served)):
                        return skipped
                    raise
                if not asked and (skipped := self._skip(job.settings, view, head, served)):
                    return skipped
                run, outcome = self._judge(job, view)
            outcome = self._comment(run.review, outcome, job)
            view, status = self.board.publish(outcome, served)
        review = without_dismissed(run.review, view.record)
        advice = "A maintainer can comment /reviewer review." if outcome.wants_maintainer else ""
        annotations = tuple(runner.annotations(review, advice)) if self.board.comments_refused else ()
        return Result(status.description if status else "", status, replace(run, review=review), annotations)

    def _skip(self, settings: Settings, view: View, head: str, served: tuple[Command, ...]) -> Result | None:
        """A waiting request for a review yields only to a skip label that came after it."""
        waiver = _waiver(view.pull, settings, view.record.outcome, head)
        if waiver and all(self.client.labelled_after(settings.skip_label, one.comment.created_at) for one in served):
            _, status = self.board.publish(waiver, served)
            return Result(status.description if status else "", status)
        return None

    def _job(self, change: Change) -> pipeline.Job:
        return pipeline.prepare(change, self.flags, self.config, _DEFAULTS)

    def _judge(self, job: pipeline.Job, view: View) -> tuple[ReviewRun, Outcome]:
        before, settings = view.record.outcome, job.settings
        keyless = not settings.no_model and find_endpoint(settings) is None
        # A run without a key does not undo a maintainer's whole review of the very same change.
        same = (before.head, before.base, before.merge_base) == (job.change.head, view.pull.base, job.change.base)
        covered = keyless and same and before.kind == "reviewed" and not (before.unreviewed or before.patterns_only)
        if covered or (keyless and settings.on_missing_key == "patterns"):
            job = replace(job, settings=settings.changed(no_model=True))
        cancelled = threading.Event()
        run = pipeline.run(job, observe=self.observe, stop=cancelled)
        if cancelled.is_set():  # Else, under `on_incomplete: warn`, cancelling the job would pass the commit.
            raise KeyboardInterrupt
        latest = self.board.read()  # Minutes may have passed.
        before = remembered(latest.record.outcome, latest.threads)
        review, outcome = recall(run, before, run.units or pipeline.units(job), job.policy)
        patterns_only = outcome.patterns_only and not covered
        return replace(run, review=review), replace(
            outcome, base=view.pull.base, keyless=keyless, patterns_only=patterns_only
        )

    def _comment(self, review: Review, outcome: Outcome, job: pipeline.Job) -> Outcome:
        """Posts at most one review for a commit. If it cannot, its findings keep their turn."""
        view = self.board.read()
        if view.superseded(outcome.head) or any(thread.head == outcome.head for thread in view.threads.values()):
            return outcome
        due = untold(review, replace(view.record, outcome=outcome), view.threads, job)
        try:
            # GitHub lists the patches of the present head only.
            patches = self.client.patches() if due and view.pull.head == outcome.head else None
            if comments := inline_comments(due, outcome, job, patches):
                body = render("github/review.md.j2", comments=comments, head=outcome.head)
                self.client.post_review(outcome.head, body, comments)
        except GitHubError as error:
            self.warn(f"No inline comments were posted; the summary has every finding. {error}")
            return outcome
        told = {finding.fingerprint for finding in due}
        entries = (replace(e, told=True) if e.finding.fingerprint in told else e for e in outcome.entries)
        return replace(outcome, entries=tuple(entries))

    @contextmanager
    def _failing_closed(self, head: str) -> Iterator[None]:
        """Whatever ends the block early leaves neither an earlier success nor a pending status."""
        try:
            yield
        except BaseException as error:
            known = isinstance(error, ReviewerError | GitHubError)
            why = mask(str(error))[:1000] if known else f"The run ended early ({type(error).__name__}); see its log."
            status = None
            try:
                with suppress(GitHubError, ReviewerError):
                    view = self.board.read()
                    failed = replace(view.record.outcome, kind="error", why=why, head=head, base=view.pull.base)
                    _, status = self.board.publish(failed)
            finally:
                if status is None:
                    with suppress(GitHubError):
                        self.board.set_status(head, Status("error", f"No review: {why}"))
            raise

    def _ask(self, command: Command) -> Result:
        from reviewer.github.answers import answer

        if self.board.answered(command):
            return Result("The question has its answer already.")
        view = self.board.read()
        try:
            with fetched(self.event.repository, view.pull, view.pull.head, self.client.token) as checkout:
                text = answer(command, view, self._job(checkout.change()), self.observe)
        except ReviewerError as error:
            self.board.reply(command, render("github/answer.md.j2", answer=None, failure=mask(str(error))[:1000]))
            raise
        self.board.reply(command, text)
        return Result("Replied to the question.")


def _waiver(pull: Pull, settings: Settings, before: Outcome, head: str) -> Outcome | None:
    """The outcome of a pull request that is not to be reviewed now."""
    skipped = replace(before, kind="skipped", head=head, base=pull.base)
    if settings.skip_label.casefold() in pull.labels:
        return replace(skipped, why=f"it has the label {settings.skip_label}.")
    if _account(pull.author) in map(_account, settings.skip_authors):
        return replace(skipped, why=f"the settings skip {pull.author}.")
    return replace(skipped, kind="draft") if pull.draft and settings.skip_drafts else None


def _account(login: str) -> str:
    return login.casefold().removeprefix("@")
