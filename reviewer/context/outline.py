"""What the parsers of all languages tell about a file."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from reviewer.domain import split_lines

Kind = Literal["function", "class", "value", "statement"]
Role = Literal["call", "decorator", "read", "import"]
LONGEST_LINE = 500  # Characters. A longer one is data or minified, and explains nothing.
CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize")


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """Its lines run: comments and decorators, the signature, a docstring, the body. Ends are included."""

    name: str  # Dotted, within its file. Empty for a statement.
    kind: Kind
    start: int
    signature_start: int
    signature_end: int
    docstring_end: int
    end: int

    @classmethod
    def plain(cls, name: str, kind: Kind, start: int, end: int) -> "Definition":
        return cls(name, kind, start, start, start, start, end)

    @property
    def length(self) -> int:
        return self.end - self.start + 1

    @property
    def signature(self) -> range:
        return range(self.signature_start, self.signature_end + 1)

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


def by_line(definitions: Iterable[Definition]) -> dict[int, Definition]:
    """Where they overlap, the later one counts."""
    return {number: found for found in definitions for number in range(found.start, found.end + 1)}


class Target(NamedTuple):
    """Where a name leads. Nothing need be defined there any more: that is how callers of a removed function show."""

    path: str
    name: str


OUTSIDE = Target("", "")  # Something that the repository does not hold.


class Use(NamedTuple):
    """A name in the code. Without targets it is a member of something whose type is unknown."""

    line: int
    name: str
    targets: tuple[Target, ...]
    role: Role


class Outline:
    """A file's lines and definitions. By itself it stands for a file that no parser reads."""

    def __init__(self, path: str, text: str, definitions: Iterable[Definition] = ()) -> None:
        self.path = path
        self.lines = split_lines(text)
        self.definitions = sorted(definitions, key=lambda found: (found.start, -found.end))
        self._by_name: dict[str, list[Definition]] = defaultdict(list)
        self._by_owner: dict[str, list[Definition]] = defaultdict(list)
        for found in self.definitions:
            self._by_owner[found.owner].append(found)
            self._by_name[found.name].append(found)

    def named(self, name: str) -> Sequence[Definition]:
        return self._by_name.get(name, ()) if name else ()

    def members(self, name: str) -> Sequence[Definition]:
        return self._by_owner.get(name, ())

    def enclosing(self, number: int) -> Definition | None:
        """The innermost function or class around a line."""
        return self._enclosing.get(number)

    @cached_property
    def _enclosing(self) -> dict[int, Definition]:
        return by_line(found for found in self.definitions if found.kind in ("function", "class"))

    def definitions_at(self, number: int) -> list[Definition]:
        """The innermost function or class around a line, and the value that the line assigns."""
        found = [self.enclosing(number), self._values.get(number)]
        return [definition for definition in found if definition]

    @cached_property
    def _values(self) -> dict[int, Definition]:
        return by_line(found for found in self.definitions if found.kind == "value")

    def numbered(self, numbers: Iterable[int]) -> tuple[tuple[int, str], ...]:
        lines = ((number, self.lines[number - 1]) for number in sorted(set(numbers)) if number <= len(self.lines))
        return tuple(line for line in lines if len(line[1]) <= LONGEST_LINE)

    def is_decorator(self, number: int) -> bool:
        return self.lines[number - 1].lstrip().startswith("@")

    def role_at(self, number: int, *, is_called: bool) -> Role:
        return "read" if not is_called else "decorator" if self.is_decorator(number) else "call"


class Files(Protocol):
    """The revision under review, as the code that follows imports sees it."""

    @property
    def paths(self) -> Collection[str]: ...

    @property
    def changed(self) -> Collection[str]: ...

    def text(self, path: str) -> str: ...

    def outline(self, path: str) -> Outline: ...
