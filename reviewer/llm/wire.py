"""Puts a reply together from the chunks, or the one completion, that a server sends."""

import json
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from reviewer.domain import encodable
from reviewer.domain.limits import MAX_REPLY_CHARACTERS
from reviewer.llm.failures import ModelError
from reviewer.llm.replies import Call, Reply, split_reasoning


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, object] | None = None


class _ToolCall(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()
    extra_content: dict[str, object] | None = None


class _Part(BaseModel):
    """Mistral sends content as a list of these."""

    text: str = ""
    thinking: "str | list[_Part]" = ""


class _Delta(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None


class _Details(BaseModel):
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0)
    completion_tokens: int | None = Field(None, ge=0)
    prompt_cache_hit_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


class Assembly:
    """`add` raises pydantic's ValidationError for what is no chunk."""

    def __init__(self) -> None:
        self.content: list[str] = []
        self.reasoning: list[str] = []
        self._in_reasoning_content = False
        self._reasoning_details: list[dict[str, Any]] = []
        self._calls: list[Call] = []
        self._places: dict[int, int] = {}  # Where in `_calls` the call that has each index stands.
        self._finish_reason: str | None = None
        self._usage = _Usage()
        self._size = 0

    def add(self, data: object) -> None:
        chunk = _Chunk.model_validate(data)
        self._usage = chunk.usage or self._usage
        for choice in (chunk.choices or ())[:1]:
            self._finish_reason = choice.finish_reason or self._finish_reason
            delta = choice.delta or _Delta()
            self._add_text(delta.content or "", self.content)
            self._add_text(delta.reasoning_content or delta.reasoning or "", self.reasoning)
            if delta.reasoning_content:
                self._in_reasoning_content = True
            for detail in delta.reasoning_details or ():
                self._add_detail(detail)
            for call in delta.tool_calls or ():
                self._add_call(call)

    def _add_text(self, text: str | list[_Part], pieces: list[str]) -> None:
        if isinstance(text, list):
            for part in text:
                self._add_text(part.text, pieces)
                self._add_text(part.thinking, self.reasoning)
        elif text:
            pieces.append(self._counted(text))

    def _add_detail(self, piece: dict[str, Any]) -> None:
        """OpenRouter streams a block of reasoning in pieces, the last of which has its signature."""
        self._counted("".join(str(piece.get(name) or "") for name in ("data", "signature")))
        last = self._reasoning_details[-1] if self._reasoning_details else {}
        if piece.get("type") == last.get("type") == "reasoning.text" and piece.get("index") == last.get("index"):
            text = f"{last.get('text') or ''}{piece.get('text') or ''}"
            last.update({name: value for name, value in piece.items() if value}, text=text)
        else:
            self._reasoning_details.append(piece)

    def _add_call(self, piece: _ToolCall) -> None:
        place = None if piece.index is None else self._places.get(piece.index)
        # Gemini sends each call whole, with no index or always the same one.
        if place is None or (piece.id and piece.function.name and piece.id != self._calls[place].id):
            place = len(self._calls)
            self._calls.append(Call("", "", f"call_{place}"))
        if piece.index is not None:
            self._places[piece.index] = place
        call, arguments = self._calls[place], piece.function.arguments or ""
        text = self._counted(arguments if isinstance(arguments, str) else json.dumps(arguments))
        self._calls[place] = Call(
            encodable(piece.function.name or call.name),
            call.arguments + encodable(text),
            encodable(piece.id or call.id),
            piece.extra_content or call.extra_content,
        )

    def _counted(self, text: str) -> str:
        self._size += len(text)
        if self._size > MAX_REPLY_CHARACTERS:
            raise ModelError(f"The reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters.")
        return text

    def reply(self) -> Reply:
        inline_reasoning, answer = split_reasoning(encodable("".join(self.content)))
        reasoning, usage = encodable("".join(self.reasoning)), self._usage
        echo: dict[str, object] = {}
        if self._in_reasoning_content:
            echo["reasoning_content"] = reasoning
        if self._reasoning_details:
            echo["reasoning_details"] = self._reasoning_details
        cached = usage.prompt_cache_hit_tokens or (usage.prompt_tokens_details or _Details()).cached_tokens
        completion = usage.completion_tokens
        reasoning_tokens = (usage.completion_tokens_details or _Details()).reasoning_tokens
        # Gemini bills its thinking as output, but counts it only in the total.
        if usage.prompt_tokens and completion and (usage.total_tokens or 0) > usage.prompt_tokens + completion:
            reasoning_tokens = (usage.total_tokens or 0) - usage.prompt_tokens - completion
            completion += reasoning_tokens
        return Reply(
            content=answer,
            reasoning=reasoning + inline_reasoning,
            calls=tuple(self._calls),
            finish_reason="length" if self._finish_reason == "model_length" else self._finish_reason,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=completion,
            cached_tokens=max(0, min(cached or 0, usage.prompt_tokens or 0)),
            reasoning_tokens=reasoning_tokens,
            echo=echo,
        )
