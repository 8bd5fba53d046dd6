"""Finds the uses that remain when a function's contract or a constant's value changes."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from reviewer.context.cutting import Piece
from reviewer.context.outline import CONSTRUCTORS, LONGEST_LINE, Definition, Kind, Outline, Target, Use, by_line
from reviewer.context.paths import is_aside, shared_depth
from reviewer.context.polyglot.grammars import GRAMMARS
from reviewer.context.workspace import Workspace
from reviewer.domain import Background, FileChange, Match
from reviewer.domain.filekinds import set_aside
from reviewer.domain.languages import language_of

MOST_CALLERS = 5
MOST_IN_ONE_FILE = 3
MOST_FILES_READ = 40
MOST_FILES_PARSED = 6
LONGEST_CALL = 10  # Lines.
LINES_AFTER = 2  # They show what is done with the result.
SHORT_CALLER = 12  # Lines. Up to this length, it is shown whole.
MOST_CONTRACTS = 3  # Of one run of lines.

_WORD = re.compile(r"[\w$]+")
_EXIT = re.compile(r"\b(return|raise|yield|throw|panic)\b")
_DECLARATION = re.compile(r"\b(?:def|func|fn|fun|function) (?:\([^()]*\) )?([\w$]+)")
_HANDLER = re.compile(r"\s*(\} )?(except|catch|rescue)\b")
_BUILT_IN_METHODS = {name for kind in (str, bytes, list, dict, set) for name in dir(kind)}


class Contract(NamedTuple):
    """A definition whose users may have to follow it."""

    target: Target
    kind: Kind
    is_gone: bool

    @property
    def word(self) -> str:
        """What a call site says."""
        owner, _, name = self.target.name.rpartition(".")
        return owner.rpartition(".")[2] if name in CONSTRUCTORS and owner else name

    @property
    def relation(self) -> str:
        if self.is_gone:
            return f"still uses {self.word}, which is gone"
        return f"caller of {self.word}" if self.kind == "function" else f"uses {self.word}"


def changed_contracts(piece: Piece, old: Outline, new: Outline) -> list[Contract]:
    """What lost its name; a function whose signature, returns or raises changed; a changed constant or field."""
    if language_of(new.path) not in GRAMMARS:
        return []
    if piece.old or piece.new:
        is_same = not piece.old or (piece.new and _terms(old, [piece.old]) == _terms(new, [piece.new]))
        changed = [piece.old] if piece.old and not (is_same and new.named(piece.old.name)) else []
    else:
        shown = {line.old for line in piece.unit.lines}
        changed = [
            found
            for found in old.definitions
            if found.kind in ("value", "class")
            and found.signature_start in shown
            and (not new.named(found.name) or (found.kind == "value" and _is_revalued(found.name, old, new)))
        ]
    contracts = (
        Contract(Target(new.path, found.name), found.kind, not new.named(found.name))
        for found in changed
        if _WORD.fullmatch(found.short_name)
    )
    return list(dict.fromkeys(contracts))[:MOST_CONTRACTS]


def _is_revalued(name: str, old: Outline, new: Outline) -> bool:
    return _terms(old, old.named(name)) != _terms(new, new.named(name))


def _terms(outline: Outline, definitions: Sequence[Definition]) -> list[str]:
    """Decorators, signatures, values and the statements that leave a function, whatever their layout."""
    numbers: list[int] = []
    for found in definitions:
        numbers += filter(outline.is_decorator, range(found.start, found.signature_start))
        numbers += found.signature
        for number, text in outline.numbered(range(found.docstring_end + 1, found.end + 1)):
            if not text.lstrip().startswith(("#", "//", "*")) and (found.kind == "value" or _EXIT.search(text)):
                numbers += range(number, _statement_end(outline, number) + 1)
    return [word for _, text in outline.numbered(numbers) for word in re.findall(r"\w+|[^\s,]", text)]


def _statement_end(outline: Outline, number: int) -> int:
    depth = 0
    for end, text in outline.numbered(range(number, number + LONGEST_CALL)):
        depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
        if depth <= 0:
            return end
    return min(number + LONGEST_CALL - 1, len(outline.lines))


class Callers:
    def __init__(self, contracts: Sequence[Contract], files: Sequence[FileChange], workspace: Workspace) -> None:
        self._workspace = workspace
        self._added = {file.path: file.added for file in files}
        words = {contract.word for contract in contracts}
        endings = {ending for contract in contracts for ending in _endings(contract.target.path)}
        globs = sorted(f"*{ending}" for ending in endings)
        self._mentions: dict[str, dict[str, list[Match]]] = defaultdict(lambda: defaultdict(list))
        self._declarations: Counter[str] = Counter()
        self._ranked: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
        for match in workspace.snapshot.search(sorted(words), mode="word", globs=globs):
            if len(match.text) <= LONGEST_LINE and not (is_aside(match.path) and set_aside(match.path)):
                self._declarations.update(_DECLARATION.findall(match.text))
                for word in words.intersection(_WORD.findall(match.text)):
                    self._mentions[word][match.path].append(match)

    def of(self, contract: Contract) -> list[Background]:
        """Sure ones before possible ones, the project's own code before tests, and near before far."""
        self._workspace.make_room()
        sure: list[Background] = []
        possible: list[Background] = []
        is_unique = self._is_unique(contract)
        for path in islice(self._likely_files(contract, is_unique), MOST_FILES_PARSED):
            outline = self._workspace.outline(path)
            uses = self._uses(outline, contract, self._mentions[contract.word][path])
            calls = [use for use in uses if contract.target in use.targets]
            calls = [use for use in calls if use.role != "import"] or (calls if contract.is_gone else [])
            sure += _sites(outline, calls, contract.relation)
            unknown = [
                use for use in uses if use.role == "call" and use not in calls and _may_mean(use, contract, is_unique)
            ]
            possible += _sites(outline, unknown, f"possible caller of {contract.word}, matched by name only")
            if len(sure) >= MOST_CALLERS:
                break
        return (sure + possible)[:MOST_CALLERS]

    def _is_unique(self, contract: Contract) -> bool:
        """Whether no other function has the name, so that a call on an unknown object probably means this one."""
        is_method = contract.kind == "function" and contract.target.name.endswith(f".{contract.word}")
        others = self._declarations[contract.word] - (not contract.is_gone)
        return is_method and others <= 0 and contract.word not in _BUILT_IN_METHODS

    def _likely_files(self, contract: Contract, is_unique: bool) -> Iterator[str]:
        home, mentions = contract.target.path, self._mentions[contract.word]
        owner = contract.target.name.rpartition(".")[0].rpartition(".")[2]
        _, folder, endings = key = (contract.word, posixpath.dirname(home), _endings(home))
        if key not in self._ranked:
            paths = (path for path in mentions if path.endswith(endings))
            self._ranked[key] = sorted(paths, key=lambda path: (is_aside(path), -shared_depth(path, folder), path))
        if home in mentions:
            yield home
        for path in self._ranked[key][:MOST_FILES_READ]:
            # Reading is cheap and parsing is not. A common method is looked for only where its class is named.
            if path != home and (is_unique or owner in self._workspace.text(path)):
                yield path

    def _uses(self, outline: Outline, contract: Contract, matches: Sequence[Match]) -> list[Use]:
        """Those that the change leaves alone, outside the definition itself."""
        renaming = re.compile(rf"\b{re.escape(contract.word)} as (\w+)")
        aliases = {alias for match in matches for alias in renaming.findall(match.text)}
        numbers = {match.line for match in matches}
        numbers.update(
            n for n, text in enumerate(outline.lines if aliases else (), 1) if any(a in text for a in aliases)
        )
        names = {contract.word, *aliases}
        numbers -= self._added.get(outline.path, set())
        if outline.path == contract.target.path:
            numbers -= by_line(outline.named(contract.target.name)).keys()
        return self._workspace.uses(outline, numbers, names.__contains__)


