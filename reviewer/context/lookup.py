"""Finds what a name stands for, in any language: by file, then by imports and class, then by the name alone.

Where several definitions fit equally well, it finds none.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewer.context.grammars import Grammar, grammar_of
from reviewer.context.imports import Modules, is_aside, module_named, shared_depth, stem_of
from reviewer.context.names import LONGEST_LINE, Chain, Reference, Source
from reviewer.context.outline import CONSTRUCTORS, Definition, Outline, last_part
from reviewer.domain import FileChange, Match, Snapshot
from reviewer.domain.errors import ReviewerError
from reviewer.domain.filekinds import set_aside
from reviewer.secrets.masked_change import for_locating
from reviewer.secrets.masking import MASK

_SELF = ("this", "self", "Self", "cls", "static")
_SUPER = ("super", "base", "parent")
_MOST_SEARCHES = 3  # A class may lead to its base, and that to a method.
_MOST_STEPS = 6  # Through re-exports, or up through bases.
_MOST_FILES_PARSED = 6  # For one name.
_MOST_FILES_SEARCHED = 40  # For a name that the model asks about.
_DEFAULT_EXPORT = re.compile(r"^export default (?:(?:async|abstract|function|class)\W+)*(?:\w+\()?([\w$]+)", re.M)
_FILE_PRIVATE = re.compile(r"(static|private|fileprivate) ")
_AFTER_THE_NAME = re.compile(r"(?<=\w)(?<!pub)\(.*|=.*")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[a-z\d]_[a-z]")
# Methods of the standard libraries. A call on an unknown object most likely means theirs.
_COMMON = {name for kind in (str, bytes, list, dict, set) for name in dir(kind)} | set(
    """
    all any apply as_ref as_str bind build call catch clone close collect concat contains containsKey debug delete
    emit end endsWith entries equals error exists filter find first flush forEach getClass getMessage getName getValue
    has hashCode hasNext includes indexOf info insert into is_empty isEmpty iter json last len length log map match
    name next on open parse push put read reduce run send set size slice some start startsWith stream test text then
    to_string toString trim unwrap value valueOf wait warn write Close Error Get Len Lock Read Set String Write
    """.split()  # noqa: SIM905 - as a list it would take a hundred lines
)


class Target(NamedTuple):
    """A definition, by its file and its dotted name there. It may be one that the change removes."""

    path: str
    name: str


class _Module(NamedTuple):
    """What an import names, if that is no definition. It may be a library's."""

    importer: str
    path: str


_Meaning = Target | _Module | None
_Fits = Callable[[str, Definition], bool]


