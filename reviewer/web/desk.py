"""The reviews and conversations of one server. No HTTP here; calls block, and come from any thread."""

import secrets
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from reviewer.assets.templates import Templates
from reviewer.domain import Observer, Review, Run
from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_WEB_HISTORY
from reviewer.engine import pipeline
from reviewer.git.selection import open_change
from reviewer.knowledge.ask import Answer, Conversation
from reviewer.report.summary import place, worst_first

_Item = TypeVar("_Item")
_Name = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00-\x1f]+$")]


class UnknownError(ReviewerError):
    pass


class BusyError(ReviewerError):
    pass


class Range(BaseModel):
    """With neither end: the branch and uncommitted work against the default branch."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    base: _Name | None = None
    head: _Name | None = None


class Question(Range):
    question: str
    conversation: _Name | None = None
    review: _Name | None = None
    finding: _Name | None = None


class Reviewed(NamedTuple):
    job: pipeline.Job  # Its change stays as it was, however the branch or the working tree moves.
    run: Run


@dataclass(frozen=True)
class _Chat:
    conversation: Conversation
    job: pipeline.Job  # Keeps the change open.
    review: Review | None
    turn: threading.Lock = field(default_factory=threading.Lock)


class _Recent(Generic[_Item]):
    """The most recently used items, under ids that cannot be guessed."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._items: dict[str, _Item] = {}
        self._lock = threading.Lock()

    def add(self, item: _Item) -> str:
        key = secrets.token_urlsafe(12)
        with self._lock:
            self._items = dict([*self._items.items(), (key, item)][-MAX_WEB_HISTORY:])
        return key

    def __getitem__(self, key: str) -> _Item:
        with self._lock:
            if key not in self._items:
                raise UnknownError(f"No such {self._noun}: only the last {MAX_WEB_HISTORY} are kept. Start a new one.")
            self._items[key] = item = self._items.pop(key)
            return item


class Desk:
    def __init__(self, folder: Path, flags: Mapping[str, object], config: Path | None) -> None:
        self.folder = folder
        self.reviews = _Recent[Reviewed]("review")
        self._chats = _Recent[_Chat]("conversation")
        self._flags = flags
        self._config = config

    def review(self, chosen: Range, observe: Observer, stop: threading.Event) -> tuple[str, Run]:
        job = self._open(chosen, to_ask=False)
        run = pipeline.run(job, observe=observe, stop=stop)
        return self.reviews.add(Reviewed(job, run)), run

    def ask(
        self, asked: Question, observe: Observer, on_text: Callable[[str], None], stop: threading.Event
    ) -> tuple[str, Answer]:
        chat = self._chats[asked.conversation] if asked.conversation else self._begin(asked)
        about = _about(chat.review, asked.finding)
        if not chat.turn.acquire(blocking=False):
            raise BusyError("This conversation is still answering. Wait for it, or start another.")
        try:
            answer = chat.conversation.ask(asked.question, observe=observe, on_text=on_text, stop=stop, about=about)
        finally:
            chat.turn.release()
        return asked.conversation or self._chats.add(chat), answer

    def _begin(self, asked: Question) -> _Chat:
        job, run = self.reviews[asked.review] if asked.review else (self._open(asked, to_ask=True), None)
        return _Chat(
            Conversation(job.change, job.settings, Templates(job.policy.templates)), job, run.review if run else None
        )

    def _open(self, chosen: Range, *, to_ask: bool) -> pipeline.Job:
        with ExitStack() as stack:
            opening = open_change(self.folder, base=chosen.base, head=chosen.head, to_ask=to_ask)
            job = pipeline.prepare(stack.enter_context(opening), self._flags, self._config)
            # It may be forgotten in mid-answer, so it stays open until the last user lets go.
            weakref.finalize(job, stack.pop_all().close)
        return job


def _about(review: Review | None, fingerprint: str | None) -> str:
    """What the model is told of the review: the chosen finding, or else all of them, worst first."""
    findings = [found for found in worst_first(review) if fingerprint in (None, found.fingerprint)] if review else []
    if fingerprint and not findings:
        raise UnknownError("This conversation's review has no finding with that fingerprint.")
    return "\n\n".join(
        f"{found.rule_id} ({found.severity}) at {place(found)}: {found.message}\n{found.quote}" for found in findings
    )
