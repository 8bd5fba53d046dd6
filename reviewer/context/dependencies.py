"""Says which parts of a change bear on each other, so that a push is reviewed wherever it could matter.

Parts are tied by the names that they share. That needs no parser, so it holds in every language. A tie too many costs
a request, and a tie too few a wrong verdict, so doubt makes a tie.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reviewer.context.names import code_names_in, file_names, names_in, quoted_names_in, without_remarks
from reviewer.domain import FileChange, Finding, Unit, digest
from reviewer.domain.filekinds import is_prose
from reviewer.domain.languages import language_of
from reviewer.domain.tokens import plain_form

_MOST_FILES = 3  # A name that more files offer says little by itself.
_MOST_STRINGS = 20  # Likewise a string that more parts hold.
_MOST_FOLLOWED = 300  # A unit that reaches more parts than this depends on the whole change.
_ANYWHERE = ""  # The qualifier that every part has.
_PATH_IN_PROSE = re.compile(r"""[^\s`'",;:()]*\w""")


@dataclass(frozen=True, eq=False)
class _Part:
    """A unit, or a changed file that has none, or a path that is gone."""

    path: str
    digest: str
    offers: frozenset[str]  # Names whose meaning it changes.
    uses: frozenset[str]  # Names in it, in its background and in the top-level lines that it uses.
    changed: frozenset[str]  # Names on its changed lines.
    unit: Unit | None = None
    is_code: bool = False  # Whether it changes more than prose, comments and blank lines.

    @cached_property
    def qualifiers(self) -> frozenset[str]:
        """What tells its names from their namesakes: its file, its folder and its class."""
        owner = self.unit.symbol.split(".")[-2:-1] if self.unit else []
        folder = posixpath.basename(posixpath.dirname(self.path))
        return file_names(self.path) | {_ANYWHERE, self.path, folder, *owner}


class _Offers:
    """Finds the parts that a name can mean. One that is common counts only together with a qualifier."""

    def __init__(self, parts: Iterable[_Part]) -> None:
        every: dict[tuple[str, str], list[_Part]] = defaultdict(list)
        for part in parts:
            for name in part.offers:
                for qualifier in part.qualifiers:
                    every[name, qualifier].append(part)
        self._parts: dict[str, dict[str, list[_Part]]] = defaultdict(dict)
        for (name, qualifier), offering in every.items():
            is_common_string = name.startswith('"') and len(offering) > _MOST_STRINGS
            if _are_few(offering) and not is_common_string:
                self._parts[name][qualifier] = offering[: _MOST_FOLLOWED + 2]

    def meant_by(self, names: frozenset[str], qualifiers: frozenset[str]) -> set[_Part]:
        meant: set[_Part] = set()
        for name in names:
            if qualified := self._parts.get(name):
                for qualifier in [_ANYWHERE] if _ANYWHERE in qualified else qualified.keys() & qualifiers:
                    meant.update(qualified[qualifier])
        return meant


class Dependencies:
    def __init__(self, units: Sequence[Unit], files: Iterable[FileChange]) -> None:
        self._of_unit = {unit: _unit_part(unit) for unit in units}
        with_units = {unit.path for unit in units}
        parts = list(self._of_unit.values())
        for file in files:
            if file.path not in with_units:
                parts.append(_file_part(file))
            elif file.deleted or file.old_path not in (None, file.path):
                parts.append(_vanished_path(file))
        self.whole_digest = _digest_of(parts)
        self._order = {part: place for place, part in enumerate(parts)}
        self._offers = _Offers(parts)
        self._used = {part: self._offers.meant_by(part.uses, part.uses | part.qualifiers) for part in parts}
        self._users: dict[_Part, list[_Part]] = defaultdict(list)
        self._setup_by_name = _setup_by_name(parts)
        self._in_file: dict[str, list[_Part]] = defaultdict(list)
        self._top_level: dict[str, list[_Part]] = defaultdict(list)
        self._setup_by_word: dict[str, list[_Part]] = defaultdict(list)
        self._tied: dict[_Part, list[_Part]] = {}
        for part in parts:
            self._index(part)

    def _index(self, part: _Part) -> None:
        self._in_file[part.path].append(part)
        for used in self._used[part]:
            self._users[used].append(part)
        if part.unit and part.is_code and not part.unit.surroundings.is_function:
            self._top_level[part.path].append(part)
        if _is_setup(part):
            for word in _words_in(part.path.rpartition(".")[0] or part.path):
                self._setup_by_word[word].append(part)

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
        return _digest_of(self._named(code_names_in(prose), prose, (), frozenset()))

    def _around_finding(self, finding: Finding, unit: Unit) -> list[_Part]:
        """Returns what a finding speaks of, and the users of its unit: a guard in any of those can cure it."""
        names = names_in(finding.quote) | code_names_in(finding.message)
        own = self._of_unit.get(unit)
        qualifiers = own.uses | own.qualifiers if own else frozenset()
        around = self._named(names, finding.message, {place.path for place in finding.related}, qualifiers)
        around.update(user for user in (self._users[own] if own else ()) if user.unit)
        return sorted(around, key=self._order.__getitem__)

    def _named(
        self, names: frozenset[str], prose: str, named_paths: Collection[str], qualifiers: frozenset[str]
    ) -> set[_Part]:
        around = self._offers.meant_by(names, qualifiers | names_in(prose))
        for name in names:
            around.update(self._setup_by_name.get(name, ()))
        for path in {*named_paths, *_PATH_IN_PROSE.findall(prose)}:
            around.update(self._in_file.get(path, ()))
        for word in _words_in(prose):  # "There is no migration" is cured by a file in migrations/.
            around.update(self._setup_by_word.get(word, ()))
        return around

    def _tied_to(self, start: _Part) -> list[_Part]:
        """Returns what a part uses, however indirectly; its file's top level; and the changed lines that use it."""
        if start not in self._tied:
            tied = {start, *self._top_level[start.path][: _MOST_FOLLOWED + 2]}
            nearest = {start, *(part for part in tied if not part.changed.isdisjoint(start.uses))}
            while nearest and len(tied) <= _MOST_FOLLOWED + 1:
                used = set().union(*(self._used[part] for part in nearest)) - tied
                tied |= used
                nearest = {part for part in used if _leads_on(part, start)}
            callers = (user for user in self._users[start] if not user.changed.isdisjoint(start.offers))
            tied.update(islice(callers, _MOST_FOLLOWED + 2))
            self._tied[start] = sorted(tied - {start}, key=self._order.__getitem__)
        return self._tied[start]


def _leads_on(part: _Part, start: _Part) -> bool:
    """Whether what a part uses matters to its user. The words of a manifest or a script of another kind do not."""
    if part.unit and part.unit.surroundings.is_parsed:
        return True
    return language_of(part.path) == language_of(start.path)


def _setup_by_name(parts: Iterable[_Part]) -> dict[str, list[_Part]]:
    """Returns, for each name that is not common, the declarations, manifests, migrations and tests that change it."""
    changing: dict[str, list[_Part]] = defaultdict(list)
    for part in parts:
        for name in part.changed:
            changing[name].append(part)
    setup = {}
    for name, own in changing.items():
        if len(own) <= _MOST_FOLLOWED and _are_few(own):
            setup[name] = list(filter(_is_setup, own))
    return setup


def _are_few(parts: Iterable[_Part]) -> bool:
    paths = set()
    for part in parts:
        paths.add(part.path)
        if len(paths) > _MOST_FILES:
            return False
    return True


def _is_setup(part: _Part) -> bool:
    """Whether it is anything but an ordinary function: a declaration, a manifest, a migration, a test."""
    is_function = part.unit is not None and part.unit.surroundings.is_function
    return not is_function or any(step in part.path.lower() for step in ("migrat", "test", "spec"))


def _words_in(text: str) -> set[str]:
    return {word.removesuffix("s") for word in names_in(text.lower())}


def _digest_of(parts: Iterable[_Part]) -> str:
    return digest(sorted(part.digest for part in parts))


def _unit_part(unit: Unit) -> _Part:
    around = unit.surroundings
    changed = "\n".join(line.text for line in unit.lines if line.changed)
    if around.is_parsed and not around.is_function and not plain_form(changed, language_of(unit.path)):
        changed = ""  # Comments between functions bear on none of them.
    texts = ["\n".join(line.text for line in unit.lines)]
    for lines in (around.used, *(item.lines for item in unit.background)):
        texts.append("\n".join(text for _, text in lines))
    if is_prose(unit.path):
        names = code_names_in(changed)
        return _Part(unit.path, unit.code_digest, frozenset(), code_names_in("\n".join(texts)), names, unit)
    text, is_code = "\n".join(map(without_remarks, texts)), bool(changed.strip())
    strings = _as_strings(quoted_names_in(changed))
    offers = around.defines | around.affects | strings
    if not around.is_parsed:
        offers |= names_in(without_remarks(changed)) | file_names(unit.path)
    if is_code and not around.is_function:
        offers |= _as_modules(file_names(unit.path))
    own_name = {unit.symbol.rpartition(".")[2]} if around.is_function else set()
    uses = (names_in(text) | around.needs) - own_name
    uses |= _as_strings(quoted_names_in(text) | (around.defines - own_name))
    uses |= _as_modules(names_in("\n".join(line for _, line in around.used)))
    for name in own_name:
        # A method depends on the one that it overrides, and a wrapper on the namesake that it calls.
        offers |= {".".join(unit.symbol.split(".")[-2:])}
        uses |= {f"{base}.{name}" for base in around.needs}
        if re.search(rf"(\.|::|->){re.escape(name)}\b", text):
            uses |= {name}
    on_changed_lines = (names_in(changed) - own_name) | strings
    return _Part(unit.path, unit.code_digest, offers, uses, on_changed_lines, unit, is_code=is_code)


def _as_modules(names: Iterable[str]) -> frozenset[str]:
    """A file's top level is tied to the code that imports the file, but not to every variable of its name."""
    return frozenset(f"/{name}" for name in names)


def _as_strings(names: Iterable[str]) -> frozenset[str]:
    """A name in a string is tied to other strings and to a field of that name, but not to every such variable."""
    return frozenset(f'"{name}' for name in names)


def _file_part(file: FileChange) -> _Part:
    """A skipped file, such as a lock file, still bears on the code that names it or what it holds."""
    lines = [line.mark + line.text for line in file.lines() if line.changed]
    names = names_in("\n".join(lines))
    offers = file_names(file.path) | file_names(file.old_path or file.path)
    return _Part(file.path, digest(file.path, file.old_path, file.deleted, lines), offers, names, names)


def _vanished_path(file: FileChange) -> _Part:
    """A deletion or a renaming bears on the code that imports the file, whatever lines it changes."""
    offers = _as_modules(file_names(file.path) | file_names(file.old_path or file.path))
    return _Part(file.path, digest(file.path, file.old_path, file.deleted), offers, frozenset(), frozenset())
