"""Requests to GitHub's API through PyGithub, with bounded retries and errors that the gate knows."""

import os
import re
import time
from collections.abc import Callable
from typing import Any

from github import Auth, Github, GithubException, RateLimitExceededException
from github.PaginatedList import PaginatedList

from reviewer import __version__
from reviewer.domain.errors import ReviewerError
from reviewer.gate.host import RefusedError
from reviewer.hosts.payloads import Json
from reviewer.hosts.retries import LONGEST_PAUSE, TransientError, with_retries


class Api:
    """The server at GITHUB_API_URL, under GITHUB_TOKEN."""

    def __init__(self) -> None:
        self.token = (os.getenv("GITHUB_TOKEN") or os.getenv("GH_TOKEN") or "").strip()
        if not self.token:
            raise ReviewerError("GITHUB_TOKEN is not set. Give it a token that may write to pull requests.")
        url = (os.getenv("GITHUB_API_URL") or "https://api.github.com").strip().rstrip("/")
        if not re.match(r"https?://[^/]", url):
            raise ReviewerError("GITHUB_API_URL is not a URL. For Enterprise Server, use https://HOST/api/v3.")
        self._requester = Github(
            auth=Auth.Token(self.token),
            base_url=url,
            user_agent=f"diff-reviewer/{__version__}",
            per_page=100,
            retry=None,  # PyGithub's own repeats POSTs blindly and waits without bound.
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def call(
        self,
        verb: str,
        path: str,
        body: Json | None = None,
        *,
        needs: str = "",
        already_done: Callable[[], object] | None = None,
    ) -> Any:
        """Sends one request, which `needs` a permission. `already_done` is as for `with_retries`."""

        def send() -> Any:
            _, answer = self._requester.requestJsonAndCheck(verb, path, input=body)
            return answer

        return _send(f"{verb} {path}", send, needs, already_done)

    def items(self, path: str) -> list[Json]:
        """Reads every page of a list. A retry goes on at the page that failed."""
        # Plain JSON, because PyGithub's objects send a request of their own for each field that is missing.
        as_json: Any = lambda _requester, _headers, data: data  # noqa: E731
        pages: PaginatedList[Any] = PaginatedList(as_json, self._requester, path)
        return list(_send(f"GET {path}", lambda: list(pages)))

    def graphql(self, query: str, **variables: object) -> Any:
        _, answer = _send("GraphQL", lambda: self._requester.graphql_query(query, variables))
        return answer["data"]


def _send(
    request: str, send: Callable[[], Any], needs: str = "", already_done: Callable[[], object] | None = None
) -> Any:
    def try_once() -> Any:
        try:
            return send()
        except GithubException as error:
            failure = f"{request}: GitHub answered {error.status} {_error_words(error)}"
            rate_limit = _rate_limit_seconds(error)
            if rate_limit is None and (error.status < 500 or error.status == 501):
                advice = f"That takes `{needs}`." if needs else "Check the token, its permissions and the repository."
                raise RefusedError(f"{failure}. {advice}") from None
            raise TransientError(failure, rate_limit) from None
        except OSError as error:  # Every error of `requests` is one.
            raise TransientError(f"{request}: GitHub did not answer ({type(error).__name__})") from None

    return with_retries(try_once, already_done)


def _rate_limit_seconds(error: GithubException) -> float | None:
    """Returns how long a rate limit lasts, or None for another error."""
    headers = error.headers or {}
    if str(headers.get("retry-after")).isdigit():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and str(headers.get("x-ratelimit-reset")).isdigit():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 1)
    if error.status == 429 or isinstance(error, RateLimitExceededException):
        return LONGEST_PAUSE
    return None


def _error_words(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    return " ".join(str(data[key]) for key in ("message", "errors") if data.get(key))[:300].rstrip(".")
