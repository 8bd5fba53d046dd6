"""What the model is told about one change: the prompts, and how the units are shared among them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from reviewer.assets.templates import Templates
from reviewer.context.packing import fit, pack, render
from reviewer.domain import FileChange, Finding, Unit, digest, estimate_tokens
from reviewer.domain.filekinds import is_data, is_test
from reviewer.llm.providers import Endpoint
from reviewer.llm.toolbox import Toolbox
from reviewer.rules.policy import Policy
from reviewer.rules.schema import Rule
from reviewer.secrets.masking import mask
from reviewer.settings.schema import Settings

Batch = tuple[Unit, ...]

_MOST_ROOM = 12_000  # Tokens of code in one request. Models miss more in longer ones, whatever their window.
_LEAST_ROOM = 200
_SENSITIVE = re.compile(
    r"auth|login|permission|password|token|secret|crypt|payment|billing|sql|execute|subprocess|eval\(|delete"
)


@dataclass(frozen=True, kw_only=True)
class Briefing:
    files: Mapping[str, FileChange]  # Masked, as is the intent.
    intent: str
    policy: Policy
    settings: Settings
    endpoint: Endpoint
    toolbox: Toolbox

    @cached_property
    def templates(self) -> Templates:
        return Templates(self.policy.templates)

    @cached_property
    def tool_instructions(self) -> str:
        return self.toolbox.instructions(self.templates, self.endpoint.tools, self.settings.max_rounds)

    def fitted(self, units: Iterable[Unit]) -> list[Unit]:
        """The units that some rule wants the model to see, each within a request's room, the riskiest first."""
        wanted = (unit for unit in units if self.rules_for(unit.path))
        return [part for group in self._by_scope(wanted) for part in fit(group, self._room(group))]

    def batches(self, units: Iterable[Unit], most_tokens: float = math.inf) -> list[Batch]:
        """`most_tokens` keeps requests small enough for a capped run to finish some."""
        batches = [
            batch
            for group in self._by_scope(units)
            for batch in pack(group, int(min(self._room(group), most_tokens - self._overhead(group))))
        ]
        return sorted(batches, key=lambda batch: min(map(_calmness, batch)))

    def rules_for(self, path: str) -> list[Rule]:
        return [rule for rule in self.policy.rules_for(path) if rule.for_model]

    def review_prompt(self, units: Sequence[Unit], tools: str) -> str:
        return self._review_prompt(units, tools, render(units, self.intent, self.templates))

    def opinion_prompt(self, unit: Unit, finding: Finding, tools: str) -> str:
        rule = next(rule for rule in self.policy.rules_for(unit.path) if rule.id == finding.rule_id)
        return self._render(
            "prompts/opinion.j2",
            unit.path,
            tools=tools,
            rule=rule,
            change=render([unit], "", self.templates),
            finding=finding,
            tag=digest(finding.quote, finding.message)[:8],
        )

    def _review_prompt(self, units: Sequence[Unit], tools: str, change: str) -> str:
        # Examples stay out: `reviewer rules test` would otherwise hand the model its answers.
        rules = {rule.id: rule for path in {unit.path for unit in units} for rule in self.rules_for(path)}
        # Rules for every file come first, so that requests share as long a prefix as they can.
        listed = sorted(rules.values(), key=lambda rule: (rule.paths, rule.languages, rule.id))
        return self._render("prompts/review.j2", units[0].path, tools=tools, rules=listed, change=change)

    def _render(self, name: str, path: str, **values: object) -> str:
        guidance = mask(self.policy.guidance_for(path))
        return self.templates.render(
            name, guidance=guidance, language=self.settings.language, today=date.today().isoformat(), **values
        )

    def _by_scope(self, units: Iterable[Unit]) -> list[list[Unit]]:
        """Units under different rules files share no request: one id could mean two things."""
        files: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            files[unit.path].append(unit)
        groups: dict[str, list[Unit]] = defaultdict(list)
        for path in sorted(files, key=lambda path: min(map(_calmness, files[path]))):
            groups[self.policy.scope(path)] += files[path]
        return list(groups.values())

    def _overhead(self, units: Sequence[Unit]) -> int:
        one_of_each = {tuple(rule.id for rule in self.rules_for(unit.path)): unit for unit in units}
        return estimate_tokens(self._review_prompt(list(one_of_each.values()), self.tool_instructions, ""))

    def _room(self, units: Sequence[Unit]) -> int:
        """A third of what is free stays free, for the author's description and what tools return."""
        free = self.endpoint.window - self.endpoint.reply_room - self._overhead(units)
        return max(_LEAST_ROOM, min(_MOST_ROOM, free * 2 // 3))


def _calmness(unit: Unit) -> tuple[bool, bool, bool]:
    """Sorts source before tests before data, and within each what touches access, money or storage first."""
    changed = "\n".join(line.text for line in unit.lines if line.changed)
    return is_data(unit.path), is_test(unit.path), not _SENSITIVE.search(f"{unit.path}\n{changed}".lower())
