"""New inline comments, and edits to old ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from reviewer.domain import FileChange, Finding, Review, Side, at_least, split_lines
from reviewer.domain.limits import MAX_INLINE_COMMENTS
from reviewer.engine.pipeline import Job
from reviewer.github.event import Json
from reviewer.github.memory import Outcome, Record, Thread, finding_marker, marker
from reviewer.github.text import render
from reviewer.report import escape

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_LONGEST_MESSAGE = 5000


def thread_edits(record: Record, threads: Mapping[str, Thread]) -> Iterator[tuple[Thread, str, str]]:
    """Each thread whose finding was fixed, was dismissed or came back, with its new state and body."""
    states = {entry.finding.fingerprint: str(entry.state) for entry in record.outcome.entries}
    dismissals = record.dismissals
    states |= dict.fromkeys(dismissals, "dismissed")
    for fingerprint, thread in threads.items():
        state = states.get(fingerprint, "unchecked")
        if state not in ("unchecked", thread.state):
            decision = dismissals.get(fingerprint)
            text = render("github/thread.md.j2", state=state, decision=decision, head=record.outcome.head).strip()
            parts = filter(None, (text, thread.text))
            yield thread, state, marker("finding", fingerprint, thread.head, state, thread.packed) + "\n\n".join(parts)


def untold(review: Review, record: Record, threads: Mapping[str, Thread], job: Job) -> list[Finding]:
    """The findings that are due an inline comment, blockers first."""
    due = {entry.finding.fingerprint for entry in record.standing if not entry.told} - set(threads)
    found = (f for f in review.findings if f.fingerprint in due and at_least(f.severity, job.settings.comment_on))
    return sorted(found, key=lambda finding: not record.outcome.gates(finding))


def inline_comments(
    findings: Sequence[Finding], outcome: Outcome, job: Job, patches: Mapping[str, str] | None
) -> list[Json]:
    """One bad anchor would sink the whole review, so a finding outside GitHub's hunks stays in the summary."""
    files = {file.path: file for file in job.change.files}
    entries = {entry.finding.fingerprint: entry for entry in outcome.entries}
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
            hints=not outcome.advisory,
            message=finding.message[:_LONGEST_MESSAGE],
            rule=next((rule for rule in job.policy.rules_for(finding.path) if rule.id == finding.rule_id), None),
            suggestion=finding.suggestion if whole and _applies_cleanly(finding, file) else None,
        )
        start = {"start_line": lines[0], "start_side": side} if len(lines) > 1 else {}
        body = finding_marker(entries[finding.fingerprint], outcome.head) + text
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
