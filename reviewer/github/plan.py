"""What to post: the status, the summary, new inline comments and edits to old ones. No I/O but for templates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from urllib.parse import quote

from reviewer.domain import FileChange, Finding, Review, Side, at_least, split_lines
from reviewer.github.event import Json, Pull, Status
from reviewer.github.memory import Gap, Outcome, Record, Thread, marker, summary_marker
from reviewer.limits import MAX_COMMENT_BYTES, MAX_INLINE_COMMENTS
from reviewer.pipeline import Job
from reviewer.report import escape
from reviewer.report.summary import count
from reviewer.templating import Templates

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# How many items a list shows, and how many findings are remembered, at each try to fit one comment.
_ROOM = ((100, 2000), (50, 2000), (25, 1000), (10, 600), (10, 300), (3, 100), (0, 0))
_LONGEST_MESSAGE = 5000
render = partial(Templates().render, escape=escape, count=count)


def status_of(record: Record, head: str, base: str) -> Status | None:
    """None where the record says nothing about that commit."""
    outcome = record.outcome
    if override := record.override(head, base):
        return Status("success", f"Overridden by {override.by}: {override.reason}")
    if outcome.head != head:
        return None
    if outcome.base != base:
        return Status("error", "The base branch changed after the review. Comment /reviewer review.")
    if outcome.kind != "reviewed":
        return {
            "draft": Status("pending", "A draft is reviewed when it is marked as ready."),
            "skipped": Status("success", f"Review skipped: {outcome.why}"),
            "error": Status("error", f"No review: {outcome.why}"),
        }[outcome.kind]
    if record.blockers:
        return Status("failure", f"Blocked by {count(record.blockers, 'finding')}.")
    if outcome.unreviewed:
        state = "error" if outcome.on_incomplete == "fail" else "success"
        cure = " A maintainer can comment /reviewer review." if outcome.wants_maintainer else ""
        return Status(state, f"Incomplete: {count(outcome.unreviewed, 'file')} not reviewed.{cure}")
    return Status("success", f"Passed with {count(record.findings, 'finding')}.")


def outputs(record: Record, head: str, base: str) -> dict[str, object]:
    """The Action's outputs."""
    outcome = record.outcome
    verdict = "pass" if record.override(head, base) else record.verdict if outcome.base == base else "incomplete"
    current = outcome.kind == "reviewed" and outcome.head == head
    return {"verdict": verdict, "findings": record.findings * current, "blocking": record.blockers * current}


def _summary_text(record: Record, pull: Pull, threads: Mapping[str, Thread], shown: int) -> str:
    outcome = record.outcome

    def link(finding: Finding) -> str:
        commit = outcome.head if finding.side == "new" else outcome.merge_base
        return f"{pull.repository_url}/blob/{commit}/{quote(finding.path)}#L{finding.line}"

    findings = {entry.finding.fingerprint: entry.finding for entry in outcome.entries}
    closed = [entry for entry in outcome.entries if entry.finding.fingerprint not in record.dismissals]
    return render(
        "github/summary.md.j2",
        record=record,
        outcome=outcome,
        pull=pull,
        override=record.override(pull.head, pull.base),
        decisions=[(decision, findings.get(decision.target)) for decision in reversed(record.decisions)],
        fixed=[entry for entry in closed if entry.state == "fixed"],
        unchecked=[entry for entry in closed if entry.state == "unchecked"],
        threads=threads,
        link=link,
        shown=shown,
    )


def summary_body(record: Record, pull: Pull, threads: Mapping[str, Thread]) -> str:
    """The text and the record behind it, both cut down until they fit one comment."""
    for shown, kept in _ROOM:
        cut = replace(record, outcome=_cut(record, shown, kept))
        body = summary_marker(cut) + _summary_text(cut, pull, threads, shown)
        if len(body.encode()) <= MAX_COMMENT_BYTES:
            break
    return body