class Lookup:
    def __init__(self, snapshot: Snapshot, files: Sequence[FileChange] = ()) -> None:
        self.snapshot = snapshot
        # Files that are gone stay as empty ones, so that what still imports them can be found.
        self._texts = {file.vacated: "" for file in files if file.vacated and file.vacated not in snapshot.paths()}
        self._texts |= {file.path: file.new_text if file.visible is None else "" for file in files}
        self.modules = Modules({*snapshot.paths(), *self._texts}, lambda path: self.source(path).text)
        self.removed: dict[str, Outline] = {}  # By path. These are still found, unless something took their place.
        self._sources: dict[str, Source] = {}
        self._declaring: dict[tuple[Grammar, str], list[str]] = {}
        self._unimported: dict[tuple[Source, str], Target | None] = {}
        self._wanted: list[tuple[Grammar, str]] = []

    def source(self, path: str) -> Source:
        if path not in self._sources:
            text = self._texts[path] if path in self._texts else self.snapshot.read(path)
            self._sources[path] = Source(path, text or "")
        return self._sources[path]

    def secret_holders(self) -> tuple[str, ...]:
        """Returns the paths of the files, of those read so far, in which something is masked."""
        return tuple(path for path, source in self._sources.items() if MASK in source.text)

    def definitions(self, target: Target) -> list[Definition]:
        return self.source(target.path).outline.named(target.name)

    def resolve(self, uses: Sequence[tuple[Source, Reference]]) -> list[Target | None]:
        """Returns what each reference stands for. They come together, since one search serves them all."""
        targets: list[Target | None] = [None] * len(uses)
        waiting = list(range(len(uses)))
        for searches in range(_MOST_SEARCHES + 1):
            if searches:
                self._search_for_wanted()
            unsettled = []
            for place in waiting:
                source, reference = uses[place]
                wanted_before = len(self._wanted)
                meaning = self._meaning(source, reference)
                if len(self._wanted) > wanted_before:
                    unsettled.append(place)
                elif isinstance(meaning, Target):
                    targets[place] = meaning
            waiting = unsettled
        self._wanted.clear()
        return targets

    def constructor(self, made: Target) -> Target | None:
        owners = self._lineage(made)
        members = (self._in_file(path, f"{name}.{one}") for path, name in owners for one in _constructors(name))
        return next(filter(None, members), None)

    def _meaning(self, source: Source, reference: Reference) -> _Meaning:
        line, chain = reference.line, reference.chain
        if len(chain) == 1:
            return self._bare(source, chain[0], line, may_search=reference.is_called or chain[0][0].isupper())
        if whole := self._in_file(source.path, ".".join(chain)):
            return whole
        owner, name = self._qualifier(source, chain[:-1], line), chain[-1]
        if isinstance(owner, _Module):
            return self._in_module(owner, name, _MOST_STEPS)
        if owner:
            owners = self._lineage(owner)[chain[-2] in _SUPER :]
            may_search = reference.is_called or name.isupper() or source.grammar.bare_calls
            return self._member(source, owners, name, may_search=may_search)
        is_worth_a_search = reference.is_called or source.grammar.bare_calls
        return self._on_unknown_object(source, chain[-2], name) if is_worth_a_search else None

    def _qualifier(self, source: Source, chain: Chain, line: int) -> _Meaning:
        """Returns the class or module whose member follows the chain. A library's class comes as a module."""
        name = chain[-1]
        if source.path.endswith(".rs") and name in ("crate", "super"):
            return _Module(source.path, module_named(source.path, list(chain)))
        if len(chain) == 1 and name in _SELF + _SUPER and not (name in _SUPER and source.is_local(name, line)):
            owner = next(_owners(source, line), "")
            return Target(source.path, owner) if owner else None
        meaning = self._meaning(source, Reference(line, chain)) if name and len(chain) <= _MOST_STEPS else None
        if isinstance(meaning, Target) and not self._has_members(meaning):
            found = self.definitions(meaning)
            return self._class_of(self.source(meaning.path), name, found[0].start if found else 0, is_local=False)
        if meaning or not name:
            return meaning
        if len(chain) == 1 and name[0].isupper():
            return _Module(source.path, name)
        return self._class_of(source, name, line, is_local=len(chain) == 1 and source.is_local(name, line))

    def _class_of(self, source: Source, variable: str, line: int, *, is_local: bool) -> _Meaning:
        written = source.stated_class(variable, line, is_local=is_local)
        if not written or variable in written:
            return None
        meaning = self._class_named(source, written, line)
        if isinstance(meaning, Target):
            return meaning if self._has_members(meaning) else None
        return _Module(source.path, "")

    def _class_named(self, source: Source, written: Chain, line: int) -> _Meaning:
        if written == ("Self",):
            return self._qualifier(source, written, line)
        meaning = self._bare(source, written[0], line, may_search=True)
        for name in written[1:]:
            if isinstance(meaning, _Module):
                meaning = self._in_module(meaning, name, _MOST_STEPS)
            elif meaning:
                meaning = self._in_file(meaning.path, f"{meaning.name}.{name}") or meaning
        return meaning

    def _bare(self, source: Source, name: str, line: int, *, may_search: bool) -> _Meaning:
        grammar = source.grammar
        for scope in source.outline.around(line):
            is_in_scope = scope.kind == "function" or grammar.implicit_self or _only_groups(source, scope)
            inner = f"{scope.name}.{name}"
            if is_in_scope and name != scope.short_name and source.outline.named(inner):
                return Target(source.path, inner)
        imported = source.imported(name, line)
        if source.is_local(name, line) and not (imported and source.outline.enclosing(imported.lines.start)):
            return None
        if imported or source.outline.named(name):
            return self._exported(source, name, _MOST_STEPS, line)
        if grammar.implicit_self and not name[0].isupper():
            owners = [one for owner in _owners(source, line) for one in self._lineage(Target(source.path, owner))]
            if member := self._member(source, owners, name, may_search=may_search):
                return member
        return (may_search and self._without_import(source, name)) or self._in_file(source.path, name)

    def _without_import(self, source: Source, name: str) -> Target | None:
        """Looks where the language needs no import, and behind imports of all that a module holds."""
        if (source, name) in self._unimported:
            return self._unimported[source, name]
        wanted_before, found = len(self._wanted), self._within_reach(source, name)
        if len(self._wanted) == wanted_before:
            self._unimported[source, name] = found
        return found

    def _within_reach(self, source: Source, name: str) -> Target | None:
        reach, folder = source.grammar.reach, posixpath.dirname(source.path)
        if reach == "file" and not any(self._starred(source)):
            return None

        def fits(path: str, found: Definition) -> bool:
            if (reach == "folder" and posixpath.dirname(path) != folder) or _is_private(self.source(path), found):
                return False
            is_mixed_in = (
                source.grammar.implicit_self and path != source.path and last_part(found.owner) in source.words
            )
            return not found.owner or (reach == "repository" and found.kind == "class") or is_mixed_in

        namesakes = self.modules.named_after(name) if reach == "repository" and name[0].isupper() else []
        paths = [path for path in namesakes if path.endswith(source.grammar.endings)]
        return self._best(source, self._candidates(source, name, fits, paths)) or self._by_name(source, name, fits)

    def _exported(self, source: Source, name: str, steps: int, line: int = 0) -> _Meaning:
        """Returns what a name means at the top of a file."""
        if name == "default" and (default := _DEFAULT_EXPORT.search(source.text)):
            name = default[1]
        imported = source.imported(name, line)
        if any(found.signature_start not in source.import_lines for found in source.outline.named(name)):
            is_only_declared = imported and source.path.endswith(".rs")  # `mod name;`, or an `impl` for it.
            if not is_only_declared:
                return Target(source.path, name)
        if imported and steps:
            module = _Module(source.path, imported.module)
            return self._in_module(module, imported.name, steps - 1) if imported.name else module
        return None

    def _in_module(self, module: _Module, name: str, steps: int) -> _Meaning:
        importer = self.source(module.importer)
        inner = _Module(module.importer, posixpath.join(module.path, name) if module.path else "")
        if not module.path and importer.grammar.imports != "path":
            return module
        for path in self.modules.files(*module):
            if path == module.importer and module.path[0] != "/":  # A module that is named after its library.
                continue
            source = self.source(path)
            meaning = self._exported(source, name, steps) if path != module.importer else None
            meaning = meaning or self._in_file(path, f"{posixpath.basename(stem_of(path))}.{name}")
            if meaning or self.modules.files(*inner):
                return meaning or inner
            is_starred = any(self._starred(source))
            if found := (is_starred and self._without_import(source, name)) or self._in_file(path, name):
                return found
        return (importer.grammar.reach != "file" and self._in_package(importer, module.path, name)) or inner

    def _in_package(self, importer: Source, package: str, name: str) -> Target | None:
        """For languages that import from a folder or a namespace, and not from a file."""
        located = self.modules.located(importer.path, package)

        def fits(path: str, found: Definition) -> bool:
            is_there = f"/{posixpath.dirname(path)}" == located or self.source(path).package == package
            return is_there and not found.owner

        if name[0].isupper() and importer.grammar.reach == "repository":
            return self._best(importer, self._candidates(importer, name, fits, self.modules.named_after(name)))
        return self._by_name(importer, name, fits, near=located[1:]) if located[:1] == "/" or "/" in package else None

    def _member(self, user: Source, owners: Sequence[Target], name: str, *, may_search: bool) -> Target | None:
        members = [Target(path, f"{owner}.{name}") for path, owner in owners]
        if defined := [member for member in members if self.definitions(member)]:
            return min(defined, key=self._is_only_assigned)
        # Methods may stand apart from their class, as in Go, Rust, C++ and Swift.
        names = {last_part(owner.name) for owner in owners}
        if owners and may_search and user.grammar.imports not in ("python", "script"):
            near = posixpath.dirname(owners[0].path)
            return self._by_name(user, name, lambda _, found: last_part(found.owner) in names, near=near)
        return next(filter(None, (self._in_file(*member) for member in members)), None)

    def _is_only_assigned(self, member: Target) -> bool:
        """Whether it is a field that a method sets, which a base may declare."""
        first = self.definitions(member)[0]
        around = self.source(member.path).outline.enclosing(first.start)
        return first.kind == "value" and bool(around and around.owner and around.short_name not in CONSTRUCTORS)

    def _on_unknown_object(self, source: Source, variable: str, name: str) -> Target | None:
        """Takes a method whose class is named like the variable or in the file, or whose name is the only one."""
        if name in _COMMON and not variable:
            return None
        methods = self._candidates(source, name, lambda _, found: bool(found.owner) and found.kind != "class")
        alike = [method for method in methods if _is_named_like(variable, method)]
        if alike or name in _COMMON:
            return self._best(source, alike)
        if known := [method for method in methods if _owner_name(method) in source.words]:
            return known[0] if len(known) == 1 else None
        is_the_only_one = (
            len(methods) == 1 and len(self._declaring.get((source.grammar, name), ())) <= _MOST_FILES_PARSED
        )
        return methods[0] if is_the_only_one and _COMPOUND.search(name) else None

    def _lineage(self, owner: Target) -> list[Target]:
        """Returns a class and its bases, which are the other classes that its heading names."""
        lineage = [owner]
        for path, name in lineage:
            if len(lineage) > _MOST_STEPS:
                break
            source = self.source(path)
            classes = [found for found in source.outline.named(name) if found.kind == "class"]
            for found in classes[:_MOST_STEPS]:
                for written in _bases(source, found):
                    base = self._class_named(source, written, found.start - 1)
                    if isinstance(base, Target) and base not in lineage:
                        lineage.append(base)
        return lineage

    def _has_members(self, target: Target) -> bool:
        found = self.definitions(target) or self.removed.get(target.path, Outline()).named(target.name)
        return not found or any(one.kind == "class" for one in found)

    def _in_file(self, path: str, name: str) -> Target | None:
        is_there = self.source(path).outline.named(name) or (path in self.removed and self.removed[path].named(name))
        return Target(path, name) if is_there else None

    def _starred(self, source: Source) -> Iterator[str]:
        for found in source.imports:
            if found.name == "*":
                yield from self.modules.files(source.path, found.module)

    def _by_name(self, source: Source, name: str, fits: _Fits, near: str | None = None) -> Target | None:
        return self._best(source, self._candidates(source, name, fits, near=near), near)

    def _candidates(
        self, source: Source, name: str, fits: _Fits, paths: Sequence[str] | None = None, near: str | None = None
    ) -> list[Target]:
        """Returns the fitting definitions of a name in the likeliest of some files: by default, those that have one."""
        removed = {path: outline for path, outline in self.removed.items() if paths is None or path in paths}
        if paths is None:
            if (source.grammar, name) not in self._declaring:
                self._wanted.append((source.grammar, name))
            paths = self._declaring.get((source.grammar, name), ())
        usable = [path for path in paths if is_aside(source.path) or not is_aside(path)]
        likeliest = sorted(usable, key=lambda path: self._closeness(source, path, near), reverse=True)
        outlines = {path: self.source(path).outline for path in likeliest[:_MOST_FILES_PARSED]}
        present = _fitting(outlines, name, fits)
        names = {target.name for target in present}
        gone = (target for target in _fitting(removed, name, fits) if target.path.endswith(source.grammar.endings))
        return present + [target for target in gone if target.name not in names]

    def _best(self, source: Source, targets: Sequence[Target], near: str | None = None) -> Target | None:
        ranks = [self._closeness(source, target.path, near) for target in targets]
        return targets[ranks.index(max(ranks))] if ranks and ranks.count(max(ranks)) == 1 else None

    def _closeness(self, source: Source, path: str, near: str | None) -> tuple[bool, bool, bool, bool, int]:
        folder, stem = posixpath.dirname(path), f"/{stem_of(path)}"
        is_imported = stem.endswith(source.imported_paths) or f"/{folder}".endswith(source.imported_paths)
        own_folder = posixpath.dirname(source.path)
        depth = shared_depth(folder, own_folder) + (folder == own_folder)
        return folder == near, path == source.path, is_imported, not is_aside(path), depth

    def _search_for_wanted(self) -> None:
        names: dict[Grammar, set[str]] = defaultdict(set)
        for grammar, name in self._wanted:
            names[grammar].add(name)
        self._wanted.clear()
        for grammar, own in names.items():
            self._declaring |= {(grammar, name): [] for name in own}
            for name, path in dict.fromkeys(_declarations(for_locating(self.snapshot), grammar, own)):
                self._declaring[grammar, name].append(path)


