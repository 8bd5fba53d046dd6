"""Turns typed functions into tools that a model can call."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ValidationError

from reviewer.assets.templates import Templates
from reviewer.domain import digest, encodable
from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_TOOL_RESULT_CHARACTERS
from reviewer.llm.providers import ToolMode
from reviewer.secrets.masking import mask

# Takes one pydantic model. Its name and docstring are what the model is told. ReviewerError is a refusal.
Tool = Callable[[Any], str]

MOST_CALLS = 10  # In one turn.
_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")


class Toolbox:
    def __init__(self, tools: Sequence[Tool] = (), result_characters: int = MAX_TOOL_RESULT_CHARACTERS) -> None:
        self._tools = {tool.__name__: (tool, _argument_model(tool)) for tool in tools}
        self._result_characters = result_characters
        self._results: dict[tuple[str, str], str] = {}

    @property
    def names(self) -> list[str]:
        return list(self._tools)

    @cached_property
    def schemas(self) -> list[dict[str, Any]]:
        """As native tool calls want them."""
        return [
            {"name": name, "description": inspect.getdoc(tool) or name, "parameters": model.model_json_schema()}
            for name, (tool, model) in self._tools.items()
        ]

    @cached_property
    def manual(self) -> list[str]:
        """A line for each tool, for the text protocol."""
        return [f"{self._usage(name)}: {inspect.getdoc(tool) or ''}" for name, (tool, _) in self._tools.items()]

    def instructions(self, templates: Templates, mode: ToolMode, rounds: int) -> str:
        if mode == "none" or not rounds or not self._tools:
            return ""
        return templates.render(
            "prompts/tools.j2",
            native=mode == "native",
            manual=self.manual,
            rounds=rounds,
            calls=MOST_CALLS,
            characters=self._result_characters,
        ).strip()

    def call(self, name: str, arguments: str) -> str:
        """What the model is told: the masked result, or what would have been valid."""
        if (name, arguments) not in self._results:
            self._results[name, arguments] = self._result_or_failure(name, arguments)
        return self._results[name, arguments]

    def result_hash(self, name: str, arguments: str) -> str:
        """Leaves out commit ids, which a rebase changes."""
        result = self.call(name, arguments)
        return digest(_COMMIT_ID.sub("", result) if name == "history" else result)

    def _result_or_failure(self, name: str, arguments: str) -> str:
        try:
            return self._result(name, arguments)
        except ReviewerError as error:
            return self._shown(f"Refused: {error}")
        except Exception as error:  # noqa: BLE001 - a program's own tool may raise anything
            return self._shown(f"The tool failed: {type(error).__name__}: {error}")

    def _result(self, name: str, arguments: str) -> str:
        return self._shown(self._run(name, arguments))

    def _run(self, name: str, arguments: str) -> str:
        if name not in self._tools:
            return f"There is no tool {name[:50]!r}. The tools are: {', '.join(self._tools)}."
        tool, model = self._tools[name]
        try:
            parsed = model.model_validate_json(arguments.strip() or "{}")
        except ValidationError as error:
            mistakes = (" ".join([*map(str, item["loc"]), item["msg"].lower()]) for item in error.errors()[:3])
            return f"Bad arguments: {'; '.join(mistakes)}. Give a JSON object for {self._usage(name)}."
        return str(tool(parsed)) or "Nothing was found."

    def _shown(self, result: str) -> str:
        result = mask(encodable(result))
        if len(result) <= self._result_characters:
            return result
        kept = result[: self._result_characters].rsplit("\n", 1)[0]
        return f"{kept}\n[Cut at {self._result_characters:,} characters. For the rest, ask for a smaller part.]"

    def _usage(self, name: str) -> str:
        fields = self._tools[name][1].model_fields
        words = [
            (key if field.is_required() else f"{key}={json.dumps(field.get_default(), default=str)}")
            + (f" ({field.description})" if field.description else "")
            for key, field in fields.items()
        ]
        return f"{name}({', '.join(words)})"


def _argument_model(tool: Tool) -> type[BaseModel]:
    parameters = list(inspect.signature(tool).parameters)
    model = get_type_hints(tool).get(parameters[0]) if len(parameters) == 1 else None
    if isinstance(model, type) and issubclass(model, BaseModel):
        return model
    raise ReviewerError(f"The tool {tool.__name__} must take one argument, annotated with a pydantic model.")
