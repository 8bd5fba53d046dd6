"""What a replay found, for people and for programs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from reviewer.domain import Verdict, total_usage
from reviewer.evaluation.figures import json_report, spent, table, tally
from reviewer.evaluation.replay import Replayed, count_by_rule
from reviewer.report import json
from reviewer.report.escape import inert, inert_line
from reviewer.report.summary import count, place, remarks, worst_first


def as_json(results: Sequence[Replayed], seconds: float) -> str:
    verdicts = Counter(result.verdict for result in results)
    return json_report(
        replayed=len(results),
        blocked=verdicts["blocked"],
        incomplete=verdicts["incomplete"],
        blocked_share=_blocked_share(verdicts),
        by_rule={
            rule: {"findings": counts.findings, "commits": counts.commits, "blocked": counts.blocked}
            for rule, counts in count_by_rule(results).items()
        },
        usage=json.usage_document(total_usage(result.review.usage for result in results)),
        seconds=round(seconds, 2),
        commits=[
            json.document(result.review)
            | {"base": result.commit.parent, "head": result.commit.id, "subject": result.commit.subject}
            | {"verdict": result.verdict, "failure": result.failure}
            for result in results
        ],
    )


def as_text(results: Sequence[Replayed], seconds: float) -> str:
    lines = [line for result in results if result.review.findings for line in _findings(result)]
    if by_rule := count_by_rule(results):
        lines += [
            *table([("Rule", "Findings", "Commits", "Blocked"), *((rule, *n) for rule, n in by_rule.items())]),
            "",
        ]
    for heading, texts in (
        ("Notices:", (notice for result in results for notice in result.review.notices)),
        ("Not fully reviewed:", (result.failure for result in results)),
    ):
        if listed := tally(texts, "commit"):
            lines += [heading, *listed, ""]
    verdicts = Counter(result.verdict for result in results)
    share, among = _blocked_share(verdicts), " of those with a verdict" if verdicts["incomplete"] else ""
    blocked = f"{verdicts['blocked']} would have been blocked" + ("" if share is None else f" ({share:.1%}{among})")
    model = next((result.review.model for result in results if result.review.model), None)
    usage = total_usage(result.review.usage for result in results)
    lines += [
        f"{count(len(results), 'commit')}: {blocked}, {verdicts['pass']} passed, {verdicts['incomplete']} incomplete.",
        inert_line(f"{model}: {spent(usage)}, {seconds:.1f} s.") if model else f"No model ran. {seconds:.1f} s.",
    ]
    return "\n".join(lines)


def _blocked_share(verdicts: Counter[Verdict]) -> float | None:
    decided = verdicts["blocked"] + verdicts["pass"]
    return verdicts["blocked"] / decided if decided else None


def _findings(result: Replayed) -> Iterator[str]:
    yield inert_line(f"{result.commit.id[:10]} {result.verdict}: {result.commit.subject}")
    for found in worst_first(result.review):
        about = ", ".join([found.severity, *remarks(found, result.review)])
        yield inert_line(f"  {place(found)} {found.rule_id} ({about})")
        yield inert(indent(found.message, "    "))
        yield inert(indent(found.quote, "    | "))
    yield ""
