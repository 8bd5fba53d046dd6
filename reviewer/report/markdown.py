"""The report as GitHub-flavoured Markdown."""

from reviewer.assets.templates import Templates
from reviewer.domain import Review
from reviewer.domain.languages import language_of
from reviewer.report import escape, summary
from reviewer.report.excerpt import quoted


def render(review: Review) -> str:
    return Templates(dict(review._templates)).render(
        "reports/markdown.j2",
        review=review,
        summary=summary,
        quoted=quoted,
        language_of=language_of,
        text=escape.markdown_text,
        span=escape.code_span,
        block=escape.code_block,
    )
