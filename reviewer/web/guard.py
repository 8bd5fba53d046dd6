"""Keeps out other sites in the user's browser, other users of the machine, and bodies that are too large."""

import re
import secrets
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from reviewer.domain.limits import MAX_WEB_REQUEST_BYTES
from reviewer.web.views import old_address_page

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # Any port, so that an SSH tunnel works.


@dataclass(frozen=True)
class Guard:
    """The token is never a cookie, which browsers would also send to every other port of this host."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._refusal(HTTPConnection(scope)) or self.app
        await app(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not _LOOPBACK.fullmatch(host):
            return JSONResponse({"detail": "Reach this server as 127.0.0.1 or localhost."}, 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        if not secrets.compare_digest(_token_of(request).encode(), self.token.encode()):
            return _unauthorised(request)
        if int(request.headers.get("content-length", 0)) > MAX_WEB_REQUEST_BYTES:  # FastAPI would refuse in plain text.
            return JSONResponse({"detail": f"Content Too Large: the limit is {MAX_WEB_REQUEST_BYTES:,} bytes."}, 413)
        return None


def _token_of(request: HTTPConnection) -> str:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return bearer
    return request.query_params.get("token", "")


def _unauthorised(request: HTTPConnection) -> Response:
    headers = {"WWW-Authenticate": "Bearer"}
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(old_address_page(), 401, headers)
    cure = "Open the address that `reviewer serve` printed, or send its token as `Authorization: Bearer`."
    return JSONResponse({"detail": cure}, 401, headers)
