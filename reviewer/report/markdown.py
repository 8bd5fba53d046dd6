"""The report as GitHub-flavoured Markdown."""

from types import SimpleNamespace

from reviewer.assets.templates import Templates
from reviewer.domain import Run
from reviewer.domain.languages import language_of
from reviewer.report import escape, summary
from reviewer.report.excerpt import quoted


def render(run: Run) -> str:
    # Teams' own versions of the template call `summary.rule_text(found, review)`.
    helpers = vars(summary) | {"rule_text": lambda found, _review: summary.rule_text(found, run)}
    return Templates(run.templates).render(
        "reports/markdown.j2",
        review=run.review,
        summary=SimpleNamespace(**helpers),
        quoted=quoted,
        language_of=language_of,
        text=escape.markdown_text,
        span=escape.code_span,
        block=escape.code_block,
    )
