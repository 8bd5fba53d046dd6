"""Requests to GitLab's API through python-gitlab, with bounded retries and errors that the gate knows."""

import os
import re
from collections.abc import Callable
from typing import Any

from reviewer import __version__
from reviewer.domain.errors import ReviewerError, missing_extra
from reviewer.gate.host import RefusedError
from reviewer.hosts.payloads import Json
from reviewer.hosts.retries import TransientError, with_retries

try:
    from gitlab import Gitlab, GitlabError
except ImportError:
    raise ReviewerError(missing_extra("GitLab", "gitlab")) from None

_TIMEOUT = 30
_ACCESS_ADVICE = "GITLAB_TOKEN needs the scope `api` and the Developer role in the project."


class NotFoundError(RefusedError):
    """What the request names is not there, or is hidden from the token."""


class Api:
    """The server at CI_API_V4_URL, under GITLAB_TOKEN."""

    def __init__(self) -> None:
        self.token = os.getenv("GITLAB_TOKEN", "").strip()
        if not self.token:
            raise ReviewerError("GITLAB_TOKEN is not set. Give it a token with the scope `api`.")
        url = (os.getenv("CI_API_V4_URL") or "https://gitlab.com/api/v4").strip().rstrip("/")
        if not re.match(r"https?://[^/]", url):
            raise ReviewerError("CI_API_V4_URL is not a URL. For your own server, use https://HOST/api/v4.")
        self._server = url.removesuffix("/api/v4")
        self._gitlab = Gitlab(
            self._server,
            oauth_token=self.token,  # As a bearer token, which `requests` drops on a redirect to another host.
            timeout=_TIMEOUT,
            user_agent=f"diff-reviewer/{__version__}",
            keep_base_url=True,
        )
        self._retry_after: int | None = None
        self._gitlab.session.hooks["response"].append(self._note_retry_after)

    def call(
        self, verb: str, path: str, body: Json | None = None, *, already_done: Callable[[], object] | None = None
    ) -> Any:
        """Sends one request. A retry first asks `already_done`, and returns its answer if that is true."""

        def send() -> Any:
            response = self._gitlab.http_request(verb, path, post_data=body, obey_rate_limit=False)
            return response.json() if response.content else None

        return with_retries(lambda: self._try(f"{verb} {path}", send), already_done)

    def items(self, path: str) -> list[Json]:
        """Reads every page of a list."""

        def send() -> Any:
            return self._gitlab.http_list(path, query_data={"per_page": 100}, get_all=True, obey_rate_limit=False)

        return list(with_retries(lambda: self._try(f"GET {path}", send)))

    def graphql(self, query: str, **variables: object) -> Any:
        return self.call("POST", f"{self._server}/api/graphql", {"query": query, "variables": variables})["data"]

    def _try(self, request: str, send: Callable[[], Any]) -> Any:
        try:
            return send()
        except GitlabError as error:
            status = error.response_code
            words = " ".join(str(error.error_message).split()).removeprefix(f"{status} ")[:300].rstrip(".")
            failure = f"{request}: GitLab answered {status or 'unreadably:'} {words}"
            if status is None or status == 429 or status >= 500:
                raise TransientError(failure, self._retry_after) from None
            if status == 404:
                raise NotFoundError(f"{failure}. Check the project and the number. {_ACCESS_ADVICE}") from None
            advice = _ACCESS_ADVICE if status in (401, 403) else ""
            raise RefusedError(f"{failure}. {advice}".strip()) from None
        except OSError as error:  # Every error of `requests` is one.
            raise TransientError(f"{request}: GitLab did not answer ({type(error).__name__})") from None

    def _note_retry_after(self, response: Any, **_: object) -> None:
        """Keeps the header that python-gitlab's errors leave out. Its own waiting has no bound, so it is off."""
        seconds = response.headers.get("Retry-After", "")
        self._retry_after = int(seconds) if seconds.isdecimal() else None
