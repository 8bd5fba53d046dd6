"""The calls to GitHub for one pull request. The only importer of PyGithub."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

from github import Auth, Github, GithubException, RateLimitExceededException

from reviewer import __version__
from reviewer.domain.errors import ReviewerError
from reviewer.github.event import Comment, Json, Pull, Status

CONTEXT = "reviewer"
_PAUSES = (1, 3)  # Seconds before the second and the third try.
_LONGEST_PAUSE = 60
_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved comments(first: 1) { nodes { databaseId } } }
  } } }
}"""
_RESOLVE = "mutation($threadId: ID!) { resolveReviewThread(input: {threadId: $threadId}) { thread { id } } }"
pause = time.sleep


class GitHubError(Exception):
    """GitHub did not do what was asked. Unless it is a RefusedError, a later try may work."""


class RefusedError(GitHubError, ReviewerError):
    """The token may not do it, or what it names is not there."""


class Client:
    def __init__(self, repository: str, number: int, login: str | None = None) -> None:
        self.token = (os.getenv("GITHUB_TOKEN") or os.getenv("GH_TOKEN") or "").strip()
        if not self.token:
            raise ReviewerError("GITHUB_TOKEN is not set. Give it a token that may write to pull requests.")
        url = (os.getenv("GITHUB_API_URL") or "https://api.github.com").strip().rstrip("/")
        if not re.match(r"https?://[^/]", url):
            raise ReviewerError("GITHUB_API_URL is no URL. For Enterprise Server it is https://HOST/api/v3.")
        self._requester = Github(
            auth=Auth.Token(self.token),
            base_url=url,
            user_agent=f"diff-reviewer/{__version__}",
            retry=None,  # PyGithub's own repeats POSTs blindly and waits without bound.
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester
        self._repository, self._number, self._login = repository, number, login
        self._root = f"/repos/{repository}"
        self._writers: dict[str, bool] = {}

    @cached_property
    def login(self) -> str:
        """Who our comments are by. REST tells a personal token; only GraphQL tells an app's."""
        if self._login:
            return self._login
        with suppress(RefusedError):
            return str(self._call("GET", "/user")["login"])
        with suppress(RefusedError, LookupError, TypeError):  # To guess in an outage would post everything again.
            return f"{self._graphql('query { viewer { login } }')['viewer']['login'].removesuffix('[bot]')}[bot]"
        return "github-actions[bot]"

    def may_write(self, login: str) -> bool:
        if login not in self._writers:
            try:
                answer = self._call("GET", f"{self._root}/collaborators/{quote(login)}/permission")
                self._writers[login] = answer.get("permission") in ("admin", "maintain", "write")
            except RefusedError:
                self._writers[login] = False
        return self._writers[login]

    def pull(self) -> Pull:
        return Pull.parse(self._call("GET", f"{self._root}/pulls/{self._number}"))

    def patches(self) -> dict[str, str]:
        files = self._list(f"{self._root}/pulls/{self._number}/files")
        return {file["filename"]: file.get("patch") or "" for file in files}

    def comments(self) -> list[Comment]:
        """Those of the conversation, then those in threads."""
        return [
            Comment.parse(data, inline=kind == "pulls")
            for kind in ("issues", "pulls")
            for data in self._list(f"{self._root}/{kind}/{self._number}/comments")
        ]

    def status(self, sha: str) -> Status | None:
        statuses = self._list(f"{self._root}/commits/{sha}/status", key="statuses")
        ours = (Status(data["state"], data.get("description") or "") for data in statuses if data["context"] == CONTEXT)
        return next(ours, None)

    def settled(self, sha: str) -> str | None:
        """The state of our latest status that is not pending."""
        ours = (
            data["state"] for data in self._list(f"{self._root}/commits/{sha}/statuses") if data["context"] == CONTEXT
        )
        return next((state for state in ours if state != "pending"), None)

    def had_status(self, sha: str, before: str) -> bool:
        """Whether any check had reported on the commit by that time."""
        with suppress(RefusedError):
            return any(data["created_at"] < before for data in self._list(f"{self._root}/commits/{sha}/statuses"))
        return False

    def retargeted_after(self, time: str | None) -> bool:
        kinds = ("base_ref_changed", "automatic_base_change_succeeded")
        return any(event["event"] in kinds for event in self._events_after(time))

    def labelled_after(self, label: str, time: str | None) -> bool:
        labels = (event["label"]["name"] for event in self._events_after(time) if event["event"] == "labeled")
        return label.casefold() in map(str.casefold, labels)

    def set_status(self, sha: str, status: Status, url: str | None) -> None:
        # GitHub takes 140 characters, and none of four bytes.
        description = " ".join(re.sub("[^\x20-\ud7ff]", " ", status.description).split())[:140]
        body = {"state": status.state, "context": CONTEXT, "description": description}
        self._call("POST", f"{self._root}/statuses/{sha}", body | ({"target_url": url} if url else {}))

    def post(self, body: str, thread: int | None = None) -> Comment:
        """A comment in the conversation or a reply in a thread. Its marker must make `body` unique."""
        place = f"pulls/{self._number}/comments/{thread}/replies" if thread else f"issues/{self._number}/comments"
        data = self._call("POST", f"{self._root}/{place}", {"body": body}, landed=lambda: self._find(body))
        return data if isinstance(data, Comment) else Comment.parse(data, inline=thread is not None)

    def post_review(self, head: str, body: str, comments: list[Json]) -> None:
        review = {"commit_id": head, "event": "COMMENT", "body": body, "comments": comments}
        path = f"{self._root}/pulls/{self._number}/reviews"
        self._call("POST", path, review, landed=lambda: self._find(comments[0]["body"]))

    def edit(self, comment: Comment, body: str) -> None:
        """Not tried again once the comment has changed: in the pause another job may have written newer things."""
        self._call("PATCH", self._path(comment), {"body": body}, landed=lambda: comment not in self.comments())

    def delete(self, comment: Comment) -> None:
        with suppress(GitHubError):  # Another job may have been quicker; else the next one does it.
            self._call("DELETE", self._path(comment))

    def acknowledge(self, comment: Comment) -> None:
        with suppress(GitHubError):
            self._call("POST", f"{self._path(comment)}/reactions", {"content": "+1"})

    def resolve(self, threads: Collection[int]) -> None:
        """Does nothing for a token without `contents: write`."""
        owner, name = self._repository.split("/")
        after = None
        with suppress(GitHubError, LookupError, TypeError):
            while threads:
                data = self._graphql(_THREADS, owner=owner, name=name, number=self._number, after=after)
                page = data["repository"]["pullRequest"]["reviewThreads"]
                for node in page["nodes"]:
                    if not node["isResolved"] and node["comments"]["nodes"][0]["databaseId"] in threads:
                        self._graphql(_RESOLVE, threadId=node["id"])
                if not page["pageInfo"]["hasNextPage"]:
                    return
                after = page["pageInfo"]["endCursor"]

    def _events_after(self, time: str | None) -> Iterator[Json]:
        with suppress(RefusedError):
            events = self._list(f"{self._root}/issues/{self._number}/events")
            yield from (event for event in events if time and event["created_at"] > time)

    def _path(self, comment: Comment) -> str:
        return f"{self._root}/{'pulls' if comment.thread else 'issues'}/comments/{comment.id}"

    def _find(self, body: str) -> Comment | None:
        same = (comment for comment in self.comments() if comment.body.strip() == body.strip())
        return next((comment for comment in same if comment.author.casefold() == self.login.casefold()), None)

    def _graphql(self, query: str, **variables: object) -> Any:
        return _tried("GraphQL", lambda: self._requester.graphql_query(query, variables))[1]["data"]

    def _call(self, verb: str, path: str, body: Json | None = None, landed: Callable[[], object] | None = None) -> Any:
        tries = 0

        def send() -> Any:
            nonlocal tries
            tries += 1
            # An error does not prove that GitHub stored nothing.
            found = landed() if landed and tries > 1 else None
            return found or self._requester.requestJsonAndCheck(verb, path, input=body)[1]

        return _tried(f"{verb} {path}", send)

    def _list(self, path: str, key: str | None = None) -> Iterator[Json]:
        pages = [f"{path}?per_page=100"]
        while pages:
            headers, data = _tried(f"GET {path}", lambda: self._requester.requestJsonAndCheck("GET", pages[0]))
            yield from data[key] if key else data
            pages[:] = re.findall(r'<([^>]+)>;\s*rel="next"', headers.get("link", ""))


def _tried(what: str, send: Callable[[], Any]) -> Any:
    for usual in (*_PAUSES, None):
        try:
            return send()
        except GithubException as error:
            failure, asked = f"{what}: GitHub answered {error.status} {_words(error)}", _asked_pause(error)
            if asked is None and (error.status < 500 or error.status == 501):
                raise RefusedError(f"{failure}. Check the token, its permissions and the repository.") from None
        except OSError as error:  # Every error of `requests` is one.
            failure, asked = f"{what}: GitHub did not answer ({type(error).__name__})", None
        if usual is None or (asked or 0) > _LONGEST_PAUSE:
            break
        pause(usual if asked is None else asked)
    raise GitHubError(f"{failure}. Run it again later.")


def _asked_pause(error: GithubException) -> float | None:
    """How long a rate limit lasts; None for other errors."""
    headers = error.headers or {}
    if str(headers.get("retry-after")).isdigit():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and str(headers.get("x-ratelimit-reset")).isdigit():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 1)
    return _LONGEST_PAUSE if error.status == 429 or isinstance(error, RateLimitExceededException) else None


def _words(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    return " ".join(str(data[key]) for key in ("message", "errors") if data.get(key))[:300].rstrip(".")
