"""What a question gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reviewer.domain import Usage
from reviewer.knowledge.passages import place
from reviewer.report.json import usage_document


@dataclass(frozen=True)
class Citation:
    """Lines that the revision really has. Both ends are included."""

    number: int
    path: str
    start: int
    end: int
    text: str  # Secrets masked.
    shortened: bool = False  # Whether the text stops before `end`.

    @property
    def place(self) -> str:
        return place(self.path, self.start, self.end)


@dataclass(frozen=True)
class Answer:
    """Where no model answered, the citations are the best passages."""

    text: str  # Untrusted. [1] stands for the citation of that number.
    citations: tuple[Citation, ...] = ()
    notices: tuple[str, ...] = ()
    earlier_question: str | None = None  # Set where this is the stored answer to that question.
    failure: str | None = None  # Why the model gave no whole answer.
    model: str | None = None  # None where none answered.
    usage: Usage = field(default_factory=Usage)


def answer_document(answer: Answer) -> dict[str, object]:
    """Returns the answer as the cache stores it and as `/api/ask` gives it. Keys may be added, but never renamed."""
    return {
        "text": answer.text,
        "citations": [_citation_document(citation) for citation in answer.citations],
        "notices": list(answer.notices),
        "earlier_question": answer.earlier_question,
        "failure": answer.failure,
        "model": answer.model,
        "usage": usage_document(answer.usage),
    }


def _citation_document(citation: Citation) -> dict[str, object]:
    return {
        "number": citation.number,
        "path": citation.path,
        "start": citation.start,
        "end": citation.end,
        "text": citation.text,
        "shortened": citation.shortened,
    }


def stored_citation(stored: Mapping[str, Any]) -> Citation:
    """Reads one of the `citations` of an answer's document."""
    shortened = stored.get("shortened", False)
    return Citation(stored["number"], stored["path"], stored["start"], stored["end"], stored["text"], shortened)
