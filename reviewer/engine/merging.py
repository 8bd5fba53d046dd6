"""One fault gives one finding, under a name that outlives edits around it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from reviewer.context.symbols import symbols
from reviewer.domain import FileChange, Finding, Side, Symbol, digest, rank, split_lines
from reviewer.domain.limits import MAX_SOURCE_CHARACTERS
from reviewer.rules.policy import Policy

_NEARBY = 3  # A pattern and the model may point at neighbouring lines of one fault, such as a query and its execute.


def merged(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """Of two that say the same, the graver stays; then the one under a specific rule; then the pattern's."""

    @cache
    def general_rules(path: str) -> frozenset[str]:
        return frozenset(rule.id for rule in policy.rules_for(path) if rule.general)

    def is_general(finding: Finding) -> bool:
        return finding.rule_id in general_rules(finding.path)

    def repeats(later: Finding, earlier: Finding) -> bool:
        gap = max(later.line - earlier.end_line, earlier.line - later.end_line)
        if later.rule_id == earlier.rule_id:
            return gap <= (0 if later.source == earlier.source else _NEARBY)
        return gap <= 0 and is_general(later) and earlier.blocking and not is_general(earlier)

    kept: dict[tuple[str, Side], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (-rank(f.severity), is_general(f), f.source == "model", f.line)):
        group = kept[finding.path, finding.side]
        place = next((place for place, earlier in enumerate(group) if repeats(finding, earlier)), None)
        if place is None:
            group.append(finding)
        elif (group[place].line, group[place].end_line) == (finding.line, finding.end_line):
            group[place] = replace(group[place], suggestion=group[place].suggestion or finding.suggestion)
    every = (finding for group in kept.values() for finding in group)
    return sorted(every, key=lambda found: (-rank(found.severity), found.path, found.line, found.rule_id))


def fingerprinted(findings: Iterable[Finding], files: Mapping[str, FileChange]) -> list[Finding]:
    @cache
    def read(path: str, side: Side) -> tuple[list[str], Sequence[Symbol]]:
        text = files[path].text(side)
        outline = symbols(path, text) if len(text) <= MAX_SOURCE_CHARACTERS else ()
        return [line.strip() for line in split_lines(text)], outline

    def fingerprint(found: Finding) -> str:
        return found.fingerprint or _fingerprint(found, files[found.path], *read(found.path, found.side))

    return [replace(found, fingerprint=fingerprint(found)) for found in findings]


def _fingerprint(finding: Finding, file: FileChange, lines: Sequence[str], outline: Sequence[Symbol]) -> str:
    changed = file.added if finding.side == "new" else file.removed
    # The first changed line is the same however much of its surroundings the model chose to quote.
    number = next((number for number in range(finding.line, finding.end_line + 1) if number in changed), finding.line)
    text, symbol = "".join(lines[number - 1 : number]), _symbol_at(outline, number)
    twins = (earlier for earlier, line in enumerate(lines[: number - 1], 1) if line == text)
    occurrence = sum(_symbol_at(outline, twin) == symbol for twin in twins)
    return digest(finding.rule_id, finding.path, finding.side, symbol, text, occurrence)[:16]


def _symbol_at(outline: Sequence[Symbol], number: int) -> str:
    around = (symbol for symbol in outline if symbol.start <= number <= symbol.end)
    return min(around, key=lambda symbol: symbol.end - symbol.start, default=Symbol("", 0, 0)).name
