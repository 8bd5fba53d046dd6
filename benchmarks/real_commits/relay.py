"""An OpenAI-compatible endpoint on loopback whose answers come from files.

Request N appears as FOLDER/N.request.md and waits up to an hour for FOLDER/N.reply.txt, which is sent back as the
assistant's message. There are no native tool calls, so the product must use its text protocol.
"""

import itertools
import json
import select
import time
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from suite import write_whole

PATIENCE_SECONDS = 3600
BYTES_A_TOKEN = 4  # One measure for all arms, whatever a product's own estimate is.
Shortcut = Callable[[str], str | None]  # From a transcript to its reply, or to None if it is for the desk.


def number_of(request: Path) -> int:
    return int(request.name.split(".")[0])


def reply_file(request: Path) -> Path:
    return request.with_name(f"{number_of(request)}.reply.txt")


def waiting_requests(folder: Path) -> list[Path]:
    """Return the requests that have no reply, oldest first."""
    requests = sorted(folder.glob("*.request.md"), key=number_of)
    return [request for request in requests if not reply_file(request).exists()]


def withdraw(request: Path) -> None:
    request.rename(request.with_suffix(".withdrawn"))


class Relay(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.folder = folder
        self.shortcuts: dict[str, Shortcut] = {}
        folder.mkdir(parents=True, exist_ok=True)
        for request in waiting_requests(folder):
            withdraw(request)
        self.numbers = itertools.count(max(map(number_of, folder.glob("*.request.*")), default=0) + 1)

    def url_with(self, shortcut: Shortcut) -> str:
        """Return a base URL whose requests are offered to `shortcut` before they go to the folder."""
        name = uuid.uuid4().hex
        self.shortcuts[name] = shortcut
        return f"http://127.0.0.1:{self.server_port}/{name}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turns = [f"======== {message['role']} ========\n{message.get('content')}" for message in body["messages"]]
        transcript = "\n\n".join(turns)
        shortcut = self.server.shortcuts.get(self.path.split("/")[1])
        if shortcut and (reply := shortcut(transcript)):
            self._send(transcript, reply, bool(body.get("stream")))
            return
        request = self.server.folder / f"{next(self.server.numbers)}.request.md"
        write_whole(request, transcript)
        if self._wait_for(reply_file(request)):
            self._send(transcript, reply_file(request).read_text(encoding="utf-8"), bool(body.get("stream")))
        else:
            withdraw(request)

    def _wait_for(self, reply: Path) -> bool:
        """Wait for the reply. Return False if the client hangs up or the hour passes."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not reply.exists():
            hung_up, _, _ = select.select([self.connection], [], [], 0.2)
            if hung_up or time.monotonic() > deadline:
                return False
        return True

    def _send(self, transcript: str, content: str, streamed: bool) -> None:
        message = {"role": "assistant", "content": content}
        choice = {"index": 0, "finish_reason": "stop", "delta" if streamed else "message": message}
        usage = {
            "prompt_tokens": len(transcript.encode()) // BYTES_A_TOKEN,
            "completion_tokens": len(content.encode()) // BYTES_A_TOKEN,
        }
        body = json.dumps({"id": "relay", "created": 0, "model": "stand-in", "choices": [choice], "usage": usage})
        if streamed:
            body = f"data: {body}\n\ndata: [DONE]\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments: object) -> None:
        """Keep the progress output free of one line a request."""
