"""What is particular to GitHub's JSON."""

import os

from reviewer.domain.limits import MAX_COMMENT_BYTES
from reviewer.gate.host import InlineComment, PullRequest, Site
from reviewer.hosts import payloads
from reviewer.hosts.payloads import Json, parse_time


def parse_pull_request(data: Json, repository: str, token: str) -> PullRequest:
    source = data["head"].get("repo") or {}
    pushed_at = parse_time(source.get("pushed_at"))  # The last push to any branch of that repository.
    return payloads.parse_pull_request(data, _site(data.get("html_url") or "", repository, token), pushed_at)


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