def _declarations(snapshot: Snapshot, grammar: Grammar, names: set[str]) -> Iterator[tuple[str, str]]:
    """Yields a name and a path for each line that looks as if it defines one of the names."""
    pattern = rf"^[ \t]*+{grammar.declaration}({'|'.join(map(re.escape, sorted(names)))})(?![\w.?!-])"
    globs = [f"*{ending}" for ending in grammar.endings]
    try:
        matches = snapshot.search([pattern], mode="regex", globs=globs)
    except ReviewerError:  # This git has no regular expressions, or took too long. Words give the same, more slowly.
        matches = snapshot.search(sorted(names), mode="word", globs=globs)
    declares = re.compile(pattern)
    for match in matches:
        if len(match.text) <= LONGEST_LINE and not set_aside(match.path) and declares.match(match.text):
            for name in names.intersection(re.findall(grammar.name, _AFTER_THE_NAME.sub("", match.text))):
                yield name, match.path


def _fitting(outlines: Mapping[str, Outline], name: str, fits: _Fits) -> list[Target]:
    found = ((path, one) for path, outline in outlines.items() for one in outline.ending_in(name))
    return list(dict.fromkeys(Target(path, one.name) for path, one in found if fits(path, one)))


def _owners(source: Source, line: int) -> Iterator[str]:
    """Yields the classes that a line is in, the innermost first. A method may name its own, as in `Cart::total`."""
    inner = source.outline.enclosing(line)
    name = inner.name if inner else ""
    while name:
        named = source.outline.named(name)
        if last_part(name) != "this" and not any(one.kind == "function" or _only_groups(source, one) for one in named):
            yield name
        name = name.rpartition(".")[0]


