"""Shares a change out among requests, and chooses what each is shown."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from reviewer.context.dependencies import Dependencies
from reviewer.context.layout import background_tokens, unit_tokens
from reviewer.context.outline import Outline
from reviewer.context.packing import as_hunks, fit, pack
from reviewer.context.units import build_units
from reviewer.domain import Background, Finding, Side, Unit, estimate_tokens
from reviewer.domain.filekinds import is_data, is_notebook, is_private, is_prose, is_test
from reviewer.engine.briefing import Briefing
from reviewer.engine.prompts import change_rules_prompt, code_prompt
from reviewer.engine.questions import ChangeRules, Excerpt, Question, Subject, change_rules
from reviewer.rules.schema import Rule

_MOST_ROOM = 48_000  # Tokens of code in one request. Models miss more in longer ones, whatever their window.
_LEAST_ROOM = 200
_FEW_IMPORTS = 8  # Up to this many lines of imports are all shown.
_EVIDENCE_MARGIN = 8  # Lines around a place that a finding names.
_SENSITIVE = re.compile(
    r"auth|login|permission|password|token|secret|crypt|payment|billing|sql|execute|subprocess|eval\(|delete"
)


class Plan:
    def __init__(self, briefing: Briefing, units: Sequence[Unit], affordable: float = math.inf) -> None:
        """`affordable` is the prompt tokens that the budget allows. Requests stay small enough for some to finish."""
        self.briefing = briefing
        self.affordable = affordable
        self.change_rules = change_rules(briefing.policy, briefing.triaged.values())
        groups = [(group, self._room(group)) for group in self._by_scope(units)]
        # Each fits a request, and the riskiest come first.
        self.units = [part for group, room in groups for part in fit(group, room)]
        self._rooms = {unit.path: room for group, room in groups for unit in group}
        self.dependencies = Dependencies(self.units, briefing.files.values())

    @property
    def subjects(self) -> list[Subject]:
        return [*(unit for unit in self.units if self.briefing.model_rules(unit.path)), *self.change_rules]

    def questions(self, subjects: Sequence[Subject]) -> list[Question]:
        questions = []
        for group in self._by_scope(subject for subject in subjects if isinstance(subject, Unit)):
            room = self._rooms[group[0].path]
            # Top-level lines and units from elsewhere may take half of what is kept free.
            most = self._within_budget(room * 5 // 4, group)
            questions += [Question(batch, self._excerpt(batch, most)) for batch in pack(group, min(room, most))]
        questions.sort(key=lambda question: min(map(_risk_order, question.excerpt.units)))
        return questions + [self._whole_change(one) for one in subjects if isinstance(one, ChangeRules)]

    def excerpt_for(self, finding: Finding, *, alone: bool = False) -> Excerpt:
        """Returns the whole change or, if that is too large, the parts that bear most on a finding."""
        own = self.unit_at(finding.path, finding.side, finding.line)
        room = self._rooms.get(own.path) or self._room([own])
        if own.path not in self._rooms:  # A skipped file, of any size.
            parts = fit([own], room)
            own = next((part for part in parts if holds(part, finding.side, finding.line)), parts[0])
        if alone:
            return Excerpt((own,))
        room = self._within_budget(room, [own])
        nearest = [
            *self.dependencies.units_around(finding, own),
            *self.dependencies.units_for(own),
            *self.units,
        ]
        named = self._named_places(finding)
        room -= _tokens([own]) + sum(map(background_tokens, named))
        if room < 0:
            return Excerpt((own,))
        others = _that_fit([as_hunks(unit) for unit in dict.fromkeys(nearest) if unit != own], room * 3 // 4)
        units = tuple(sorted([own, *others], key=_file_order))
        return Excerpt(units, surrounding=(*named, *self._top_level([own], room // 4)))

    def rule_of(self, finding: Finding) -> Rule:
        about_change = (rule for subject in self.change_rules for rule in subject.rules)
        rules = (*self.briefing.policy.rules_for(finding.path), *about_change)
        return next(rule for rule in rules if rule.id == finding.rule_id)

    @cached_property
    def quotable(self) -> dict[str, list[Unit]]:
        """The units that a finding may lie in, by path. A rule about the change may point at a skipped file too."""
        by_path: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.units:
            by_path[unit.path].append(unit)
        if self.change_rules:
            skipped = (file for path, file in self.briefing.files.items() if path not in by_path)
            readable = [file for file in skipped if not (is_private(file.path) or is_private(file.old_path or ""))]
            for unit in build_units(readable, self.briefing.snapshot, "none"):
                by_path[unit.path].append(unit)
        return dict(by_path)

    @cached_property
    def names(self) -> dict[Unit, str]:
        """A name for each unit that stays the same when it moves within its file."""
        names, seen = {}, Counter[str]()
        for units in self.quotable.values():
            for unit in sorted(units, key=_file_order):
                seen[unit.code_digest] += 1
                names[unit] = f"{unit.code_digest}-{seen[unit.code_digest]}"
        return names

    def unit_at(self, path: str, side: Side, number: int) -> Unit:
        return self._owners[path, side, number]

    @cached_property
    def _owners(self) -> dict[tuple[str, Side, int], Unit]:
        return {(unit.path, line.side, line.number): unit for unit in self.names for line in unit.lines}

    def _excerpt(self, batch: tuple[Unit, ...], room: int) -> Excerpt:
        room -= _tokens(batch)
        top_level = self._top_level(batch, room)
        room -= sum(map(background_tokens, top_level))
        needed = {other: None for unit in batch for other in self.dependencies.units_for(unit)}
        for unit in batch:
            needed.pop(unit, None)
        elsewhere = _that_fit(needed, room)
        return Excerpt(batch, tuple(elsewhere), top_level)

    def _named_places(self, finding: Finding) -> list[Background]:
        """Returns the code around the places that a finding names, which saves a round of tool calls."""
        items = []
        for place in finding.related:
            if place.line and not is_notebook(place.path):
                outline = Outline(place.path, self.briefing.snapshot.read(place.path) or "")
                numbers = range(max(place.line - _EVIDENCE_MARGIN, 1), place.line + _EVIDENCE_MARGIN + 1)
                items.append(Background(place.path, "", "named in the report", outline.numbered(numbers)))
        return items

    def _top_level(self, units: Sequence[Unit], room: int) -> tuple[Background, ...]:
        """Returns each file's imports, and its assignments of the names that the units use."""
        if self.briefing.settings.context != "full":
            return ()
        lines: dict[str, set[tuple[int, str]]] = defaultdict(set)
        for unit in units:
            imports = unit.surroundings.imports
            lines[unit.path].update(unit.surroundings.used, imports if len(imports) <= _FEW_IMPORTS else ())
        items = []
        for path, numbered in lines.items():
            item = Background(path, "", "the imports and top-level lines that it uses", tuple(sorted(numbered)))
            if numbered and background_tokens(item) <= room:
                room -= background_tokens(item)
                items.append(item)
        return tuple(items)

    def _whole_change(self, subject: ChangeRules) -> Question:
        """Shows every unit or, if they do not fit, none: a part would pass for the whole."""
        overhead = estimate_tokens(
            change_rules_prompt(self.briefing, subject, Excerpt(), self.briefing.tool_instructions)
        )
        units = tuple(replace(unit, background=()) for unit in sorted(self.units, key=_file_order))
        fits = _tokens(units) <= self._room_beside(overhead)
        return Question((subject,), Excerpt(units if fits else ()))

    def _by_scope(self, units: Iterable[Unit]) -> list[list[Unit]]:
        """Groups units by their rules file, riskiest file first. Under two files, one id could mean two things."""
        files: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            files[unit.path].append(unit)
        groups: dict[str, list[Unit]] = defaultdict(list)
        for path in sorted(files, key=lambda path: min(map(_risk_order, files[path]))):
            groups[self.briefing.policy.scope(path)] += files[path]
        return list(groups.values())

    def _within_budget(self, room: int, units: Sequence[Unit]) -> int:
        if self.affordable == math.inf:
            return room
        return min(room, int(self.affordable * 2 / 3) - self._overhead(units))

    def _overhead(self, units: Sequence[Unit]) -> int:
        paths = [unit.path for unit in units]
        return estimate_tokens(code_prompt(self.briefing, paths, Excerpt(), self.briefing.tool_instructions))

    def _room(self, units: Sequence[Unit]) -> int:
        return self._room_beside(self._overhead(units))

    def _room_beside(self, overhead: int) -> int:
        """Returns the tokens for code. A third of what is free stays free, mostly for what tools return."""
        free = self.briefing.prompt_room - overhead
        return max(_LEAST_ROOM, min(_MOST_ROOM, free * 2 // 3))


def holds(unit: Unit, side: Side, number: int) -> bool:
    return any((line.side, line.number) == (side, number) for line in unit.lines)


def _tokens(units: Sequence[Unit]) -> int:
    background = {item for unit in units for item in unit.background}
    return sum(map(unit_tokens, units)) + sum(map(background_tokens, background))


def _that_fit(units: Iterable[Unit], room: int) -> list[Unit]:
    """Returns the units whose code fits the room, the earlier ones first."""
    chosen = []
    for unit in units:
        if unit_tokens(unit) <= room:
            room -= unit_tokens(unit)
            chosen.append(unit)
    return chosen


def _file_order(unit: Unit) -> tuple[str, int]:
    return unit.path, unit.lines[0].number


def _risk_order(unit: Unit) -> tuple[bool, bool, bool]:
    """Sorts source before tests before data, and within each what touches access, money or storage first."""
    changed = "\n".join(line.text for line in unit.lines if line.changed)
    is_code = not (is_data(unit.path) or is_prose(unit.path))
    return not is_code, is_test(unit.path), not _SENSITIVE.search(f"{unit.path}\n{changed}".lower())
