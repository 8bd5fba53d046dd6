"""One conversation with the model, which begins with a brief. The cache answers where it can."""

import json

from reviewer.domain import digest, estimate_tokens
from reviewer.engine.brief import Brief
from reviewer.engine.cache import VERSION, Exchange, cached_exchange, keep_exchanges
from reviewer.llm.model import Model
from reviewer.llm.tool_loop import ToolLoop

_HAS_READ = "I have read the change."


class ReviewConversation:
    def __init__(self, brief: Brief, model: Model, task: str) -> None:
        self.brief = brief
        self.calls: dict[tuple[str, str], None] = {}
        self.notices: dict[str, None] = {}
        self.cache_hits = 0
        self._model, self._cache = model, brief.briefer.cache
        self._toolbox = brief.toolbox
        templates, rounds = brief.material.templates, brief.material.settings.max_rounds
        self._loop = ToolLoop(model, templates, self._toolbox, brief.text, task=task, rounds=rounds)
        self._so_far = digest(VERSION, brief.request_digest)
        self._has_begun = False
        self._tokens_said = 0  # Since the brief. The loop itself shortens the tools' results.
        self._unkept: dict[str, Exchange] = {}

    @property
    def has_tools(self) -> bool:
        return self._loop.has_tools

    def is_too_long_for(self, message: str) -> bool:
        """Some servers cut a prompt that is too long without a word, so it is not left to them to refuse it."""
        briefer = self.brief.briefer
        tokens = estimate_tokens(self.brief.text(briefer.tool_instructions) + message) + self._tokens_said
        return tokens > briefer.prompt_room

    async def answer(self, message: str = "") -> Exchange:
        """Returns the answer to the brief or, with a message, to that."""
        if message and not self._has_begun:
            # Many servers want the roles to alternate.
            self._loop.assume(_HAS_READ)
        self._has_begun = True
        key = digest(self._so_far, message)
        if exchange := cached_exchange(self._cache, key, self._toolbox):
            self._loop.assume(exchange.reply, message)
            self.cache_hits += 1
        else:
            exchange = self._unkept[key] = await self._ask(message)
        self._so_far = digest(key, exchange.reply, exchange.reads)
        self._tokens_said += estimate_tokens(message + exchange.reply)
        self.calls |= {(name, arguments): None for name, arguments, _ in exchange.reads}
        self.notices |= dict.fromkeys(exchange.notices)
        return exchange

    def keep(self) -> None:
        """Stores the answers so far. Only a pass that has succeeded calls this, so no failure is repeated."""
        keep_exchanges(self._cache, self._unkept)
        self._unkept = {}

    def read(self, path: str, start: int, end: int) -> str:
        """Returns lines of a file for a message. They count as something that a tool has read."""
        call = "read_file", json.dumps({"path": path, "start_line": start, "end_line": end})
        self.calls[call] = None
        return self._toolbox.call(*call)

    async def _ask(self, message: str) -> Exchange:
        earlier_drafts = len(self._loop.drafts)
        reply = await self._loop.answer(message)
        return Exchange(
            reply=reply,
            drafts=tuple(self._loop.drafts[earlier_drafts:]),
            reads=tuple((name, arguments, result) for (name, arguments), result in self._loop.reads.items()),
            notices=tuple(self._model.notices),
        )
