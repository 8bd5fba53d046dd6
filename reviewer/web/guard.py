"""Keeps out other sites in the user's browser, and other users of the machine."""

import re
import secrets
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # Any port, so that an SSH tunnel works.


@dataclass(frozen=True)
class Guard:
    """The token is never a cookie, which browsers would also send to every other port of this host."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(HTTPConnection(scope)) or self.app)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        host = request.headers.get("host", "").lower()
        if not _LOOPBACK.fullmatch(host):
            return JSONResponse({"detail": "Reach this server as 127.0.0.1 or localhost."}, 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            cure = "Open the address that `reviewer serve` printed, or send its token as `Authorization: Bearer`."
            return JSONResponse({"detail": cure}, 401, {"WWW-Authenticate": "Bearer"})
        return None
