"""A model's reply, and tolerant reading of the JSON in it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from reviewer.domain import encodable

_OPENING = re.compile(r'\{\s*["}]|\[\s*[{\]]')
_MOST_FALSE_STARTS = 300  # Each can cost a pass over the text.
_Shape = TypeVar("_Shape", bound=BaseModel)


class Call(NamedTuple):
    """A request for a tool. Calls made in the text protocol have no id."""

    name: str
    arguments: str  # JSON, if the model got it right.
    id: str = ""


@dataclass(frozen=True, kw_only=True)
class Reply:
    content: str = ""
    reasoning: str = ""
    calls: tuple[Call, ...] = ()
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int = 0


def split_reasoning(content: str) -> tuple[str, str]:
    """(reasoning, answer). Chat templates may supply the opening tag, and an answer may quote either one."""
    if "think>" not in content:
        return "", content
    outside_json = json_in(content)[1]
    end = outside_json.rfind("</think>")
    if end >= 0:
        return content[:end].strip().removeprefix("<think>").strip(), content[end + len("</think>") :].strip()
    return (content, "") if content.lstrip().startswith("<think>") else ("", content)


def json_in(text: str) -> tuple[list[Any], str]:
    """The whole JSON objects, and lists of objects, in a text; and the text with blanks in their place."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_keeping_repeats)
    values, rest, copied, position, false_starts = [], [], 0, 0, 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, false_starts = opening.start() + 1, false_starts + 1
            continue
        values.append(value)
        rest += [text[copied : opening.start()], " " * (position - opening.start())]
        copied = position
    return values, "".join(rest) + text[copied:]


def read_as(shape: type[_Shape], text: str) -> list[_Shape]:
    """Returns the JSON objects in a reply that fit `shape`, in order."""
    fitting = []
    for value in json_in(text)[0]:
        with suppress(ValidationError):
            fitting.append(shape.model_validate(value))
    return fitting


def objects_with(key: str, text: str) -> list[dict[str, Any]]:
    return [value for value in json_in(text)[0] if isinstance(value, dict) and key in value]


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that comes twice must not erase the list that came first."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        earlier = result.get(key)
        if isinstance(earlier, list):
            earlier += value if isinstance(value, list) else []
        else:
            result[key] = encodable(value) if isinstance(value, str) else value
    return result
