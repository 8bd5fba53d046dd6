"""Reads what stands on a pull request, and brings the summary, the threads and the status into line with it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from reviewer.domain.errors import ReviewerError
from reviewer.github.client import Client, GitHubError, RefusedError
from reviewer.github.commands import Command, decide, parse_commands, with_seen
from reviewer.github.event import Comment, Event, Pull, Status
from reviewer.github.inline import thread_edits
from reviewer.github.memory import Outcome, Record, Thread, marked, marker, read_record, read_threads
from reviewer.github.runner import add_job_summary, run_url, set_outputs
from reviewer.github.status import action_outputs, status_of
from reviewer.github.summary import summary_body

_MOST_PASSES = 6
_MOST_EDITS = 30  # GitHub allows 80 writes a minute. The next run does the rest.


@dataclass(frozen=True)
class View:
    """The pull request at one moment. The record has taken in all commands."""

    pull: Pull
    summary: Comment | None
    doubles: tuple[Comment, ...]  # Later summaries, by jobs that each found none.
    record: Record
    threads: dict[str, Thread]
    requests: tuple[Command, ...]  # Each `/reviewer review` that no review has served yet.

    def superseded(self, head: str) -> bool:
        """Whether a newer commit is on record, so that a late run for `head` must leave the comments alone."""
        return head != self.pull.head == self.record.outcome.head


class Board:
    def __init__(self, client: Client, event: Event, warn: Callable[[str], None]) -> None:
        self._client, self._event, self._warn = client, event, warn
        self._created: Comment | None = None
        self.comments_refused = False
        self.status_refused = False

    def read(self) -> View:
        pull, comments = self._client.pull(), self._client.comments()
        # A listing may lag behind a write, ours or the one that started this run.
        listed = {(comment.id, comment.thread) for comment in comments}
        comments += [c for c in (self._event.comment, self._created) if c and (c.id, c.thread) not in listed]
        summaries = (c for c in comments if c.thread is None and self._ours(c, "summary"))
        summary = next(summaries, None)
        threads = read_threads(comment for comment in comments if self._ours(comment, "finding"))
        commands = [command for comment in comments for command in parse_commands(comment)]
        record = decide(self._record(summary), commands, threads, pull, self._event, self._client)
        requests = (command for command in commands if command.verb == "review" and command.key not in record.seen)
        return View(pull, summary, tuple(summaries), record, threads, tuple(requests))

    def publish(self, outcome: Outcome | None = None, served: tuple[Command, ...] = ()) -> tuple[View, Status | None]:
        """Writes a review's outcome, or with None only new decisions.

        Commands do not queue behind reviews, and GitHub has no conditional write. So every writer looks again
        after each write, and goes on until what stands there is right. The status follows a summary that has held.
        """
        status = None
        for left in reversed(range(_MOST_PASSES)):
            view = self.read()
            head = outcome.head if outcome else view.pull.head
            superseded = view.superseded(head)
            view = replace(view, record=with_seen(replace(view.record, outcome=outcome or view.record.outcome), served))
            if not superseded and self._write_summary(view) and left:
                continue
            # A skip's cause may be gone by now, so a dismissal renews the status of a real review only.
            has_say = outcome or view.record.outcome.kind == "reviewed" or view.record.override(head, view.pull.base)
            earlier, status = status, status_of(view.record, head, view.pull.base) if has_say else None
            if status is None or status == earlier:
                break
            self.set_status(head, status)
        for double in view.doubles:
            self._client.delete(double)
        if not superseded:
            self._close_threads(view)
        add_job_summary(summary_body(view.record, view.pull, view.threads).partition("\n")[2])
        if status:
            set_outputs(**action_outputs(view.record, head, view.pull.base))
        return view, status

    def set_status(self, sha: str, status: Status) -> None:
        try:
            self._client.set_status(sha, status, run_url())
            set_outputs(commit=sha, state=status.state)
        except RefusedError as error:
            if not self.status_refused:
                self._warn(f"The status was not set; that takes `statuses: write`. {error}")
            self.status_refused = True

    def answered(self, command: Command) -> bool:
        opening = marker("reply", command.key)
        return any(c.body.startswith(opening) and self._ours(c, "reply") for c in self._client.comments())

    def reply(self, command: Command, text: str) -> None:
        self._client.post(marker("reply", command.key) + text, command.comment.thread)

    def _ours(self, comment: Comment, kind: str) -> bool:
        return marked(comment, kind) and comment.author.casefold() == self._client.login.casefold()

    def _record(self, summary: Comment | None) -> Record:
        try:
            return read_record(summary) if summary else Record()
        except ReviewerError:
            own = parse_commands(self._event.comment) if self._event.comment else []
            if any(command.verb == "override" for command in own):  # The way out must work whatever else is broken.
                return Record()
            raise

    def _write_summary(self, view: View) -> bool:
        worth_one = view.record.outcome.kind in ("reviewed", "error") or view.record.decisions
        if self.comments_refused or not (view.summary or worth_one):
            return False
        body = summary_body(view.record, view.pull, view.threads)
        if view.summary and view.summary.body.strip() == body.strip():
            return False
        try:
            if view.summary:
                self._client.edit(view.summary, body)
                return True
            self._created = self._client.post(body)
        except RefusedError as error:
            self._warn(f"The summary was not posted; that takes `pull-requests: write`. {error}")
            self.comments_refused = True
            return False
        if not self._ours(self._created, "summary"):
            self.comments_refused = True
            raise ReviewerError(f"GitHub did not say whose token this is. Set --bot-login {self._created.author}.")
        return True

    def _close_threads(self, view: View) -> None:
        edits = [] if self.comments_refused else list(islice(thread_edits(view.record, view.threads), _MOST_EDITS))
        with suppress(GitHubError):  # The summary has said it already.
            for thread, _, body in edits:
                self._client.edit(thread.comment, body)
        self._client.resolve({thread.comment.id for thread, state, _ in edits if state != "open"})
