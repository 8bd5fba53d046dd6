"""Turns GitHub's JSON, from the API or from an event, into the gate's values and back."""

import os
from datetime import datetime

from reviewer.domain.limits import MAX_COMMENT_BYTES
from reviewer.gate.host import Comment, InlineComment, PullRequest, Site
from reviewer.hosts.github.api import Json


def parse_pull_request(data: Json, repository: str, token: str) -> PullRequest:
    source = data["head"].get("repo") or {}  # Missing if the fork was deleted.
    target = data["base"].get("repo") or {}
    title, description = data.get("title") or "", data.get("body") or ""
    return PullRequest(
        number=data["number"],
        site=_site(data.get("html_url") or "", repository, token),
        author=_login(data),
        intent=f"{title}\n\n{description}".replace("\r\n", "\n").strip(),
        head=data["head"]["sha"],
        base=data["base"]["ref"],
        base_commit=data["base"]["sha"],
        labels=frozenset(label["name"].casefold() for label in data.get("labels") or ()),
        draft=bool(data.get("draft")),
        closed=data.get("state") == "closed",
        fork=source.get("full_name") != target.get("full_name"),
        pushed_at=parse_time(source.get("pushed_at")),  # The last push to any branch of that repository.
    )


def parse_comment(data: Json, *, inline: bool) -> Comment:
    first_in_thread = data.get("in_reply_to_id") or data["id"]
    return Comment(
        id=data["id"],
        author=_login(data),
        body=(data.get("body") or "").replace("\r\n", "\n"),
        url=data.get("html_url") or "",
        created_at=parse_time(data.get("created_at")),
        thread=first_in_thread if inline else None,
    )


def parse_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def review_comment_json(comment: InlineComment) -> Json:
    position = comment.position
    side = "RIGHT" if position.side == "new" else "LEFT"
    data = {"path": position.file.path, "line": position.lines[-1], "side": side, "body": comment.body}
    if len(position.lines) > 1:
        data |= {"start_line": position.lines[0], "start_side": side}
    return data


def _site(pull_url: str, repository: str, token: str) -> Site:
    repository_url, _, _ = pull_url.rpartition("/pull/")
    return Site(
        repository=repository,
        server_url=os.getenv("GITHUB_SERVER_URL") or pull_url,
        credentials=f"x-access-token:{token}",
        fetch_permission="`contents: read`",
        line_url=repository_url + "/blob/{commit}/{path}#L{line}",
        passage_url=repository_url + "/blob/{commit}/{path}?plain=1#L{line}-L{end_line}",
        max_comment_bytes=MAX_COMMENT_BYTES,
    )


def _login(data: Json) -> str:
    user = data.get("user") or {}  # A deleted account has none.
    return str(user.get("login", "ghost"))
