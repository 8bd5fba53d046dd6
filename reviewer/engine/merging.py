"""One fault gives one finding, under a name that outlives edits around it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from reviewer.context.symbols import symbols
from reviewer.domain import FileChange, Finding, Side, digest, rank, split_lines
from reviewer.domain.languages import COMPONENTS, language_of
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

    kept: list[Finding] = []
    at_line: dict[tuple[str, Side, int], list[int]] = defaultdict(list)  # Places in `kept`.
    for finding in sorted(findings, key=lambda f: (-rank(f.severity), is_general(f), f.source == "model", f.line)):
        nearby: set[int] = set()
        for number in range(finding.line - _NEARBY, finding.end_line + _NEARBY + 1):
            nearby.update(at_line[finding.path, finding.side, number])
        place = min((place for place in nearby if repeats(finding, kept[place])), default=None)
        if place is None:
            for number in range(finding.line, finding.end_line + 1):
                at_line[finding.path, finding.side, number].append(len(kept))
            kept.append(finding)
        elif (kept[place].line, kept[place].end_line) == (finding.line, finding.end_line):
            kept[place] = replace(kept[place], suggestion=kept[place].suggestion or finding.suggestion)
    return sorted(kept, key=lambda found: (-rank(found.severity), found.path, found.line, found.rule_id))


class _LineName(NamedTuple):
    """Tells a line from all others in its file without its number. Released fingerprints depend on each part."""

    symbol: str = ""
    text: str = ""
    occurrence: int = 0  # How many equal lines come before it in that symbol.


def fingerprinted(findings: Iterable[Finding], files: Mapping[str, FileChange]) -> list[Finding]:
    @cache
    def line_names(path: str, side: Side) -> dict[int, _LineName]:
        return _line_names(path, files[path].text(side))

    def fingerprint(found: Finding) -> str:
        file = files[found.path]
        changed = file.added if found.side == "new" else file.removed
        # The first changed line is the same however much of its surroundings the model chose to quote.
        number = next((number for number in range(found.line, found.end_line + 1) if number in changed), found.line)
        name = line_names(found.path, found.side).get(number, _LineName())
        return digest(found.rule_id, found.path, found.side, *name)[:16]

    return [replace(found, fingerprint=found.fingerprint or fingerprint(found)) for found in findings]


def _line_names(path: str, text: str) -> dict[int, _LineName]:
    # Fingerprints in components were stored before their functions were known.
    outline = () if language_of(path) in COMPONENTS else symbols(path, text)
    shortest_first = sorted(outline, key=lambda symbol: symbol.end - symbol.start)
    innermost: dict[int, str] = {}
    for symbol in reversed(shortest_first):
        innermost.update(dict.fromkeys(range(symbol.start, symbol.end + 1), symbol.name))
    names, seen = {}, Counter[tuple[str, str]]()
    for number, line in enumerate(split_lines(text), 1):
        key = innermost.get(number, ""), line.strip()
        names[number] = _LineName(*key, seen[key])
        seen[key] += 1
    return names
