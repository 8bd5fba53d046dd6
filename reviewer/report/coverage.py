"""Says which review a report is: its repository, branches and time."""

import re

from reviewer.domain import Run
from reviewer.domain.change import Coverage

_UNCOMMITTED = {
    "included": "uncommitted work included",
    "left out": "uncommitted work left out",
    "staged": "staged work only",
}


def branches(coverage: Coverage) -> str:
    """Returns words such as `work against main`."""
    return f"{coverage.head} against {coverage.base}" if coverage.base else coverage.head


def subject(coverage: Coverage) -> str:
    """Returns words such as `work against main, uncommitted work left out`."""
    if coverage.uncommitted is None:
        return branches(coverage)
    return f"{branches(coverage)}, {_UNCOMMITTED[coverage.uncommitted]}"


def covered(run: Run) -> str:
    """Returns the sentences that say what was reviewed, and when."""
    review, sentences = run.review, []
    if what := _in_repository(run, subject(run.coverage)):
        sentences.append(f"{what}.")
    if review.base and review.head:
        sentences.append(f"Base {review.base[:8]}, head {review.head[:8]}.")
    if run.time:
        sentences.append(f"Reviewed {run.time:%Y-%m-%d %H:%M %z}.")
    return " ".join(sentences)


def title(run: Run) -> str:
    parts = [f"Review: {run.review.verdict}", _in_repository(run, subject(run.coverage))]
    if run.time:
        parts.append(f"{run.time:%Y-%m-%d %H:%M}")
    return " · ".join(filter(None, parts))


def file_name(run: Run) -> str:
    """Returns a name for the saved HTML report, such as `review-shop-work-against-main-2026-01-31-140509.html`."""
    words = re.findall(r"\w+", f"review {run.coverage.repository} {branches(run.coverage)}"[:80])
    if run.time:
        words.append(f"{run.time:%Y-%m-%d-%H%M%S}")
    return "-".join(words) + ".html"


def _in_repository(run: Run, text: str) -> str:
    return ": ".join(filter(None, [run.coverage.repository, text]))