def _is_private(source: Source, found: Definition) -> bool:
    """Whether only its own file can use it. Of a removed definition, nothing is known."""
    if found not in source.outline.named(found.name):
        return False
    if source.grammar.imports == "script":
        return not re.search(rf"\bexport\b[^;=(]{{0,2000}}\b{re.escape(found.short_name)}\b|\bexports\b", source.text)
    return bool(_FILE_PRIVATE.match(source.lines[found.signature_start - 1])) and not source.path.endswith(".h")


def _only_groups(source: Source, scope: Definition) -> bool:
    """Whether it is a namespace or a suite of tests, whose names are in scope without `this`."""
    return scope.name.endswith(")") or bool(re.search(r"\b(mod|namespace) ", source.code[scope.signature_start - 1]))


def _bases(source: Source, found: Definition) -> Iterator[Chain]:
    heading = " ".join(source.code[number - 1] for number in found.signature).partition("{")[0]
    heading = re.sub(r"<[^<>]*>|\[[^\[\]]*\]|@\w+|\w+ *=[^,)]*", " ", heading)
    if source.grammar.imports != "python":  # Brackets hold a constructor's parameters.
        heading = re.sub(r"\([^()]*\)", " ", heading)
    for written in re.findall(r"(?<![\w.])(?:\w+(?:\.|::))*_?[A-Z]\w*", heading):
        if written != found.short_name:
            yield tuple(re.findall(r"\w+", written))


