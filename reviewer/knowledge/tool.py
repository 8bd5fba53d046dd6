"""The `search_docs` tool. Every review imports this module, so the index is imported only when it is searched."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

from reviewer.domain import Snapshot
from reviewer.domain.limits import MAX_QUESTION_CHARACTERS
from reviewer.knowledge.docs import doc_paths, read_docs
from reviewer.settings.schema import Settings

if TYPE_CHECKING:
    from reviewer.knowledge.index import Index
    from reviewer.knowledge.passages import Passage

RESULTS = 4


class DocsQuery(BaseModel):
    model_config = ConfigDict(defer_build=True)

    query: str = Field(max_length=MAX_QUESTION_CHARACTERS, description="A few keywords, in the language of the docs.")


def docs_tool(snapshot: Snapshot, settings: Settings) -> Callable[[DocsQuery], str] | None:
    """Full-text only, so that the same docs give the same result on every machine. None if there are no docs."""
    if not any(doc_paths(snapshot, settings.docs)):
        return None
    building = threading.Lock()

    @cache
    def index() -> "Index":
        from reviewer.knowledge.index import Index

        return Index(read_docs(snapshot, settings.docs)[0], settings.cache_folder)

    def search(query: str, limit: int) -> list["Passage"]:
        with building:
            return index().search(query, limit)

    return search_tool(search)


def search_tool(search: Callable[[str, int], Sequence["Passage"]]) -> Callable[[DocsQuery], str]:
    def search_docs(arguments: DocsQuery) -> str:
        """Search the team's docs for a decision or convention. Name the path and lines of what you rely on."""
        shown = [f"{passage.place}\n{passage.numbered}" for passage in search(arguments.query, RESULTS)]
        return "\n\n".join(shown) or "Nothing in the docs matches."

    return search_docs