def _endings(path: str) -> tuple[str, ...]:
    return tuple(GRAMMARS[language_of(path) or ""].family.split())


def _may_mean(use: Use, contract: Contract, is_unique: bool) -> bool:
    """For a call on an unknown object, or into a file that the language's imports are not followed to."""
    named = [target.name for target in use.targets if target.name and not target.path]
    return contract.target.name in named if use.targets else is_unique


def _sites(outline: Outline, uses: Sequence[Use], relation: str) -> Iterator[Background]:
    for use in list({use.line: use for use in uses}.values())[:MOST_IN_ONE_FILE]:
        around = outline.enclosing(use.line)
        call = range(use.line, _statement_end(outline, use.line) + 1)
        numbers = [*call, *(_setting(outline, around, call) if around and around.kind == "function" else ())]
        name = around.name if around else ""
        yield Background(outline.path, name, relation, outline.numbered(numbers), outline.numbered([use.line]))


def _setting(outline: Outline, caller: Definition, call: range) -> Iterator[int]:
    """What a caller does with the result, and which errors it expects."""
    yield caller.signature_start
    if caller.end - caller.docstring_end <= SHORT_CALLER:
        yield from caller.signature
        yield from range(caller.docstring_end + 1, caller.end + 1)
        return
    yield from range(max(call.start - 1, caller.start), min(call.stop + LINES_AFTER, caller.end + 1))
    depth = _indent(outline.lines[call.start - 1])
    for number, text in outline.numbered(range(call.stop, caller.end + 1)):
        if _HANDLER.match(text) and _indent(text) < depth:
            yield number
        elif text.strip() and _indent(text) < depth:
            depth = _indent(text)


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
