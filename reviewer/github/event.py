"""What started this run, and the parts of GitHub's JSON that matter here."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from reviewer.domain.errors import ReviewerError

Json = dict[str, Any]


class Status(NamedTuple):
    state: str
    description: str


@dataclass(frozen=True, kw_only=True)
class Pull:
    url: str
    author: str
    intent: str
    head: str
    base: str  # The branch's name.
    base_sha: str  # May lag behind the tip of that branch.
    labels: frozenset[str]
    draft: bool
    closed: bool
    fork: bool
    pushed_at: str | None  # The last push to any branch of the head's repository.

    @classmethod
    def parse(cls, data: Json) -> "Pull":
        source, target = (data[side].get("repo") or {} for side in ("head", "base"))
        return cls(
            url=data.get("html_url") or "",
            author=_login(data),
            intent=f"{data.get('title') or ''}\n\n{data.get('body') or ''}".replace("\r\n", "\n").strip(),
            head=data["head"]["sha"],
            base=data["base"]["ref"],
            base_sha=data["base"]["sha"],
            labels=frozenset(label["name"].casefold() for label in data.get("labels") or ()),
            draft=bool(data.get("draft")),
            closed=data.get("state") == "closed",
            fork=source.get("full_name") != target.get("full_name"),
            pushed_at=source.get("pushed_at"),
        )

    @property
    def repository_url(self) -> str:
        return self.url.rpartition("/pull/")[0]


@dataclass(frozen=True, kw_only=True)
class Comment:
    id: int
    author: str
    body: str
    url: str = ""
    created_at: str | None = None
    thread: int | None = None  # The id of the first comment of its thread; None in the conversation.

    @classmethod
    def parse(cls, data: Json, *, inline: bool) -> "Comment":
        return cls(
            id=data["id"],
            author=_login(data),
            body=(data.get("body") or "").replace("\r\n", "\n"),
            url=data.get("html_url") or "",
            created_at=data.get("created_at"),
            thread=(data.get("in_reply_to_id") or data["id"]) if inline else None,
        )


@dataclass(frozen=True, kw_only=True)
class Event:
    repository: str
    number: int | None  # None for a comment that is not on a pull request, or not new.
    head: str | None = None  # The pull request's head at the time, where the event tells.
    comment: Comment | None = None
    queued: str | None = None  # The merge queue's commit.


def read_event(number: int | None, repository: str | None) -> Event:
    """The pull request that the flags name, else the event that GitHub Actions describes."""
    repository = repository or os.getenv("GITHUB_REPOSITORY")
    if number is not None:
        return Event(repository=_checked(repository), number=number)
    path = os.getenv("GITHUB_EVENT_PATH")
    if not path:
        raise ReviewerError("There is no GitHub Actions event here. Name the pull request: --pr N --repo OWNER/NAME.")
    try:
        data = json.loads(Path(path).read_bytes())
        return _event(data, _checked(repository or data.get("repository", {}).get("full_name")))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ReviewerError(f"GITHUB_EVENT_PATH names no readable event ({error!r}). Use --pr N instead.") from None


def _event(data: Json, repository: str) -> Event:
    if group := data.get("merge_group"):
        number = re.findall(r"/pr-(\d+)-[^/]*$", group["head_ref"])[0]
        return Event(repository=repository, number=int(number), queued=group["head_sha"])
    pull = data.get("pull_request")
    head = pull["head"]["sha"] if pull else None
    if "comment" in data:
        if data.get("action", "created") != "created" or not (pull or "pull_request" in data.get("issue", ())):
            return Event(repository=repository, number=None)
        comment = Comment.parse(data["comment"], inline=pull is not None)
        return Event(repository=repository, number=(pull or data["issue"])["number"], head=head, comment=comment)
    if not pull:
        name = os.getenv("GITHUB_EVENT_NAME", "current")
        raise ReviewerError(f"The {name} event has no pull request. Run on pull_request, or use --pr N.")
    return Event(repository=repository, number=pull["number"], head=head)


def _checked(repository: str | None) -> str:
    if not repository or not re.fullmatch(r"[\w-]+/[\w.-]+", repository):
        raise ReviewerError("Name the repository as OWNER/NAME, with --repo or GITHUB_REPOSITORY.")
    return repository


def _login(data: Json) -> str:
    return str((data.get("user") or {}).get("login", "ghost"))  # A deleted account has no user.
