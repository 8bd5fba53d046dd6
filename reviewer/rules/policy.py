"""The rules in force at each path: packs, then each .reviewer.yml from the top down."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

from reviewer.domain.errors import ReviewerError
from reviewer.domain.filekinds import is_prose
from reviewer.domain.languages import language_of
from reviewer.domain.limits import MAX_PACK_DEPTH
from reviewer.rules.matching import check_pattern
from reviewer.rules.schema import Rule, RulesFile
from reviewer.rules.sources import SHIPPED, Document, Sources
from reviewer.rules.spelling import unknown
from reviewer.settings.schema import TeamSettings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class Globs:
    """Patterns in gitignore style, and the folder of the file that gave them."""

    patterns: tuple[str, ...] = ()
    folder: str = ""

    def match(self, path: str) -> bool:
        return _compiled(self.patterns).match_file(path.removeprefix(f"{self.folder}/"))


@cache
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)


@dataclass(frozen=True)
class PlacedRule:
    rule: Rule
    origins: tuple[str, ...]  # The file that defined it, then those that changed it.
    paths: Globs = Globs()
    enabled: bool = True

    @property
    def shipped(self) -> bool:
        return self.origins[-1].startswith(SHIPPED)

    def applies_to(self, path: str) -> bool:
        if not self.enabled or not self._fits_language(path):
            return False
        return not self.paths.patterns or self.paths.match(path)

    def _fits_language(self, path: str) -> bool:
        if self.rule.languages:
            language = language_of(path)
            # TSX has a grammar of its own, but nobody means to leave it out of TypeScript.
            return language in self.rule.languages or (language == "tsx" and "typescript" in self.rule.languages)
        return self._covers_prose or not is_prose(path)

    @property
    def _covers_prose(self) -> bool:
        if self.rule.prose is not None:
            return self.rule.prose
        return not self.origins[0].startswith(SHIPPED)


@dataclass(frozen=True)
class Scope:
    """What holds in a folder with a rules file, and below it down to the next."""

    folder: str = ""
    rules: Mapping[str, PlacedRule] = field(default_factory=dict)
    guidance: tuple[str, ...] = ()
    excluded: tuple[Globs, ...] = ()
    documents: frozenset[str] = frozenset()


class Policy:
    """Reads the rules file of a folder when a path in it is first asked about."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        top = sources.top()
        self._scopes = {"": self._with_document(Scope(), top, depth=0)}
        self.settings: Mapping[str, object] = {
            key: getattr(top.content, key) for key in TeamSettings.model_fields if key in top.content.model_fields_set
        }
        self.templates: Mapping[str, str] = sources.templates()
        self.notices: tuple[str, ...] = ()
        self._rules_by_path: dict[str, tuple[Rule, ...]] = {}

    def rules_for(self, path: str) -> tuple[Rule, ...]:
        if path not in self._rules_by_path:
            known = self._scope_of(path).rules.values()
            self._rules_by_path[path] = tuple(placed.rule for placed in known if placed.applies_to(path))
        return self._rules_by_path[path]

    def guidance_for(self, path: str) -> str:
        return "\n\n".join(self._scope_of(path).guidance)

    def excludes(self, path: str) -> bool:
        return any(globs.match(path) for globs in self._scope_of(path).excluded)

    def scope(self, path: str) -> str:
        """Paths with one scope have one guidance, and one Rule for an id."""
        return self._scope_of(path).folder

    def in_folder(self, folder: str) -> Scope:
        unseen = []
        while folder not in self._scopes:
            unseen.append(folder)
            folder = folder.rpartition("/")[0]
        scope = self._scopes[folder]
        for below in reversed(unseen):
            if document := self._sources.nested(below):
                scope = self._with_document(replace(scope, folder=below), document, depth=0)
            self._scopes[below] = scope
        return scope

    def every_scope(self) -> list[Scope]:
        return [self.in_folder(folder) for folder in self._sources.folders()]

    def _scope_of(self, path: str) -> Scope:
        return self.in_folder(path.rpartition("/")[0])

    def _with_document(self, scope: Scope, document: Document, depth: int) -> Scope:
        if depth > MAX_PACK_DEPTH:
            raise ReviewerError(f"{document.name}: packs extend each other in a circle, or over {MAX_PACK_DEPTH} deep.")
        for name in document.content.extends:
            pack = self._sources.pack(name, document)
            # Applying a pack again would undo what was changed in its rules since.
            if pack.name not in scope.documents:
                scope = self._with_document(scope, pack, depth + 1)
        try:
            rules = _merged(scope, document.content, document.name)
            excluded = [_globs("exclude", document.content.exclude, scope.folder)] if document.content.exclude else []
        except ValueError as error:
            raise ReviewerError(f"{document.name}: {error}") from None
        return replace(
            scope,
            rules=rules,
            guidance=tuple(dict.fromkeys([*scope.guidance, *self._sources.guidance(document)])),
            excluded=(*scope.excluded, *excluded),
            documents=scope.documents | {document.name},
        )


