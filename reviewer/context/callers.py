"""Finds the call sites that remain when a function's contract changes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from reviewer.context.cutting import Piece
from reviewer.context.outline import CONSTRUCTORS, Definition, Outline, Target, Use
from reviewer.context.paths import is_aside, shared_depth
from reviewer.context.polyglot.grammars import GRAMMARS
from reviewer.context.workspace import Workspace
from reviewer.domain import Background, FileChange, Match
from reviewer.filekinds import set_aside
from reviewer.languages import language_of

MOST_CALLERS = 5
MOST_IN_ONE_FILE = 3
MOST_FILES_READ = 40
MOST_FILES_PARSED = 6
LONGEST_CALL = 10  # Lines.
LINES_AFTER = 2  # They show what is done with the result.
LONGEST_LINE = 500

_WORD = re.compile(r"[\w$]+")
_EXIT = re.compile(r"\b(return|raise|yield|throw|panic)\b")
_BUILT_IN_METHODS = {name for kind in (str, bytes, list, dict, set) for name in dir(kind)}


class Contract(NamedTuple):
    """A function whose callers may have to follow it."""

    target: Target
    is_gone: bool

    @property
    def word(self) -> str:
        """What a call site says."""
        owner, _, name = self.target.name.rpartition(".")
        return owner.rpartition(".")[2] if name in CONSTRUCTORS and owner else name


def changed_contract(piece: Piece, old: Outline, new: Outline) -> Contract | None:
    """For a function that lost its name, or whose signature, returns or raises changed."""
    if not piece.old or language_of(new.path) not in GRAMMARS or not _WORD.fullmatch(piece.old.short_name):
        return None
    is_gone = not new.named(piece.old.name)
    if is_gone or not piece.new or _terms(old, piece.old) != _terms(new, piece.new):
        return Contract(Target(new.path, piece.old.name), is_gone)
    return None


def _terms(outline: Outline, function: Definition) -> list[str]:
    """Its decorators, its signature and the statements that leave it, whatever their layout."""
    numbers = [n for n in range(function.start, function.signature_start) if outline.lines[n - 1].lstrip()[:1] == "@"]
    numbers += range(function.signature_start, function.signature_end + 1)
    for number in range(function.docstring_end + 1, function.end + 1):
        text = outline.lines[number - 1].strip()
        if _EXIT.search(text) and not text.startswith(("#", "//", "*")):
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
        for match in workspace.snapshot.search(sorted(words), mode="word", globs=globs):
            for word in words.intersection(_WORD.findall(match.text)) if len(match.text) <= LONGEST_LINE else ():
                self._mentions[word][match.path].append(match)

    def of(self, contract: Contract) -> list[Background]:
        """Sure ones before possible ones, the project's own code before tests, and near before far."""
        mentions = self._mentions[contract.word]
        sure: list[Background] = []
        possible: list[Background] = []
        is_unique = _is_unique(contract, mentions)
        for path in islice(self._likely_files(contract, mentions, is_unique), MOST_FILES_PARSED):
            outline = self._workspace.outline(path)
            uses = list(self._uses(outline, contract, mentions[path]))
            calls = [use for use in uses if contract.target in use.targets]
            calls = [use for use in calls if use.role != "import"] or (calls if contract.is_gone else [])
            sure += _sites(outline, calls, f"still uses {contract.word}, which is gone" if contract.is_gone else None)
            unknown = [
                use for use in uses if use.role == "call" and use not in calls and _may_mean(use, contract, is_unique)
            ]
            possible += _sites(outline, unknown, f"possible caller of {contract.word}, matched by name only")
            if len(sure) >= MOST_CALLERS:
                break
        return (sure + possible)[:MOST_CALLERS]

    def _likely_files(self, contract: Contract, mentions: Mapping[str, list[Match]], is_unique: bool) -> Iterator[str]:
        home, endings = contract.target.path, _endings(contract.target.path)
        owner = contract.target.name.rpartition(".")[0].rpartition(".")[2]
        paths = (path for path in mentions if path.endswith(endings) and not set_aside(path))
        ranked = sorted(paths, key=lambda path: (path != home, is_aside(path), -shared_depth(path, home), path))
        for path in ranked[:MOST_FILES_READ]:
            # Reading is cheap and parsing is not. A common method is looked for only where its class is named.
            if is_unique or path == home or owner in self._workspace.text(path):
                yield path

    def _uses(self, outline: Outline, contract: Contract, matches: Sequence[Match]) -> Iterator[Use]:
        """Those that the change leaves alone, outside the function itself."""
        renaming = re.compile(rf"\b{re.escape(contract.word)} as (\w+)")
        aliases = {alias for match in matches for alias in renaming.findall(match.text)}
        numbers = {match.line for match in matches}
        numbers.update(
            n for n, text in enumerate(outline.lines if aliases else (), 1) if any(a in text for a in aliases)
        )
        names = {contract.word, *aliases}
        for use in self._workspace.uses(outline, numbers - self._added.get(outline.path, set()), names.__contains__):
            around = outline.enclosing(use.line)
            if not around or Target(outline.path, around.name) != contract.target:
                yield use


def _endings(path: str) -> tuple[str, ...]:
    return tuple(GRAMMARS[language_of(path) or ""].family.split())


def _is_unique(contract: Contract, mentions: Mapping[str, list[Match]]) -> bool:
    """Whether no other function has the name, so that a call on an unknown object probably means this one."""
    declares = re.compile(rf"\b(def|func|fn|fun|function) (\([^()]*\) )?{re.escape(contract.word)}\b")
    count = sum(bool(declares.search(match.text)) for matches in mentions.values() for match in matches)
    is_method = contract.target.name.endswith(f".{contract.word}")
    return is_method and count <= (not contract.is_gone) and contract.word not in _BUILT_IN_METHODS


def _may_mean(use: Use, contract: Contract, is_unique: bool) -> bool:
    """For a call on an unknown object, or into a file that the language's imports are not followed to."""
    named = [target.name for target in use.targets if target.name and not target.path]
    return contract.target.name in named if use.targets else is_unique


def _sites(outline: Outline, uses: Sequence[Use], relation: str | None) -> Iterator[Background]:
    for use in list({use.line: use for use in uses}.values())[:MOST_IN_ONE_FILE]:
        around = outline.enclosing(use.line)
        end = _statement_end(outline, use.line)
        numbers = [use.line, *range(use.line, end + 1)]
        if around and around.kind == "function":
            numbers += [around.signature_start, *range(use.line - 1, min(end + LINES_AFTER, around.end) + 1)]
            numbers = [number for number in numbers if number >= around.start]
        lines = tuple(line for line in outline.numbered(numbers) if len(line[1]) <= LONGEST_LINE)
        name = around.name if around else ""
        yield Background(outline.path, name, relation or f"caller of {use.name}", lines, outline.numbered([use.line]))
