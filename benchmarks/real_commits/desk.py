"""Hands the relay's requests to stand-in models, one at a time.

Usage: desk.py DESK NAME               take a request
       desk.py DESK NAME - < REPLY     answer the one in hand, and take the next

A conversation stays with its answerer, who is shown only what is new. Nobody gets a second look at their own finding.
After DESK_QUOTA conversations (15 by default) an answerer is told to stop.
"""

import argparse
import fcntl
import hashlib
import json
import os
import re
import sys
import time
from pathlib import Path

from relay import reply_file, waiting_requests
from suite import Json, work_folder, write_whole

QUOTA = int(os.environ.get("DESK_QUOTA", "15"))
IDLE_SECONDS = 240
FOLLOW_UP_SECONDS = 3  # Tool results mostly come within this, and then one conversation is finished before the next.
ABSENT_SECONDS = 600  # The conversations of an answerer who is away for this long go to others.
PRINTED_CHARACTERS, PAGE_CHARACTERS = 27_000, 80_000
ASSISTANT, USER = "\n\n======== assistant ========\n", "\n\n======== user ========\n"


def conversation_of(transcript: str) -> str:
    return hashlib.sha256(transcript.split(ASSISTANT)[0].encode()).hexdigest()[:8]


def letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def finding_openings(reply: str) -> list[str]:
    """Return how each finding's message begins, which is enough to know it in a later request."""
    openings = []
    for message in re.findall(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"', reply):
        opening = letters(re.sub(r"\\u....|\\.", "", message))[:60]
        if len(opening) >= 30:
            openings.append(opening)
    return openings


class Desk:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self.file = folder / "answerers" / f"{name}.json"
        self.state: Json = {"hand": None, "conversations": [], "open": [], "findings": []}
        if self.file.exists():
            self.state = json.loads(self.file.read_text(encoding="utf-8"))

    def save(self, present: bool = True) -> None:
        write_whole(self.file, json.dumps({**self.state, "seen": time.time() if present else 0}))

    def answer(self, reply: str) -> None:
        if not self.state["hand"] or not reply.strip():
            sys.exit("Nothing was sent: the reply is empty, or you have no request in hand.")
        request, conversation = self.state["hand"]
        write_whole(reply_file(self.folder / request), reply)
        self.state["hand"] = None
        self.state["findings"] += finding_openings(reply)
        if '"tool_calls"' in reply:
            self.state["open"].append(conversation)
        self.save()

    def wait_for_request(self) -> str | None:
        """Return the next request as the answerer should see it, or None when there is nothing more to do."""
        started = time.monotonic()
        spent = len(self.state["conversations"]) >= QUOTA
        while time.monotonic() - started < IDLE_SECONDS and not (self.folder / "closed").exists():
            expecting = self.state["open"] and time.monotonic() - started < FOLLOW_UP_SECONDS
            with (self.folder / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                shown = self._take(allow_new=not spent and not expecting)
            if shown:
                return shown
            if spent and not self.state["open"]:
                break
            time.sleep(0.3)
        self.save(present=False)
        return None

    def _take(self, allow_new: bool) -> str | None:
        held = self._held_by_others()
        free = []
        for request in waiting_requests(self.folder):
            try:
                transcript = request.read_text(encoding="utf-8")
            except FileNotFoundError:  # The relay has just withdrawn it.
                continue
            if conversation_of(transcript) in held:
                continue
            if conversation_of(transcript) in self.state["conversations"]:
                return self._hand_over(request, transcript)
            free.append((request, transcript))
        if allow_new:
            for request, transcript in free:
                text = letters(transcript)
                if not any(opening in text for opening in self.state["findings"]):
                    return self._hand_over(request, transcript)
        return None

    def _held_by_others(self) -> set[str]:
        held = set()
        for file in self.file.parent.glob("*.json"):
            other = json.loads(file.read_text(encoding="utf-8"))
            if file != self.file and time.time() - other["seen"] < ABSENT_SECONDS:
                held.update(other["conversations"])
        # After a takeover two answerers know a conversation, and both may go on with it.
        return held - set(self.state["conversations"])

    def _hand_over(self, request: Path, transcript: str) -> str:
        conversation = conversation_of(transcript)
        known = conversation in self.state["conversations"]
        if not known:
            self.state["conversations"].append(conversation)
        if conversation in self.state["open"]:
            self.state["open"].remove(conversation)
        self.state["hand"] = [request.name, conversation]
        self.save()
        if known and ASSISTANT in transcript:
            news = transcript[transcript.index(USER, transcript.rindex(ASSISTANT)) :]
            return f"CONVERSATION {conversation} goes on; what is new:{news}"
        return f"NEW CONVERSATION {conversation}; it has nothing to do with the others.\n{transcript}"

    def show(self, text: str) -> None:
        """Print a request or, if a terminal would cut it, the names of files that hold it."""
        if len(text) <= PRINTED_CHARACTERS:
            print(text)
            return
        print("LONG REQUEST: view all of each file, then answer.")
        for start in range(0, len(text), PAGE_CHARACTERS):
            page = self.folder / f"view-{self.name}-{start // PAGE_CHARACTERS + 1}.txt"
            write_whole(page, text[start : start + PAGE_CHARACTERS])
            print(page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("desk", help="ARM-HALF, as run_arm.py prints it")
    parser.add_argument("name")
    parser.add_argument("reply", nargs="?", choices=["-"])
    options = parser.parse_args()
    folder = work_folder() / "desks" / options.desk
    if not folder.is_dir():
        sys.exit(f"There is no desk {options.desk}. run_arm.py opens one.")
    desk = Desk(folder, options.name)
    if options.reply:
        desk.answer(sys.stdin.read())
    desk.show(desk.wait_for_request() or "STOP: nothing more for you.")


if __name__ == "__main__":
    main()
