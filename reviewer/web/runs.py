"""Runs blocking work for one request, and stops it when the client leaves."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Mapping

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from reviewer.domain import Step
from reviewer.domain.errors import ReviewerError
from reviewer.report.escape import inert_json
from reviewer.report.steps import describe
from reviewer.secrets.masking import mask

Document = Mapping[str, object]


class Run:
    """The work's view of its request. `send`, `observe` and `on_text` may be called from any thread."""

    def __init__(self, request: Request) -> None:
        self.stop = threading.Event()
        self._request = request
        self.streaming = "text/event-stream" in request.headers.get("accept", "")
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | None] = asyncio.Queue()

    def send(self, name: str, data: Document) -> None:
        if self.streaming and not self.stop.is_set():
            self._loop.call_soon_threadsafe(self._events.put_nowait, _event(name, data))

    def observe(self, step: Step) -> None:
        data = {} if step.kind == "request" else {**step.data}  # A prompt can run to megabytes.
        self.send("step", {"kind": step.kind, "task": step.task, "text": describe(step), "data": data})

    def on_text(self, text: str) -> None:
        self.send("text", {"text": text})

    async def respond(self, work: Callable[[], Document]) -> Response:
        """Server-sent events for a client that accepts them, else the result alone as JSON."""
        self._leaving = asyncio.ensure_future(self._request.receive())  # After the body, only a disconnect can come.
        self._leaving.add_done_callback(lambda _: self.stop.set())
        outcome = self._loop.run_in_executor(None, work)
        if not self.streaming:
            return Response(inert_json(await outcome), media_type="application/json")
        outcome.add_done_callback(self._finish)
        return StreamingResponse(self._stream(), media_type="text/event-stream")

    def _finish(self, outcome: asyncio.Future[Document]) -> None:
        error = outcome.exception()
        self._events.put_nowait(_event("error", failure(error)) if error else _event("result", outcome.result()))
        self._events.put_nowait(None)

    async def _stream(self) -> AsyncIterator[str]:
        while event := await self._events.get():
            yield event


def failure(error: BaseException) -> Document:
    if isinstance(error, ReviewerError):
        return {"detail": mask(str(error))}
    logging.getLogger("uvicorn.error").error("reviewer crashed", exc_info=error)
    return {"detail": "reviewer crashed. The terminal that runs it shows where."}


def _event(name: str, data: Document) -> str:
    return f"event: {name}\ndata: {inert_json(data)}\n\n"
