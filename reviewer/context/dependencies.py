"""Says which parts of a change bear on each other, so that a push is reviewed wherever it could matter.

Parts are tied by the names that they share. That needs no parser, so it holds in every language. A tie too many costs
a request, and a tie too few a wrong verdict, so doubt makes a tie.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from reviewer.context.names import code_names_in, file_names, names_in, quoted_names_in
from reviewer.domain import FileChange, Finding, Unit, digest
from reviewer.domain.filekinds import is_prose
from reviewer.domain.languages import language_of
from reviewer.domain.tokens import plain_form

_MOST_FILES = 3  # A name that more files offer says little by itself.
_MOST_FOLLOWED = 300  # A unit that reaches more parts than this depends on the whole change.


@dataclass(frozen=True, eq=False)
class _Part:
    """A unit, or a changed file that has none."""

    path: str
    digest: str
    offers: frozenset[str]  # Names whose meaning it changes.
    uses: frozenset[str]  # Names in it, in its background and in the top-level lines that it uses.
    changed: frozenset[str]  # Names on its changed lines.
    unit: Unit | None = None
    is_code: bool = False  # Whether it changes more than prose, comments and blank lines.


class Dependencies:
    def __init__(self, units: Sequence[Unit], files: Iterable[FileChange]) -> None:
        self._of_unit = {unit: _unit_part(unit) for unit in units}
        with_units = {unit.path for unit in units}
        self._parts = [*self._of_unit.values(), *(_file_part(file) for file in files if file.path not in with_units)]
        self._offering: dict[str, list[_Part]] = defaultdict(list)
        self._changing: dict[str, list[_Part]] = defaultdict(list)
        self._top_level: dict[str, list[_Part]] = defaultdict(list)
        self._used: dict[_Part, set[_Part]] = {}
        for part in self._parts:
            for name in part.offers:
                self._offering[name].append(part)
            for name in part.changed:
                self._changing[name].append(part)
            if part.unit and part.is_code and not part.unit.surroundings.is_function:
                self._top_level[part.path].append(part)
        self.whole_digest = _digest_of(self._parts)

    def digest_of(self, unit: Unit) -> str:
        """Returns a hash of the unit and of all that it depends on, wherever in their files they are."""
        parts = self._tied_to(self._of_unit[unit])
        others = self.whole_digest if len(parts) > _MOST_FOLLOWED else _digest_of(parts)
        return digest(unit.digest, [text for _, text in unit.surroundings.used], others)

    def units_for(self, unit: Unit) -> list[Unit]:
        """Returns the other units that it depends on."""
        return [part.unit for part in self._tied_to(self._of_unit[unit]) if part.unit] if unit in self._of_unit else []

    def refers_to(self, unit: Unit, path: str) -> bool:
        """Whether the unit has anything to do with a file."""
        part = self._of_unit[unit]
        paths = {unit.path, *(item.path for item in unit.background), *(one.path for one in self._tied_to(part))}
        return path in paths or not part.uses.isdisjoint(file_names(path))

    def digest_around(self, finding: Finding, unit: Unit) -> str:
        """Returns a hash of the parts that could cure or confirm a finding in a unit."""
        return _digest_of(self._around_finding(finding, unit))

    def units_around(self, finding: Finding, unit: Unit) -> list[Unit]:
        return [part.unit for part in self._around_finding(finding, unit) if part.unit]

    def digest_of_named(self, prose: str) -> str:
        """Returns a hash of the parts that a sentence speaks of."""
        return _digest_of(self._named(code_names_in(prose), prose, ()))

    def _around_finding(self, finding: Finding, unit: Unit) -> list[_Part]:
        """Returns what a finding speaks of, and the users of its unit: a guard in any of those can cure it."""
        names = names_in(finding.quote) | code_names_in(finding.message)
        named = self._named(names, finding.message, {place.path for place in finding.related})
        own = self._of_unit.get(unit)
        return [part for part in self._parts if part in named or (part.unit and own in self._used_by(part))]

    def _named(self, names: frozenset[str], prose: str, named_paths: Collection[str]) -> set[_Part]:
        words = {_singular(word) for word in names_in(prose.lower())}
        around = {part for name in names for part in self._offering.get(name, ())}
        for name in names:
            if len({part.path for part in self._changing.get(name, ())}) <= _MOST_FILES:
                around.update(part for part in self._changing.get(name, ()) if _is_setup(part))
        for part in self._parts:
            # "There is no migration" is cured by a file in migrations/.
            steps = {_singular(step) for step in names_in(part.path.lower().rpartition(".")[0] or part.path.lower())}
            if part.path in named_paths or part.path in prose or (_is_setup(part) and steps & words):
                around.add(part)
        return around

    def _tied_to(self, start: _Part) -> list[_Part]:
        """Returns what a part uses, however indirectly; its file's top level; and the changed lines that use it."""
        tied = dict.fromkeys([start, *self._top_level.get(start.path, ())])
        waiting = [start, *(part for part in tied if not part.changed.isdisjoint(start.uses))]
        while waiting and len(tied) <= _MOST_FOLLOWED + 1:
            for part in self._used_by(waiting.pop()):
                if part not in tied:
                    tied[part] = None
                    waiting.append(part)
        for name in start.offers:
            tied |= {user: None for user in self._changing.get(name, ()) if start in self._used_by(user)}
        del tied[start]
        return sorted(tied, key=lambda part: (part.path, part.unit.lines[0].number if part.unit else 0))

    def _used_by(self, user: _Part) -> set[_Part]:
        if user not in self._used:
            used = set()
            for name in user.uses & self._offering.keys():
                offering = self._offering[name]
                if len({part.path for part in offering}) > _MOST_FILES:
                    offering = [part for part in offering if _is_within_reach(part, user)]
                used.update(offering)
            self._used[user] = used
        return self._used[user]


