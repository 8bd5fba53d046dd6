"""Asks the model, within the budget, until it gives a whole reply or trying again is pointless."""

import asyncio
import json
import re
from asyncio import sleep as pause
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from reviewer.domain import Observer, Step, Usage, encodable, estimate_tokens, total_usage, unobserved
from reviewer.domain.steps import StepKind
from reviewer.llm.budget import Budget, Tokens
from reviewer.llm.failures import (
    CutOffError,
    HaltError,
    ModelError,
    RefusedError,
    TooLongError,
    TransientError,
    UnreachableError,
)
from reviewer.llm.providers import Endpoint
from reviewer.llm.replies import Reply
from reviewer.secrets.masking import mask

if TYPE_CHECKING:
    from reviewer.llm.transport import Transport
    from reviewer.llm.wire import Assembly

Message = Mapping[str, Any]
OnText = Callable[[str], None]  # Gets the reply so far, unmasked. A new try starts from nothing.

_WAITS = (1, 2, 4)
_LONGEST_WAIT = 60
_WHOLE = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "length")
# Parameters that a server may refuse, and what then takes their place.
_SUCCESSORS = {
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": "max_tokens",
    "temperature": None,
    "response_format": None,
    "stream_options": None,
    "tool_choice": None,
}


class Model:
    """Use it in `async with`. The SDK is imported with the first request."""

    def __init__(
        self, endpoint: Endpoint, budget: Budget, concurrency: int = 1, observe: Observer = unobserved
    ) -> None:
        self.endpoint = endpoint
        self.tools = endpoint.tools  # Falls back to text if the server refuses native tools.
        self.usage = Usage(cost_usd=0 if endpoint.prices else None)
        self._budget = budget
        self._observe = observe
        self._slots = asyncio.Semaphore(concurrency)
        self._refused: set[str] = set()
        self._reply_room = endpoint.reply_room
        self._reached = False
        self._transport: Transport | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._transport:
            await self._transport.close()

    @property
    def notices(self) -> Sequence[str]:
        """Sentences for the report on what made the model's work weaker than was asked for."""
        if self.tools != self.endpoint.tools:
            return ["The server refused native tool calls, so the model asked for tools in plain text."]
        return []

    def tell(self, kind: StepKind, task: str, text: str = "", **data: object) -> None:
        if self._observe is not unobserved:
            self._observe(Step(kind, task, mask(text), _masked(data)))

    async def complete(
        self,
        messages: Sequence[Message],
        task: str,
        *,
        json_mode: bool = False,
        extra: Mapping[str, object] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """A reply with content or tool calls, or a ModelError. `extra` holds further parameters."""
        body = {"model": self.endpoint.model, "messages": messages, **(extra or {})}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.endpoint.temperature is not None:
            body["temperature"] = self.endpoint.temperature
        if self.endpoint.reasoning_effort:
            body["reasoning_effort"] = self.endpoint.reasoning_effort
        if json_mode and self.endpoint.provider.json_mode:
            body["response_format"] = {"type": "json_object"}
        try:
            return await self._with_retries(body, task, on_text)
        except (HaltError, UnreachableError) as error:
            # A server that has never answered will not answer the other requests either.
            if isinstance(error, HaltError) or not self._reached:
                self._budget.halt(str(error))
            raise

    async def _with_retries(self, body: dict[str, Any], task: str, on_text: OnText | None) -> Reply:
        waits, room = list(_WAITS), self._reply_room
        while True:
            try:
                reply = await self._send(body, room, task, on_text)
                if reply.content.strip() or reply.calls:
                    return reply
                body = {name: value for name, value in body.items() if name != "response_format"}  # A known cause.
                raise TransientError("The model's reply was empty.")
            except CutOffError as error:
                if error.partial or room > self._reply_room or not waits:
                    raise
                room *= 2
                waits.pop()
                self.tell("retry", task, str(error))
            except TooLongError as error:
                # Some servers count the room for the reply against their window.
                if not 0 < error.window // 4 < room or not waits:
                    raise
                room = self._reply_room = min(error.window // 4, self._reply_room)
                waits.pop()
                self.tell("retry", task, str(error))
            except TransientError as error:
                if not waits:
                    raise
                self.tell("retry", task, str(error))
                await pause(min(max(waits.pop(0), error.retry_after), _LONGEST_WAIT))

    async def _send(self, body: Mapping[str, Any], room: int, task: str, on_text: OnText | None) -> Reply:
        """Sends again without each parameter that the server refuses."""
        prompt = json.dumps([body["messages"], body.get("tools")], ensure_ascii=False)
        while True:
            async with self._slots:
                reserved = await self._reserve(Tokens(estimate_tokens(prompt), room))
                sent = self._accepted({**body, self.endpoint.provider.length_parameter: reserved.completion})
                try:
                    reply = await self._exchange(sent, reserved, task, on_text)
                except RefusedError as error:
                    named = [name for name in _SUCCESSORS if name in sent and name in str(error)]
                    if not named:
                        raise
                    self._refused.add(named[0])
                    self.tell("retry", task, str(error))
                    continue
            if reply.finish_reason == "length" and reserved.completion < room:
                raise HaltError(Budget.shortfall("--max-tokens or --max-cost"))
            return _whole(reply, body["messages"])

    async def _reserve(self, wanted: Tokens) -> Tokens:
        while not (reserved := self._budget.reserve(wanted, self.endpoint.prices)):
            await asyncio.sleep(0.02)  # The budget is shared between event loops, so it has no way to wake this one.
        return reserved

    def _accepted(self, body: Mapping[str, Any]) -> dict[str, Any]:
        renamed = ((_SUCCESSORS[name] if name in self._refused else name, value) for name, value in body.items())
        return {name: value for name, value in renamed if name and name not in self._refused}

    async def _exchange(self, body: Mapping[str, Any], reserved: Tokens, task: str, on_text: OnText | None) -> Reply:
        from reviewer.llm.transport import Transport

        used, thinking = Tokens(0, 0), False

        def on_chunk(assembly: "Assembly") -> None:
            nonlocal used, thinking
            # A stream that breaks off reports no usage, and is paid for all the same.
            used = Tokens(reserved.prompt, len(assembly.content) + len(assembly.reasoning))
            if assembly.reasoning and not thinking:
                thinking = True
                self.tell("thinking", task)
            if on_text and assembly.content:
                on_text(encodable("".join(assembly.content)))

        try:
            self._transport = self._transport or Transport(self.endpoint)
            self.tell("request", task, messages=body["messages"])
            self.usage = replace(self.usage, requests=self.usage.requests + 1)
            reply = await self._transport.send(body, on_chunk)
            completion = reply.completion_tokens or estimate_tokens(reply.reasoning + reply.content) - 1
            used = Tokens(reply.prompt_tokens or reserved.prompt, completion, reply.cached_tokens)
        finally:
            self._budget.settle(reserved, used, self.endpoint.prices)
            self._count(used)
        self._reached = True
        self.tell("reply", task, content=reply.content, reasoning=reply.reasoning, finish_reason=reply.finish_reason)
        return reply

    def _count(self, used: Tokens) -> None:
        prices = self.endpoint.prices
        spent = Usage(
            prompt_tokens=used.prompt,
            completion_tokens=used.completion,
            cached_prompt_tokens=used.cached,
            cost_usd=prices.cost(*used) if prices else None,
        )
        self.usage = total_usage([self.usage, spent])


def _whole(reply: Reply, messages: Sequence[Message]) -> Reply:
    """Servers answer 200 also where they cut the prompt or the reply."""
    if reply.finish_reason == "content_filter":
        raise ModelError("The provider's content filter stopped the reply.")
    if reply.finish_reason not in _WHOLE:
        raise TransientError(f"The reply broke off (finish reason: {mask(reply.finish_reason or 'none')[:50]}).")
    text = "\n".join(message["content"] or "" for message in messages)
    # No tokenizer makes fewer tokens than there are words.
    if reply.prompt_tokens and len(text) > 1000 and reply.prompt_tokens < min(len(text) / 6, _word_count(text)):
        raise TooLongError(
            f"The server cut the prompt: it read {reply.prompt_tokens:,} tokens of about {len(text) // 4:,}. "
            "Raise its context size, or set REVIEWER_WINDOW to it."
        )
    if reply.finish_reason == "length":
        raise CutOffError(
            "The model ran out of room for its reply. A larger REVIEWER_WINDOW gives more.", reply.content
        )
    return reply


def _word_count(text: str) -> int:
    return len(re.findall(r"\w+", text))


def _masked(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    return mask(value) if isinstance(value, str) else value