def _cut(record: Record, shown: int, kept: int) -> Outcome:
    """Blockers go last. Those that must go are still counted, so that nothing lifts the gate by crowding it."""
    outcome, standing = record.outcome, set(record.standing)
    entries = sorted(outcome.entries, key=lambda entry: (entry not in standing, not outcome.gates(entry.finding)))
    bare = (replace(entry, finding=replace(entry.finding, message="")) for entry in entries[shown:kept])
    gone = [entry for entry in entries[kept:] if entry in standing]
    gaps = [replace(gap, paths=gap.paths[:shown]) for gap in outcome.gaps[:shown]]
    for failed in (True, False):
        if rest := sum(gap.count for gap in outcome.gaps[shown:] if gap.failed == failed):
            gaps.append(Gap(failed, "Other reasons", rest, ()))
    more = ("Further notices did not fit; the job's log has them.",) if outcome.notes[shown:] else ()
    return replace(
        outcome,
        entries=(*entries[:shown], *bare),
        forgotten=outcome.forgotten + len(gone),
        forgotten_blockers=outcome.forgotten_blockers + sum(outcome.gates(entry.finding) for entry in gone),
        gaps=tuple(gaps),
        notes=outcome.notes[:shown] + more,
    )


def thread_edits(record: Record, threads: Mapping[str, Thread]) -> Iterator[tuple[Thread, str, str]]:
    """Each thread whose finding was fixed, was dismissed or came back, with its new state and body."""
    states = {entry.finding.fingerprint: str(entry.state) for entry in record.outcome.entries}
    states |= dict.fromkeys(record.dismissals, "dismissed")
    for fingerprint, thread in threads.items():
        state = states.get(fingerprint, "unchecked")
        if state not in ("unchecked", thread.state):
            decision = record.dismissals.get(fingerprint)
            text = render("github/thread.md.j2", state=state, decision=decision, head=record.outcome.head).strip()
            parts = filter(None, (text, thread.text))
            yield thread, state, marker("finding", fingerprint, thread.head, state) + "\n\n".join(parts)


def untold(review: Review, record: Record, threads: Mapping[str, Thread], job: Job) -> list[Finding]:
    """The findings that are due an inline comment, blockers first."""
    due = {entry.finding.fingerprint for entry in record.standing if not entry.told} - set(threads)
    found = (f for f in review.findings if f.fingerprint in due and at_least(f.severity, job.settings.comment_on))
    return sorted(found, key=lambda finding: not record.outcome.gates(finding))


def inline_comments(
    findings: Sequence[Finding], job: Job, patches: Mapping[str, str] | None, *, hints: bool
) -> list[Json]:
    """One bad anchor would sink the whole review, so a finding outside GitHub's hunks stays in the summary."""
    files = {file.path: file for file in job.change.files}
    comments: list[Json] = []
    for finding in findings:
        file, side = files.get(finding.path), "RIGHT" if finding.side == "new" else "LEFT"
        hunks = _hunks(file, finding.side, patches) if file else []
        overlaps = (range(max(finding.line, hunk.start), min(finding.end_line + 1, hunk.stop)) for hunk in hunks)
        lines = next(filter(None, overlaps), None)
        if file is None or lines is None or len(comments) == MAX_INLINE_COMMENTS:
            continue
        whole = lines == range(finding.line, finding.end_line + 1)
        text = render(
            "github/finding.md.j2",
            finding=finding,
            hints=hints,
            message=finding.message[:_LONGEST_MESSAGE],
            rule=next((rule for rule in job.policy.rules_for(finding.path) if rule.id == finding.rule_id), None),
            suggestion=finding.suggestion if whole and _applies_cleanly(finding, file) else None,
        )
        start = {"start_line": lines[0], "start_side": side} if len(lines) > 1 else {}
        body = marker("finding", finding.fingerprint, job.change.head or "", "open") + text
        comments.append({"path": finding.path, "line": lines[-1], "side": side, "body": body} | start)
    return comments


def _hunks(file: FileChange, side: Side, patches: Mapping[str, str] | None) -> list[range]:
    """Without GitHub's patches, the runs of changed lines: those are in a hunk of any diff."""
    if patches is None:
        changed = enumerate(sorted(file.added if side == "new" else file.removed))
        runs = ([number for _, number in run] for _, run in groupby(changed, lambda pair: pair[1] - pair[0]))
        return [range(run[0], run[-1] + 1) for run in runs]
    headers = (found[2:] if side == "new" else found[:2] for found in _HUNK.findall(patches.get(file.path, "")))
    return [range(int(start), int(start) + int(length or 1)) for start, length in headers]


def _applies_cleanly(finding: Finding, file: FileChange) -> bool:
    """Not where the model saw other text than the file holds (a masked secret, a notebook), or escaping alters it."""
    source = "\n".join(split_lines(file.new_text)[finding.line - 1 : finding.end_line])
    text = finding.suggestion or ""
    intact = text in escape.code_block(text) and len(text) <= _LONGEST_MESSAGE and not re.search("[␍␀\ufffd]", source)
    return finding.side == "new" and finding.quote == source and intact
