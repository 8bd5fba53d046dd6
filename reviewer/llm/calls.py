"""Reads tool calls that a model wrote into its reply's text."""

import json
import re
from typing import Any

from reviewer.llm.replies import Call, json_in, objects_with

_ATTEMPT = re.compile(r"""["']tool_calls["']\s*:|<tool_call>|tool▁call|[|｜]DSML[|｜]""")
# DeepSeek's own markup, which a host that does not parse it passes on as text: that of V4, then that of V3 and R1.
_TAG = r"[|｜]{1,2}DSML[|｜]{1,2} ?"
_INVOKE = re.compile(rf'<{_TAG}invoke name="([\w.-]+)">')
_END_OF_INVOKE = re.compile(rf"</{_TAG}invoke>")
_PARAMETER = re.compile(rf'<{_TAG}parameter name="(\w+)"(?: string="(true|false)")?>')
_END_OF_PARAMETER = re.compile(rf"</{_TAG}parameter>")
_OLDER_CALL = re.compile(r"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?([\w.-]+)")
_END_OF_OLDER_CALL = re.compile("<｜tool▁call▁end｜>")


def calls_in(content: str) -> tuple[Call, ...]:
    """Returns the calls of the text protocol, or else those in leaked markup."""
    calls = []
    for found in objects_with("tool_calls", content):
        if isinstance(found["tool_calls"], list):
            calls += [_call(item) for item in found["tool_calls"] if isinstance(item, dict)]
    # Markup within JSON is quoted code, not a call.
    if calls or not is_garbled_call(content):
        return tuple(calls)
    for opening, inside in _elements(content, _INVOKE, _END_OF_INVOKE):
        calls.append(Call(opening[1], json.dumps(_parameters(inside) or _first_object(inside))))
    for opening, inside in _elements(content, _OLDER_CALL, _END_OF_OLDER_CALL):
        calls.append(Call(opening[1], json.dumps(_first_object(inside))))
    return tuple(calls)


def is_garbled_call(content: str) -> bool:
    return bool(_ATTEMPT.search(json_in(content)[1]))


def _call(item: dict[str, Any]) -> Call:
    function = item["function"] if isinstance(item.get("function"), dict) else item
    arguments = function.get("arguments") or {}
    return Call(str(function.get("name")), arguments if isinstance(arguments, str) else json.dumps(arguments))


def _elements(text: str, start: re.Pattern[str], end: re.Pattern[str]) -> list[tuple[re.Match[str], str]]:
    """Returns each opening tag with the text up to its closing tag."""
    elements, position = [], 0
    while (opening := start.search(text, position)) and (closing := end.search(text, opening.end())):
        elements.append((opening, text[opening.end() : closing.start()]))
        position = closing.end()
    return elements


def _parameters(inside: str) -> dict[str, object]:
    parameters: dict[str, object] = {}
    for opening, value in _elements(inside, _PARAMETER, _END_OF_PARAMETER):
        name, is_string = opening.groups()
        try:
            parameters[name] = json.loads(value) if is_string == "false" else value
        except (ValueError, RecursionError):
            parameters[name] = value
    return parameters


def _first_object(text: str) -> object:
    return next(iter(json_in(text)[0]), {})
