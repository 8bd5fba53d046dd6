"""The rules in force at each path: packs, then each .reviewer.yml from the top down."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_PACK_DEPTH
from reviewer.rules.globs import Globs, checked_globs
from reviewer.rules.guidance import Guidance
from reviewer.rules.learned import HOW_TO_READ_NOTES
from reviewer.rules.merging import PlacedRule, merged_rules
from reviewer.rules.schema import Rule
from reviewer.rules.sources import SHIPPED, Document, Sources
from reviewer.rules.spelling import unknown
from reviewer.settings.schema import TeamSettings


@dataclass(frozen=True)
class Scope:
    """What holds in a folder with a rules file, and below it down to the next."""

    folder: str = ""
    rules: Mapping[str, PlacedRule] = field(default_factory=dict)
    all_guidance: tuple[Guidance, ...] = ()
    excluded: tuple[Globs, ...] = ()
    documents: frozenset[str] = frozenset()
    partial: bool = False  # Whether it lacks a shared pack that could not be fetched for a change.

    @property
    def guidance(self) -> tuple[str, ...]:
        """The texts that go to every path of the scope."""
        general = [part for part in self.all_guidance if not part.paths.patterns]
        return tuple(dict.fromkeys(part.text for part in general if part.paths.match(f"{self.folder}/")))


class Policy:
    """Reads the rules file of a folder when a path in it is first asked about. `only` turns all other rules off."""

    def __init__(self, sources: Sources, only: Collection[str] = ()) -> None:
        self.sources = sources
        self._only = frozenset(only)
        top = sources.top()
        self._scopes = {"": self._with_document(Scope(), top, depth=0)}
        self.settings: Mapping[str, object] = {
            key: getattr(top.content, key) for key in TeamSettings.model_fields if key in top.content.model_fields_set
        }
        self.templates: Mapping[str, str] = sources.templates()
        self.notes = sources.notes()
        self.notices: tuple[str, ...] = ()
        self._rules_by_path: dict[str, tuple[Rule, ...]] = {}

    def rules_for(self, path: str) -> tuple[Rule, ...]:
        if path not in self._rules_by_path:
            known = self._scope_of(path).rules.values()
            self._rules_by_path[path] = tuple(placed.rule for placed in known if placed.applies_to(path))
        return self._rules_by_path[path]

    def own_rules(self, path: str) -> list[Rule]:
        """Returns the rules for this file's text that the team wrote or changed, other than that for secrets."""
        rules = []
        for placed in self._scope_of(path).rules.values():
            rule = placed.rule
            is_own = not placed.origins[-1].startswith(SHIPPED)
            if is_own and rule.scope == "code" and rule.check != "secrets" and placed.applies_to(path):
                rules.append(rule)
        return rules

    def naming(self, path: str) -> list[Rule]:
        """Returns the team's own rules that pick this file by its path or language."""
        return [rule for rule in self.own_rules(path) if rule.paths or rule.languages]

    def guidance_parts(self, path: str) -> tuple[tuple[str, str], ...]:
        """Returns the guidance and learned notes for a path as (source name, text) pairs, each text once."""
        parts = [part for part in self._scope_of(path).all_guidance if part.paths.match(path)]
        asked = {rule.id for rule in self.rules_for(path) if rule.for_model}
        if notes := [note for note in self.notes if note.rule_id in asked and note.paths.match(path)]:
            parts += [HOW_TO_READ_NOTES, *notes]
        sources: dict[str, str] = {}
        for part in parts:
            sources.setdefault(part.text, part.source)
        return tuple((source, text) for text, source in sources.items())

    def guidance_for(self, path: str) -> str:
        return "\n\n".join(text for _, text in self.guidance_parts(path))

    def excludes(self, path: str) -> bool:
        return any(globs.match(path) for globs in self._scope_of(path).excluded)

    def scope(self, path: str) -> str:
        """Returns the folder of the path's nearest rules file. Paths with one scope have one Rule for an id."""
        return self._scope_of(path).folder

    def in_folder(self, folder: str) -> Scope:
        unseen = []
        while folder not in self._scopes:
            unseen.append(folder)
            folder = folder.rpartition("/")[0]
        scope = self._scopes[folder]
        for below in reversed(unseen):
            if document := self.sources.nested(below):
                scope = self._with_document(replace(scope, folder=below), document, depth=0)
            self._scopes[below] = scope
        return scope

    def every_scope(self) -> list[Scope]:
        return [self.in_folder(folder) for folder in self.sources.folders()]

    def every_rule(self) -> list[PlacedRule]:
        """Returns the rules of all scopes, turned off or not. One that a subfolder changes comes in both forms."""
        rules = {}
        for scope in self.every_scope():
            for placed in scope.rules.values():
                rules[placed.rule.id, placed.origins, placed.enabled] = placed
        return list(rules.values())

    def check_in_force(self, rule_ids: Collection[str]) -> None:
        """Raises unless each of these rules is on in some folder."""
        rules = self.every_rule()
        enabled = {placed.rule.id for placed in rules if placed.enabled}
        for name in rule_ids:
            if name in enabled:
                continue
            if any(placed.rule.id == name for placed in rules):
                raise ReviewerError(f"The rule '{name}' is turned off. Take it out of `disable` to try it.")
            raise ReviewerError(unknown("rule", name, enabled))

    def _scope_of(self, path: str) -> Scope:
        return self.in_folder(path.rpartition("/")[0])

    def _with_document(self, scope: Scope, document: Document, depth: int) -> Scope:
        scope = self._with_packs(scope, document, depth)
        try:
            rules = merged_rules(scope.rules, document, scope.folder, partial=scope.partial)
            guidance = self.sources.guidance(document, scope.folder)
            excluded = scope.excluded
            if document.content.exclude:
                excluded += (checked_globs("exclude", document.content.exclude, scope.folder),)
        except ValueError as error:
            raise ReviewerError(f"{document.name}: {error}") from None
        if self._only:
            for name in rules.keys() - self._only:
                rules[name] = replace(rules[name], enabled=False)
        return replace(
            scope,
            rules=rules,
            all_guidance=(*scope.all_guidance, *guidance),
            excluded=excluded,
            documents=scope.documents | {document.name},
        )

    def _with_packs(self, scope: Scope, document: Document, depth: int) -> Scope:
        if depth > MAX_PACK_DEPTH:
            raise ReviewerError(f"{document.name}: packs extend each other in a circle, or over {MAX_PACK_DEPTH} deep.")
        for entry in document.content.extends:
            pack = self.sources.pack(entry, document)
            if pack is None:
                scope = replace(scope, partial=True)
            elif pack.name not in scope.documents:  # Applying it again would undo later changes to its rules.
                scope = self._with_document(scope, pack, depth + 1)
        return scope
