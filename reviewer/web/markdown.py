"""Renders a model's answer as HTML in which nothing can run, load or link."""

import re
from collections.abc import Collection, Mapping, Sequence

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token

from reviewer.knowledge.answer import Answer
from reviewer.knowledge.citations import CODE_OR_BRACKETS
from reviewer.report.escape import visible


def answer_html(answer: Answer) -> str:
    """Returns the answer's text as HTML. Each citation outside code becomes a button."""
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    # The change under review can steer the model, and an address could carry code out.
    markdown.disable(["image", "link", "autolink", "reference"])
    markdown.add_render_rule("text", _render_text)
    for cell in ("th", "td"):  # Without the inline style for alignment, which the page's policy refuses.
        markdown.add_render_rule(f"{cell}_open", _render_bare_tag)
    numbers = {str(citation.number) for citation in answer.citations}
    return str(markdown.render(visible(answer.text), {"citations": numbers}))


def _render_text(
    renderer: object, tokens: Sequence[Token], index: int, options: object, env: Mapping[str, Collection[str]]
) -> str:
    def as_button(match: re.Match[str]) -> str:
        if match["inside"] not in env["citations"]:
            return match[0]
        return f'<button class="link" data-citation="{match["inside"]}">{match[0]}</button>'

    # An entity such as &#x202e; has only now become its character.
    return CODE_OR_BRACKETS.sub(as_button, escapeHtml(visible(tokens[index].content)))


def _render_bare_tag(renderer: object, tokens: Sequence[Token], index: int, options: object, env: object) -> str:
    return f"<{tokens[index].tag}>"
