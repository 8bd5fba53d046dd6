"""What every report for people says, as plain text that each format escapes in its own way."""

from collections import Counter
from typing import NamedTuple

from reviewer.domain import Finding, Rejection, Review, Run, at_least, blocks, rank

_PLACES_SHOWN = 20


class Entry(NamedTuple):
    """A remark, and the files or lines that it is about."""

    text: str
    places: tuple[str, ...] = ()

    @property
    def shown(self) -> tuple[str, ...]:
        return self.places[:_PLACES_SHOWN]

    @property
    def more(self) -> int:
        return len(self.places) - len(self.shown)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(review: Review) -> str:
    """What stands after the verdict: the findings, and how much of the change they cover."""
    if not (review.files or review.findings):
        return "Nothing changed."
    found = count(len(review.findings), "finding") if review.findings else "No findings"
    if review.findings:
        found += f", {len(review.blockers) or 'none'} blocking"
    status = Counter(file.status for file in review.files)
    tally = [f"{count(status['reviewed'], 'file')} reviewed"]
    tally += [f"{status['skipped']:,} skipped"] if status["skipped"] else []
    tally += [f"{status['failed']:,} not reviewed"] if status["failed"] else []
    return f"{found}. {', '.join(tally)}."


def spending(review: Review) -> str:
    """Who reviewed, and at what price."""
    usage = review.usage
    if review.model is None:
        return "Only patterns ran; no model read the change." if review.files else ""
    tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    parts = [count(usage.requests, "request"), tokens, count(usage.cache_hits, "cache hit"), cost]
    return f"{review.model}: {', '.join(parts)}."


def worst_first(review: Review) -> list[Finding]:
    return sorted(review.findings, key=lambda found: (-rank(found.severity), found.path, found.line))


def place(found: Finding) -> str:
    return f"{found.path}:{found.line}" + (f"-{found.end_line}" if found.end_line > found.line else "")


def remarks(found: Finding, review: Review) -> list[str]:
    """Returns what the severity alone does not tell."""
    said = []
    if blocks(found, review.fail_on):
        said.append("blocks")
    if not found.blocking:
        said.append("this rule never blocks")
    before = found.lowered_from
    if before and (before == "high" or at_least(before, review.fail_on) or found.second_opinion):
        said.append(f"lowered from {before} by the model")
    if found.side == "old":
        said.append("removed code")
    return said


def notes(found: Finding, run: Run) -> dict[str, str]:
    """Returns the texts that follow a finding's code, by their labels."""
    related = [f"{other.path}:{other.line}" if other.line else other.path for other in found.related]
    rule = run.rules.get(found.rule_id)
    behind = run.merged_findings.get(found.fingerprint, ())
    texts = {
        "Also reported here": " ".join(f"{other.rule_id}: {other.message}" for other in behind),
        "Also affects": ", ".join(related),
        "Second opinion": found.second_opinion or "",
        "Why it matters" if rule and rule.why else "Rule": rule_text(found, run),
    }
    return {label: text for label, text in texts.items() if text}


def rule_text(found: Finding, run: Run) -> str:
    """Returns the rule's `why`, or else its description. It is empty if the message already says it."""
    rule = run.rules.get(found.rule_id)
    text = (rule.why or rule.description).strip() if rule else ""
    return "" if text in found.message else text


def by_reason(review: Review, status: str) -> list[Entry]:
    """The files of one status, with each reason given once."""
    paths: dict[str, list[str]] = {}
    for file in review.files:
        if file.status == status:
            paths.setdefault(file.reason or status, []).append(file.path)
    return [Entry(reason, tuple(group)) for reason, group in paths.items()]


def rejection_entry(rejected: Rejection) -> Entry:
    rule = f"{rejected.rule_id} ({rejected.severity})" if rejected.severity else rejected.rule_id
    where = f"{rejected.path}:{rejected.line}" if rejected.line else rejected.path
    return Entry(f"{rule}: {rejected.message} — {rejected.reason}", (where,))


def sections(review: Review) -> dict[str, list[Entry]]:
    """All that a reader should know besides the findings, by heading. The most pressing comes last."""
    entries = {
        "Skipped": by_reason(review, "skipped"),
        "Set aside": [rejection_entry(rejected) for rejected in review.rejected if rejected.notable],
        "Notices": [Entry(notice) for notice in review.notices],
        "Not reviewed": by_reason(review, "failed"),
    }
    return {heading: listed for heading, listed in entries.items() if listed}
