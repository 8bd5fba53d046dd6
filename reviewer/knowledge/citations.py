"""Checks the references in a model's answer against the revision, and numbers those that hold."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from reviewer.context.notebooks import source_view
from reviewer.domain import FileChange, Snapshot, split_lines
from reviewer.domain.filekinds import is_private
from reviewer.knowledge.answer import Citation
from reviewer.knowledge.passages import Passage

MOST_CITATIONS = 30
_LONGEST_TEXT = 6_000
_CODE = (
    r"```.*?```|~~~.*?~~~|`[^`\n]+`|(?<== )\[[\d, ]+\]"
    # A subscript of a name that can only be code, unless it ends a sentence.
    r"|(?:[._][A-Za-z]{1,40}|\(\))(?:\[[\d, ]+\])++(?![.!?](?!\w)|[^\x00-\x7f])"
)
# One inner pair of brackets, for paths such as pages/[id].tsx.
CODE_OR_BRACKETS = re.compile(_CODE + r"|[\[【]((?:[^\[\]【】\n]|\[[^\[\]\n]{0,99}\]){1,300})[\]】]", re.DOTALL)
_NUMBER = re.compile(r"(?:\^|source |passage )?([1-9]\d{0,2})", re.IGNORECASE)
_NUMBERS = re.compile(r"(\d{1,9})(?:\s?[-–]\s?(\d{1,9}))?")
_LINES = re.compile(r"(?:\./)?(.+?)(?::\s?L?|#L)(\d{1,9})(?:\s?[-–]\s?L?(\d{1,9}))?")


class Cited(NamedTuple):
    text: str  # With [1], [2] in order of first use, and [unverified] for the rest.
    citations: tuple[Citation, ...]
    unverified: tuple[str, ...]


class Citer:
    """A reference is the number of one of `sources`, or a path with lines. `revision` must be masked."""

    def __init__(self, revision: Snapshot, sources: Sequence[Passage]) -> None:
        self._revision, self._sources = revision, sources
        self._lines = cache(self._read)

    def cite(self, text: str) -> Cited:
        numbers: dict[tuple[str, int, int], Citation] = {}
        unverified: dict[str, None] = {}

        def mark(reference: str) -> str:
            found = self._find(reference)
            if found is None or (found[:3] not in numbers and len(numbers) == MOST_CITATIONS):
                unverified[reference] = None
                return "[unverified]"
            citation = Citation(len(numbers) + 1, found.path, found.start, found.end, found.text[:_LONGEST_TEXT])
            return f"[{numbers.setdefault(found[:3], citation).number}]"

        def marks(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0]
            references = [one for part in match[1].split(";") for one in self._references(part)]
            if all(map(self._is_reference, references)):
                return "".join(map(mark, references))
            return match[0][0] + CODE_OR_BRACKETS.sub(marks, match[1]) + match[0][-1]

        return Cited(CODE_OR_BRACKETS.sub(marks, text), tuple(numbers.values()), tuple(unverified))

    def _references(self, text: str) -> Iterator[str]:
        """After a path and line, higher numbers are further lines of it. Otherwise 1-3 is three passages."""
        named = None
        for part in (part.strip(" `") for part in re.split("[,，、]", re.sub(r",? lines? (?=\d)", ":", text))):
            numbers = _NUMBERS.fullmatch(part)
            if numbers and named and int(numbers[1]) > int(named[2]):
                yield f"{named[1]}:{part}"
            elif numbers and numbers[2] and 0 < int(numbers[1]) < int(numbers[2]) <= len(self._sources):
                yield from map(str, range(int(numbers[1]), int(numbers[2]) + 1))
            else:
                named = _LINES.fullmatch(part)
                yield part

    def _is_reference(self, text: str) -> bool:
        """A slice such as [1:n], a time such as [12:30] or an address such as [127.0.0.1:80] is none."""
        if lines := _LINES.fullmatch(text):
            return bool(re.search(r"/|\.[^\W\d]", lines[1])) or lines[1] in self._revision.paths()
        return bool(_NUMBER.fullmatch(text))

    def _find(self, reference: str) -> Passage | None:
        if named := _LINES.fullmatch(reference):
            path, start, end = named[1], int(named[2]), int(named[3] or named[2])
            lines = self._lines(path)
            text = "\n".join(lines[start - 1 : end])
            return Passage(path, start, end, "", text) if 1 <= start <= end <= len(lines) and text.strip() else None
        number = int(re.sub(r"\D", "", reference))
        return self._sources[number - 1] if number <= len(self._sources) else None

    def _read(self, path: str) -> list[str]:
        text = self._revision.read(path) if path in self._revision.paths() and not is_private(path) else None
        return split_lines(source_view(FileChange(path, None, new_text=text or "")).new_text)


def spelled_out(text: str, citations: Sequence[Citation]) -> str:
    """With places for numbers, which mean something else in the next answer."""
    places = {str(citation.number): f"[{citation.place}]" for citation in citations}
    return CODE_OR_BRACKETS.sub(lambda match: places.get(match[1], match[0]), text)
