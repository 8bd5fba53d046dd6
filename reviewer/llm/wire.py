"""Puts a reply together from the chunks, or the one completion, that a server sends."""

import json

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


class _Delta(BaseModel):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0)
    completion_tokens: int | None = Field(None, ge=0)
    prompt_cache_hit_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


class Assembly:
    """`add` raises pydantic's ValidationError for what is no chunk."""

    def __init__(self) -> None:
        self.content: list[str] = []
        self.reasoning: list[str] = []
        self._calls: dict[int, Call] = {}
        self._finish_reason: str | None = None
        self._usage = _Usage()
        self._size = 0

    def add(self, data: object) -> None:
        chunk = _Chunk.model_validate(data)
        self._usage = chunk.usage or self._usage
        for choice in (chunk.choices or ())[:1]:
            self._finish_reason = choice.finish_reason or self._finish_reason
            delta = choice.delta or _Delta()
            if delta.content:
                self.content.append(self._counted(delta.content))
            if thought := delta.reasoning_content or delta.reasoning:
                self.reasoning.append(self._counted(thought))
            for call in delta.tool_calls or ():
                self._add_call(call)

    def _add_call(self, piece: _ToolCall) -> None:
        index = len(self._calls) if piece.index is None else piece.index
        call = self._calls.get(index, Call("", "", f"call_{index}"))
        arguments = piece.function.arguments or ""
        text = self._counted(arguments if isinstance(arguments, str) else json.dumps(arguments))
        self._calls[index] = Call(piece.function.name or call.name, call.arguments + text, piece.id or call.id)

    def _counted(self, text: str) -> str:
        self._size += len(text)
        if self._size > MAX_REPLY_CHARACTERS:
            raise ModelError(f"The reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters.")
        return text

    def reply(self) -> Reply:
        inline_reasoning, answer = split_reasoning(encodable("".join(self.content)))
        usage = self._usage
        cached = usage.prompt_cache_hit_tokens or (usage.prompt_tokens_details or _PromptDetails()).cached_tokens
        return Reply(
            content=answer,
            reasoning=encodable("".join(self.reasoning)) + inline_reasoning,
            calls=tuple(Call(*map(encodable, call)) for call in self._calls.values()),
            finish_reason=self._finish_reason,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            cached_tokens=max(0, min(cached or 0, usage.prompt_tokens or 0)),
        )
