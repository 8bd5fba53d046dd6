"""Search of one revision's docs, by words and, with the `embeddings` extra, by meaning."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from reviewer.domain import Snapshot, digest
from reviewer.domain.errors import ReviewerError, missing_extra
from reviewer.knowledge.docs import read_docs, weight
from reviewer.knowledge.index import Index
from reviewer.knowledge.passages import Passage
from reviewer.llm.cache import Cache
from reviewer.settings.schema import Settings

if TYPE_CHECKING:
    from reviewer.knowledge.embeddings import Embedder

DEPTH = 50  # How much of each ranking is merged.
RANK_DAMPING = 2  # Low, so that the best of either ranking beats the middling of both.
LEAST_COSINE = 0.25  # Below this a passage is about something else.
_BATCH = 16


class Library:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        docs, self.notices = read_docs(snapshot, settings.docs)
        self.has_docs = bool(docs)
        self.embedder: Embedder | None = None
        self._cache = Cache(settings.model_copy(update={"no_cache": False}))  # --no-cache is about answers.
        self._index = Index(docs, settings.cache_folder)
        self._vectors: dict[Passage, bytes] = {}
        if settings.embedding_model.lower() == "none":
            return
        try:
            self.embedder = load_embedder(settings.embedding_model)
        except ImportError:
            if "embedding_model" in settings.model_fields_set:
                self.notices.append(missing_extra("REVIEWER_EMBEDDING_MODEL", "embeddings"))
        except ReviewerError as error:
            self.notices.append(f"{error} Searching by words alone. Fix REVIEWER_EMBEDDING_MODEL, or set it to none.")

    @property
    def needs_embedding(self) -> bool:
        return bool(self.embedder and self.has_docs and not self._vectors)

    def embed(self, carry_on: Callable[[int, int], bool]) -> None:
        """Turns on search by meaning, unless `carry_on` says no first. Vectors are stored as they are made."""
        if self.embedder is None:
            return
        identity = self.embedder.identity
        keys = {passage: digest(identity, passage.heading, passage.text) for passage in self._index.passages()}
        stored = self._cache.get(list(keys.values()))
        missing = list({key: passage for passage, key in keys.items() if key not in stored}.items())
        for done in range(0, len(missing), _BATCH):
            if not carry_on(done, len(missing)):
                self.notices.append("Not all docs were embedded in time, so the search was by words alone.")
                return
            made = {
                key: b64encode(self.embedder.passage(passage.heading, passage.text)).decode()
                for key, passage in missing[done : done + _BATCH]
            }
            self._cache.put(made)
            stored |= made
        if self._cache.warning:
            self.notices.append(self._cache.warning)
        self._vectors = {passage: b64decode(stored[key]) for passage, key in keys.items()}

    def search(self, query: str, limit: int) -> list[Passage]:
        return _merged([self._by_meaning(query), self._index.search(query, DEPTH)])[:limit]  # The first wins a tie.

    def search_all(self, queries: Iterable[str], limit: int) -> list[Passage]:
        return _merged(self.search(query, limit) for query in queries)[:limit]

    def _by_meaning(self, query: str) -> list[Passage]:
        if not (self.embedder and self._vectors and (vector := self.embedder.question(query))):
            return []
        cosines = self.embedder.similarities(vector, list(self._vectors.values()))
        near = {found: cosine for found, cosine in zip(self._vectors, cosines, strict=True) if cosine >= LEAST_COSINE}
        return sorted(near, key=lambda found: near[found] * weight(found.path), reverse=True)[:DEPTH]


def _merged(rankings: Iterable[Sequence[Passage]]) -> list[Passage]:
    """Reciprocal rank fusion. Adding up the scores instead would bury the one passage that has a rare name."""
    scores: defaultdict[Passage, float] = defaultdict(float)
    for ranking in rankings:
        for rank, passage in enumerate(ranking, 1):
            scores[passage] += 1 / (RANK_DAMPING + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


@cache
def load_embedder(model: str) -> "Embedder":
    from reviewer.knowledge.embeddings import Embedder

    return Embedder(model)
