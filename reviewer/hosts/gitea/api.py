"""Requests to Gitea's API, with bounded retries and errors that the gate knows."""

import os
import re
from collections.abc import Callable
from typing import Any

import httpx2

from reviewer import __version__
from reviewer.domain.errors import ReviewerError
from reviewer.gate.host import RefusedError
from reviewer.hosts.payloads import Json
from reviewer.hosts.retries import TransientError, with_retries

_TIMEOUT_SECONDS = 30
_USUAL_ADVICE = "Check GITEA_API_URL, the repository, and the token and its scopes."


class Api:
    """The server at GITEA_API_URL, under GITEA_TOKEN. Use it in a `with` block, which closes its connections."""

    def __init__(self) -> None:
        self.token = os.getenv("GITEA_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]+", self.token):
            raise ReviewerError("GITEA_TOKEN is missing or malformed. Set it to the bot's access token.")
        self.server_url = os.getenv("GITEA_API_URL", "").strip().rstrip("/").removesuffix("/api/v1")
        if not re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?(/[^\s?#]*)?", self.server_url):
            raise ReviewerError("GITEA_API_URL is missing or not a URL. Set it to https://HOST/api/v1.")
        self._http = httpx2.Client(
            base_url=f"{self.server_url}/api/v1",
            headers={"Authorization": f"token {self.token}", "User-Agent": f"diff-reviewer/{__version__}"},
            timeout=_TIMEOUT_SECONDS,
        )

    def __enter__(self) -> "Api":
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def call(
        self, verb: str, path: str, body: Json | None = None, *, already_done: Callable[[], object] | None = None
    ) -> Any:
        """Sends one request and returns its JSON. `already_done` is as for `with_retries`."""
        return with_retries(lambda: _json_of(self._send(verb, path, body)), already_done)

    def items(self, path: str) -> list[Json]:
        """Reads a whole list.

        Asked for no page, Gitea gives some lists whole and the first page of others. Asking for pages would be worse:
        some lists ignore the number, and the timeline's pages can be empty in the middle.
        """
        page, total = self._page(path)
        items = {item["id"]: item for item in page}
        separator = "&" if "?" in path else "?"
        number = 1
        while page and len(items) < total:
            number += 1
            page, _ = self._page(f"{path}{separator}page={number}")
            page = [item for item in page if item["id"] not in items]
            items |= {item["id"]: item for item in page}
        return list(items.values())

    def _page(self, path: str) -> tuple[list[Json], int]:
        """Returns one page of a list, and the length of the whole."""

        def send() -> tuple[list[Json], int]:
            response = self._send("GET", path, None)
            return _json_of(response) or [], int(response.headers.get("X-Total-Count", 0))

        page, total = with_retries(send)
        return page, total

    def _send(self, verb: str, path: str, body: Json | None) -> httpx2.Response:
        try:
            response = self._http.request(verb, path, json=body)
        except httpx2.HTTPError as error:
            raise TransientError(f"{verb} {path}: Gitea did not answer ({type(error).__name__}: {error})") from None
        if response.is_success:
            return response
        failure = f"{verb} {path}: Gitea answered {response.status_code} {_error_words(response)}"
        if response.is_server_error or response.status_code == 429:
            retry_after = response.headers.get("Retry-After", "")
            raise TransientError(failure, int(retry_after) if retry_after.isdecimal() else None)
        raise RefusedError(f"{failure}. {_USUAL_ADVICE}")


def _json_of(response: httpx2.Response) -> Any:
    if not response.content:
        return None
    try:
        return response.json()
    except ValueError:
        raise TransientError(f"{response.url} answered with no JSON, as a proxy's sign-in page does") from None


def _error_words(response: httpx2.Response) -> str:
    try:
        return str(response.json()["message"])[:300].rstrip(".")
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
