"""The routes, and the server that answers them on loopback."""

import secrets
import socket
import weakref

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from reviewer.assets.templates import Templates
from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_QUESTION_CHARACTERS, MAX_WEB_REQUEST_BYTES
from reviewer.git.repository import open_repository
from reviewer.knowledge.answer import answer_document
from reviewer.report import html, json, render
from reviewer.report.escape import inert_html, inert_json
from reviewer.web.desk import BusyError, Desk, Question, Range, UnknownError
from reviewer.web.guard import Guard
from reviewer.web.runs import Document, Run, failure

_STATUS: dict[type[Exception], int] = {UnknownError: 404, BusyError: 409}
_MEDIA_TYPES = {"html": "text/html"} | dict.fromkeys(("json", "sarif", "codequality"), "application/json")
_HEADERS = [("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff"), ("X-Frame-Options", "DENY")]


class Server(uvicorn.Server):
    """Listens from the moment that it is made, so its address can be printed before `run`."""

    def __init__(self, desk: Desk, port: int) -> None:
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise ReviewerError(f"Port {port}: {error.strerror}. Choose another with --port.") from error
        token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/?token={token}"
        self._runs: weakref.WeakSet[Run] = weakref.WeakSet()
        app = Guard(_routes(desk, self._runs), token)
        # At this level there is no access log, which would hold the token.
        super().__init__(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", headers=_HEADERS))

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for run in self._runs:
            run.stop.set()
        await super().shutdown([self._listener])


def _routes(desk: Desk, runs: weakref.WeakSet[Run]) -> FastAPI:
    app = FastAPI(openapi_url=None, max_body_size=MAX_WEB_REQUEST_BYTES)
    app.add_exception_handler(ReviewerError, _refusal)
    app.add_exception_handler(RequestValidationError, _refusal)

    @app.get("/")
    def home() -> Response:
        return HTMLResponse(_home(desk))

    @app.post("/api/review")
    async def review(request: Request, chosen: Range | None = None) -> Response:
        runs.add(run := Run(request))

        def work() -> Document:
            key, done = desk.review(chosen or Range(), run.observe, run.stop)
            if run.streaming:
                run.send("report", {"html": html.fragment(done)})
            return {"id": key} | json.document(done.review)

        return await run.respond(work)

    @app.get("/api/review/{key}")
    def report(key: str, format: str = "json") -> Response:
        text = render(desk.reviews[key].run, format)
        return Response(text, media_type=_MEDIA_TYPES.get(format.lower(), "text/plain"))

    @app.post("/api/ask")
    async def ask(request: Request, asked: Question) -> Response:
        runs.add(run := Run(request))

        def work() -> Document:
            key, answer = desk.ask(asked, run.observe, run.on_text, run.stop)
            return {"conversation": key} | answer_document(answer)

        return await run.respond(work)

    return app


def _home(desk: Desk) -> str:
    with open_repository(desk.folder) as repository:
        newest = ("--sort=-committerdate", "--count=200", "--format=%(refname:short)")
        refs = repository.run("for-each-ref", *newest, "refs/heads", "refs/remotes", "refs/tags").split()
    name = repository.root.name
    body = Templates().render("web/app.html.j2", name=name, refs=refs, longest_question=MAX_QUESTION_CHARACTERS)
    return inert_html(html.page(f"{name} · reviewer", body, app="web/app"))


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        mistake = error.errors()[0]
        status, body = 422, failure(ReviewerError(f"{mistake['loc'][-1]}: {mistake['msg']}"))
    else:
        status, body = _STATUS.get(type(error), 400), failure(error)
    return Response(inert_json(body), status, media_type="application/json")
