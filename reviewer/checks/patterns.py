"""Findings from patterns and built-in checks, for the faults that a change brings and no others."""

from collections.abc import Sequence
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from reviewer.checks.sql import sql_hits
from reviewer.domain import FileChange, Finding, split_lines
from reviewer.domain.languages import PARSABLE, language_of
from reviewer.rules.matching import Hit, pattern_hits
from reviewer.rules.schema import Rule

_MOST_QUOTED_LINES = 5


def pattern_findings(file: FileChange, rules: Sequence[Rule]) -> list[Finding]:
    """At most one finding for a rule on a line. Quotes come from `file`, so it should be masked."""
    language = language_of(file.path)
    if language not in PARSABLE or file.deleted or not (file.added or file.removed):
        return []
    edit, findings = _Edit(file, language), {}
    for rule in rules:
        for hit, lines in edit.new_hits(rule):
            quote = edit.lines[lines.start - 1 : lines.stop - 1]
            findings[lines.start, rule.id] = rule.finding(
                file.path, lines.start, quote, hit.message, certain=hit.certain
            )
    return [findings[key] for key in sorted(findings)]


class _Edit:
    """Both sides of a file, each parsed only if it is needed."""

    def __init__(self, file: FileChange, language: str) -> None:
        self._file = file
        self._language = language
        self.lines = split_lines(file.new_text)

    def new_hits(self, rule: Rule) -> list[tuple[Hit, range]]:
        """With the lines to show; the certain ones last."""
        if rule.pattern is None and not self._checks_sql(rule):
            return []
        found, before = [], None
        for hit in sorted(self._hits(self._new_tree, rule), key=lambda hit: hit.certain):
            span = self._span(hit.node)
            if span.start in self._file.added:
                found.append((hit, span if len(span) <= _MOST_QUOTED_LINES else span[:1]))
                continue
            added = [n for node in (hit.node, *hit.related) for n in self._span(node) if n in self._file.added]
            if not added and self._after_removals.isdisjoint(span[1:]):
                continue
            # The match starts on an old line, so it is the change's fault only if it was no match before.
            if before is None:
                before = {(_first_line(old.node), old.message) for old in self._hits(self._old_tree, rule)}
            if (self._old_numbers.get(span.start), hit.message) not in before:
                found.append((hit, range(added[0], added[0] + 1) if added else span[:1]))
        return found

    def _hits(self, root: SgNode, rule: Rule) -> list[Hit]:
        hits = pattern_hits(root, self._language, rule) if rule.pattern is not None else []
        return hits + (sql_hits(root) if self._checks_sql(rule) else [])

    def _checks_sql(self, rule: Rule) -> bool:
        return rule.check == "python-sql" and self._language == "python"

    def _span(self, node: SgNode) -> range:
        first, end = _first_line(node), node.range().end
        return range(first, max(first, end.line + (end.column > 0)) + 1)

    @cached_property
    def _new_tree(self) -> SgNode:
        return SgRoot(self._file.new_text, self._language).root()

    @cached_property
    def _old_tree(self) -> SgNode:
        return SgRoot(self._file.old_text, self._language).root()

    @cached_property
    def _old_numbers(self) -> dict[int | None, int | None]:
        return {line.new: line.old for line in self._file.lines() if not line.changed}

    @cached_property
    def _after_removals(self) -> set[int | None]:
        return {new for new, old in self._old_numbers.items() if old and old - 1 in self._file.removed}


def _first_line(node: SgNode) -> int:
    return node.range().start.line + 1