def _is_within_reach(part: _Part, user: _Part) -> bool:
    return part.path == user.path or user.uses >= file_names(part.path) > frozenset()


def _is_setup(part: _Part) -> bool:
    """Whether it is anything but an ordinary function: a declaration, a manifest, a migration, a test."""
    is_function = part.unit is not None and part.unit.surroundings.is_function
    return not is_function or any(step in part.path.lower() for step in ("migrat", "test", "spec"))


def _singular(word: str) -> str:
    return word.removesuffix("s")


def _digest_of(parts: Iterable[_Part]) -> str:
    return digest(sorted(part.digest for part in parts))


def _unit_part(unit: Unit) -> _Part:
    around = unit.surroundings
    changed = "\n".join(line.text for line in unit.lines if line.changed)
    if around.is_parsed and not around.is_function and not plain_form(changed, language_of(unit.path)):
        changed = ""  # Comments between functions bear on none of them.
    texts = [line.text for line in unit.lines]
    texts += [text for _, text in around.used]
    texts += [text for item in unit.background for _, text in item.lines]
    if is_prose(unit.path):
        names = code_names_in(changed)
        return _Part(unit.path, unit.code_digest, frozenset(), code_names_in("\n".join(texts)), names, unit)
    offers = around.defines | _as_strings(quoted_names_in(changed))
    if not around.is_parsed:
        offers |= names_in(changed) | file_names(unit.path)
    own_name = {unit.symbol.rpartition(".")[2]} if around.is_function else set()
    uses = names_in("\n".join(texts)) - own_name
    uses |= _as_strings(quoted_names_in("\n".join(texts)) | (around.defines - own_name))
    on_changed_lines = (names_in(changed) - own_name) | _as_strings(quoted_names_in(changed))
    return _Part(unit.path, unit.code_digest, offers, uses, on_changed_lines, unit, is_code=bool(changed.strip()))


def _as_strings(names: Iterable[str]) -> frozenset[str]:
    """A name in a string is tied to other strings and to a field of that name, but not to every such variable."""
    return frozenset(f'"{name}' for name in names)


def _file_part(file: FileChange) -> _Part:
    """A skipped file, such as a lock file, still bears on the code that names it or what it holds."""
    lines = [line.mark + line.text for line in file.lines() if line.changed]
    names = names_in("\n".join(lines))
    offers = file_names(file.path) | file_names(file.old_path or file.path)
    return _Part(file.path, digest(file.path, file.old_path, file.deleted, lines), offers, names, names)
