"""All that is known about a change before the model is asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from reviewer.assets.templates import Templates
from reviewer.domain import FileChange, FileResult, Snapshot
from reviewer.llm.providers import Endpoint
from reviewer.llm.toolbox import Toolbox
from reviewer.rules.policy import Policy
from reviewer.rules.schema import Rule
from reviewer.settings.schema import Settings


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """Secrets are masked throughout."""

    files: Mapping[str, FileChange]
    triaged: Mapping[str, FileResult]
    snapshot: Snapshot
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
        """Empty if the model has no tools."""
        return self.toolbox.instructions(self.templates, self.endpoint.tools, self.settings.max_rounds)

    @property
    def prompt_room(self) -> int:
        return self.endpoint.window - self.endpoint.reply_room

    def code_rules(self, path: str) -> list[Rule]:
        """Returns the rules for the code at a path, those with a pattern too: an issue may name one."""
        return [rule for rule in self.policy.rules_for(path) if rule.scope == "code"]

    def model_rules(self, path: str) -> list[Rule]:
        return [rule for rule in self.code_rules(path) if rule.for_model]
