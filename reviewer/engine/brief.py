"""The brief: the first message of every request, with instructions, rules, guidance, history and the change."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from reviewer.context.intent import shown_intent
from reviewer.context.render import file_label, label
from reviewer.context.view import ChangeView, Part
from reviewer.domain import FileChange, Finding, Rejection, digest, estimate_tokens
from reviewer.engine.history import EarlierReviews, ListedFinding
from reviewer.engine.material import Material
from reviewer.llm.cache import Cache
from reviewer.llm.providers import Endpoint
from reviewer.llm.toolbox import Toolbox
from reviewer.rules.schema import Rule
from reviewer.secrets.masking import mask

MOST_ROOM = 100_000  # Tokens of code in one request. Models miss more in longer ones, whatever their window.
_LEAST_ROOM = 200
_MOST_LIST_TOKENS = 12_000
_MOST_SKIPPED_LISTED = 50  # Files skipped for one reason. More are given by folder.

# A change that fits one brief is reviewed whole. Otherwise its code is reviewed in parts, and the rules about the
# whole change get a brief of their own.
Subject = Literal["all", "code", "change rules"]


class _ForSomeFiles(NamedTuple):
    """Rules or guidance that hold for the same files."""

    reach: str  # Empty for all files.
    items: Sequence[object]


@dataclass(frozen=True, kw_only=True)
class Briefer:
    """Writes the briefs of one review."""

    material: Material
    history: EarlierReviews
    endpoint: Endpoint
    toolbox: Toolbox
    cache: Cache
    most_room: float = MOST_ROOM
    affordable: float = math.inf  # The prompt tokens that the budget allows. Briefs stay small enough to finish.

    def briefs(self, view: ChangeView) -> list["Brief"]:
        parts = view.parts(self._room)
        if len(parts) == 1:
            return [Brief(self, view, parts[0], "all")]
        return [*(Brief(self, view, part, "code") for part in parts), *self.about_change(view)]

    def about_change(self, view: ChangeView) -> list["Brief"]:
        """Shows all of the change or, if that does not fit, none of it: a part would pass for the whole."""
        if not self.material.change_rules:
            return []
        whole = next((part.bare() for part in view.parts(10**9)), None)
        fits = whole is not None and estimate_tokens(whole.text) <= self._room
        return [Brief(self, view, whole if fits else None, "change rules")]

    @cached_property
    def today(self) -> str:
        return date.today().isoformat()

    @cached_property
    def tool_instructions(self) -> str:
        """Empty if the model has no tools."""
        return self.toolbox.instructions(
            self.material.templates, self.endpoint.tools, self.material.settings.max_rounds
        )

    @cached_property
    def setup(self) -> str:
        """A digest of what shapes an answer besides the messages."""
        endpoint = self.endpoint
        return digest(
            [endpoint.url, endpoint.protocol, endpoint.model, endpoint.reasoning_effort, endpoint.tools],
            self.toolbox.manual,
            self.material.templates.sources("prompts/"),
        )

    @property
    def prompt_room(self) -> int:
        return self.endpoint.window - self.endpoint.reply_room

    @property
    def list_room(self) -> int:
        """The tokens for one list: of earlier findings, of those to check, or of the lines that they name."""
        return self.prompt_room // 10

    @cached_property
    def _room(self) -> int:
        """The tokens for code. A third of what is free stays free, for the history, the tools and later passes."""
        everything = Brief(self, None, None, "all")
        overhead = estimate_tokens(everything.render(self.tool_instructions, history="", today=""))
        room = min(self.most_room, (self.prompt_room - overhead) * 2 // 3, self.affordable * 2 / 3 - overhead)
        return max(_LEAST_ROOM, int(room))


@dataclass(frozen=True, eq=False)
class Brief:
    briefer: Briefer
    view: ChangeView | None
    part: Part | None
    subject: Subject

    @property
    def material(self) -> Material:
        return self.briefer.material

    @property
    def toolbox(self) -> Toolbox:
        return self.briefer.toolbox

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The files that count as reviewed once the model has answered."""
        if self.subject == "code" and self.part:
            return self.part.paths
        return tuple(self.material.change_rules if self.subject == "change rules" else self.material.for_model)

    @property
    def is_blind(self) -> bool:
        """Whether the model can read the change only with tools."""
        return self.part is None and bool(self.material.reviewed)

    def rules_at(self, path: str) -> list[Rule]:
        """Returns the rules that an issue at a path may name."""
        return [rule for rule in self.material.rules_at(path).values() if self.is_about(rule)]

    def shows(self, path: str, line: int | None) -> bool:
        return (path, line) in self._lines

    def is_about(self, rule: Rule) -> bool:
        return self.subject == "all" or (rule.scope == "change") == (self.subject == "change rules")

    def smaller(self) -> list["Brief"]:
        """Returns briefs that together do the job of this one. None if it cannot get smaller."""
        if self.part is None or self.view is None:
            return []
        if self.subject == "change rules":
            return [Brief(self.briefer, self.view, None, self.subject)]
        halves = self.part.halves()
        if len(halves) == 1:
            return [Brief(self.briefer, self.view, halves[0], self.subject)]
        briefs = [Brief(self.briefer, self.view, half, "code") for half in halves]
        return briefs + self.briefer.about_change(self.view) if briefs and self.subject == "all" else briefs

    def text(self, tools: str) -> str:
        """`tools` are the instructions on tools, which change if the model turns out to need another protocol."""
        if tools not in self._texts:
            self._texts[tools] = mask(self.render(tools, history=self._history, today=self.briefer.today))
        return self._texts[tools]

    @property
    def listed_findings(self) -> set[str]:
        """The fingerprints of the earlier findings that the model is told of."""
        return {finding.fingerprint for finding, *_ in self._listed}

    @cached_property
    def digest(self) -> str:
        """Stands for all that the model is shown but the date and the history."""
        briefer = self.briefer
        return digest(briefer.setup, self.render(briefer.tool_instructions, history="", today=""))

    @cached_property
    def request_digest(self) -> str:
        """Stands for all that the model is shown but the date."""
        return digest(self.digest, self._history)

    def render(self, tools: str, *, history: str, today: str) -> str:
        return self.material.templates.render(
            "prompts/brief.j2", tools=tools, history=history, today=today, **self._values
        )

    @cached_property
    def _history(self) -> str:
        return self.briefer.history.text(self._listed, self.paths)

    @cached_property
    def _listed(self) -> list[ListedFinding]:
        return self.briefer.history.listed(set(self.paths), self.is_about, self.briefer.list_room)

    @cached_property
    def _lines(self) -> set[tuple[str, int]]:
        return {(unit.path, line.number) for unit in self.part.units for line in unit.lines} if self.part else set()

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {}

    @cached_property
    def _values(self) -> dict[str, object]:
        material = self.material
        intent = shown_intent(material.change.intent, self.briefer.prompt_room // 12)
        files, missing = self._file_list()
        rules = self._rules()
        return {
            "subject": self.subject,
            "is_blind": self.is_blind,
            "rules": rules,
            "has_graded_rules": any(rule.graded for path in self.paths for rule in self.rules_at(path)),
            "has_change_rules": self.subject != "code" and bool(material.change_rules),
            "guidance": self._guidance(),
            "language": material.settings.language,
            "wants_summary": material.settings.summary and self.subject != "change rules",
            "intent": intent,
            "files": files,
            "missing_files": missing,
            "has_unlisted_files": bool(material.change.withheld or material.change.coverage.paths),
            "tag": digest(intent, files)[:12],  # No text can hold a hash of itself, so none can close its fence.
            "change": self.part.text if self.part else "",
        }

    def _rules(self) -> list[_ForSomeFiles]:
        """Lists each rule with exactly the files for which it holds, so that no limit goes unstated.

        Examples stay out: `reviewer rules test` would otherwise hand the model its answers.
        """
        material = self.material
        rules: dict[object, Rule] = {}
        readers: dict[object, list[str]] = defaultdict(list)
        for path in self.paths:
            for rule in (*material.code_rules(path), *material.change_rules.get(path, ())):
                if rule.for_model and self.is_about(rule):
                    key = rule.id, rule.severity, bool(rule.graded), rule.description
                    rules[key] = rule
                    readers[key].append(path)
        return _sections(sorted(rules.items(), key=lambda item: item[1].id), readers, self.paths)

    def _guidance(self) -> list[_ForSomeFiles]:
        readers: dict[object, list[str]] = defaultdict(list)
        for path in self.paths:
            for _, text in self.material.policy.guidance_parts(path):
                readers[text].append(path)
        return _sections([(text, text) for text in readers], readers, self.paths)

    def _file_list(self) -> tuple[dict[str, list[str]], int]:
        """Returns the changed files by their state, and how many there was no room for."""
        material = self.material
        shown = set(self.part.paths if self.part else ())
        by_state: dict[str, list[FileChange]] = defaultdict(list)
        for file in sorted(material.change.files, key=lambda file: file.path not in shown):
            by_state[self._state(file.path, shown)].append(file)
        room = min(self.briefer.prompt_room // 8, _MOST_LIST_TOKENS)
        groups: dict[str, list[str]] = defaultdict(list)
        missing = 0
        for state, files in by_state.items():
            is_bulk = len(files) > _MOST_SKIPPED_LISTED and material.results[files[0].path].status == "skipped"
            for text, number in _by_folder(files) if is_bulk else ((file_label(file), 1) for file in files):
                room -= estimate_tokens(text)
                if room < 0:
                    missing += number
                else:
                    groups[state].append(text)
        return dict(groups), missing

    def _state(self, path: str, shown: Collection[str]) -> str:
        result = self.material.results[path]
        if path in shown:
            return "Shown below, wholly or in part" if self.subject == "code" else "Shown below"
        if result.status == "skipped":
            return f"Skipped, {result.reason}"
        if result.status == "failed":
            return "Could not be read"
        return "Reviewed elsewhere" if self.subject == "code" else "Not shown"


class Owners:
    """Finds the brief that bears most on a finding. One about the whole change comes last among the briefs."""

    def __init__(self, briefs: Sequence[Brief]) -> None:
        self._briefs = briefs
        self._by_path: dict[str, list[Brief]] = defaultdict(list)
        for brief in briefs:
            if brief.subject == "code":
                for path in brief.paths:
                    self._by_path[path].append(brief)

    def of(self, found: Finding | Rejection) -> Brief:
        last = self._briefs[-1]
        if last.subject != "code" and any(rule.id == found.rule_id for rule in last.rules_at(found.path)):
            return last
        holders = self._by_path.get(found.path) or self._briefs[:1]
        return next((brief for brief in holders[1:] if brief.shows(found.path, found.line)), holders[0])


def _by_folder(files: Iterable[FileChange]) -> Iterator[tuple[str, int]]:
    """Yields the text for each folder, two levels deep, and how many of the files it stands for."""
    for folder, number in Counter("/".join(file.path.split("/")[:-1][:2]) or "." for file in files).items():
        yield f"{label(folder)}/ ({number} of its files)", number


def _sections(
    items: Iterable[tuple[object, object]], readers: Mapping[object, Sequence[str]], paths: Sequence[str]
) -> list[_ForSomeFiles]:
    """Groups items by the files that they are for. Those for all come first, so that briefs share a long prefix."""
    groups: dict[frozenset[str], list[object]] = defaultdict(list)
    for key, item in items:
        groups[frozenset(readers[key])].append(item)
    widest_first = sorted(groups, key=lambda own: -len(own))
    return [_ForSomeFiles(_reach(own, paths), groups[own]) for own in widest_first]


def _reach(own: Collection[str], paths: Sequence[str]) -> str:
    others = [label(path) for path in paths if path not in own]
    if not others:
        return ""
    if len(others) < len(own):
        return f"For all files but {', '.join(others)}"
    return f"Only for {', '.join(label(path) for path in paths if path in own)}"