def _merged(scope: Scope, content: RulesFile, origin: str) -> dict[str, PlacedRule]:
    rules, given = dict(scope.rules), set()
    for entry in content.rules:
        if entry.id in given:
            raise ValueError(f"rules: the id '{entry.id}' is given twice. Rename one, or join the two.")
        given.add(entry.id)
        if entry.id not in rules and not entry.description:
            hint = unknown("rule", entry.id, scope.rules)
            raise ValueError(f"rules[{entry.id}]: a new rule needs a description. As a change to another: {hint}")
        rules[entry.id] = _placed(entry, rules.get(entry.id), scope.folder, origin)
    for name in content.disable:
        if name not in rules:
            raise ValueError(f"disable: {unknown('rule', name, rules)}")
        rules[name] = replace(rules[name], enabled=False)
    return rules


def _placed(entry: Rule, earlier: PlacedRule | None, folder: str, origin: str) -> PlacedRule:
    earlier = earlier or PlacedRule(entry, ())
    changes = {key: getattr(entry, key) for key in entry.model_fields_set}
    if earlier.rule.graded and "severity" in changes:
        changes.setdefault("graded", None)  # Whoever restates a severity wants the model asked for that one.
    rule = earlier.rule.model_copy(update=changes)
    _check_scope(rule)
    if changes.keys() & {"pattern", "constraints", "languages"}:
        try:
            check_pattern(rule)
        except ValueError as error:
            raise ValueError(f"rules[{rule.id}].pattern: {error}") from None
    paths = _globs(f"rules[{rule.id}].paths", entry.paths, folder) if "paths" in changes else earlier.paths
    return PlacedRule(rule, (*earlier.origins, origin), paths)


def _check_scope(rule: Rule) -> None:
    if rule.scope == "change":
        if rule.mechanical:
            raise ValueError(f"rules[{rule.id}].scope: only the model can judge a change. Remove the pattern or check.")
    elif not all(isinstance(example, str) for example in (*rule.examples.bad, *rule.examples.good)):
        raise ValueError(
            f"rules[{rule.id}].examples: expected text. Put it in quotes. An example of several files needs "
            "`scope: change`."
        )


def _globs(key: str, patterns: tuple[str, ...], folder: str) -> Globs:
    """Refuses what would silently match nothing."""
    for pattern in patterns:
        if "{" in pattern and "," in pattern:
            raise ValueError(f"{key}: gitignore style has no braces. Write '{pattern}' as a list of patterns.")
        if "\\" in pattern and "/" not in pattern and not pattern.startswith("\\"):
            raise ValueError(f"{key}: write '{pattern}' with forward slashes.")
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise ValueError(f"{key}: '!' only takes back an earlier pattern. Put '*' first.")
    try:
        if patterns:
            _compiled(patterns)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
    return Globs(patterns, folder)
