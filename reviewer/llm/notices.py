"""Sentences for the report on what made the model's work weaker than was asked for."""

from collections.abc import Set

from reviewer.llm.providers import SMALLEST_TOOL_WINDOW, Endpoint, ToolMode


def reasoning_notices(endpoint: Endpoint, effort: str | None, reasoned: Set[bool | None]) -> list[str]:
    """`effort` is what the server accepted, and `reasoned` holds each reply's `Reply.reasoned`."""
    notices, asked = [], endpoint.reasoning_effort
    if effort != asked:
        used = f"`{effort}`" if effort else "the model's own default"
        notices.append(f"The server refused the reasoning effort `{asked}`, so {used} was used.")
    should_reason = (endpoint.family.reasons or effort) and asked != "none"
    may_have_reasoned = True in reasoned or (endpoint.family.hides_reasoning and None in reasoned)
    if should_reason and reasoned and not may_have_reasoned:
        notices.append(
            f"{endpoint.model} did not reason, so it may have missed faults. "
            "Check --reasoning-effort, and that the server lets the model think."
        )
    return notices


def tool_notices(endpoint: Endpoint, tools: ToolMode) -> list[str]:
    """`tools` is what the server accepted."""
    if tools != endpoint.tools:
        return ["The server refused native tool calls, so the model asked for tools in plain text."]
    if tools == "none" and endpoint.window < SMALLEST_TOOL_WINDOW:
        return [
            f"The model had no tools, as its window of {endpoint.window:,} tokens is too small. "
            f"Raise the server's context size to {SMALLEST_TOOL_WINDOW:,} or more."
        ]
    return []