def _constructors(owner: str) -> tuple[str, ...]:
    return (*CONSTRUCTORS, last_part(owner))


def _owner_name(method: Target) -> str:
    return last_part(method.name.rpartition(".")[0])


def _is_named_like(variable: str, method: Target) -> bool:
    word, owner = (name.lower().replace("_", "").removesuffix("s") for name in (variable, _owner_name(method)))
    if len(word) < 3 or last_part(method.name) in _COMMON:
        return bool(word) and word == owner
    return owner.startswith(word) or owner.endswith(word) or word.endswith(owner)


def find_definitions(
    name: str, mentions: Sequence[Match], snapshot: Snapshot
) -> tuple[list[tuple[str, Definition]], bool]:
    """Returns what a name such as `load` or `Cart::total` may mean, and whether that has all of the name."""
    *owners, word = name_parts(name)
    owner, lookup = owners[-1] if owners else "", Lookup(snapshot)
    declaring = {match.path for match in mentions if is_declaration(match, word)}
    paths = sorted(
        dict.fromkeys(match.path for match in mentions if grammar_of(match.path).functions),
        key=lambda path: (path not in declaring, path in declaring and owner not in lookup.source(path).text),
    )
    namesakes = [
        (path, found)
        for path in paths[:_MOST_FILES_SEARCHED]
        for spelt in (word, f"#{word}")
        for found in lookup.source(path).outline.ending_in(spelt)
    ]
    # A function or a class is what is meant, before the fields that share its name.
    members = [(path, found) for path, found in namesakes if owner and last_part(found.owner) == owner]
    in_module = [(path, found) for path, found in namesakes if not found.owner and owner in re.split("[/.]", path)]
    exact = members or in_module
    chosen = exact or namesakes
    return [one for one in chosen if one[1].kind != "value" or not one[1].owner] or chosen, bool(exact or not owner)


def name_parts(name: str) -> list[str]:
    return re.findall(r"\w[\w$]*(?:-\w+)*\??", name) or [name]


def is_declaration(match: Match, name: str) -> bool:
    pattern = rf"[ \t]*+{grammar_of(match.path).declaration}{re.escape(name)}(?![\w.?!-])"
    return bool(re.match(pattern, match.text[:LONGEST_LINE]))
