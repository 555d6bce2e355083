"""What the search test ranks with: any function that scores documents, or a model that gives vectors."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Literal, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix
from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.metrics.ranking import Floats
from debiasflow.metrics.text_vectors import Encoder

# score(query, documents) gives each document a number. The highest ranks first.
Ranker = Callable[[str, Sequence[str]], ArrayLike]
Role = Literal["query", "document"]
Embed = Callable[[Sequence[str], Role, Progress], Matrix]
# Some queries, and the documents to rank for each of them.
Request = tuple[Sequence[str], Sequence[str]]

# By the names that sentence-transformers has for them.
SIMILARITIES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "cosine": lambda queries, documents: unit(queries) @ unit(documents).T,
    "dot": lambda queries, documents: queries @ documents.T,
    "euclidean": lambda queries, documents: -cdist(queries, documents),
    "manhattan": lambda queries, documents: -cdist(queries, documents, "cityblock"),
}


class VectorRanker:
    """Ranks by the similarity of vectors. It keeps each text's vector, so no text is encoded twice."""

    def __init__(self, embed: Embed, similarity: str = "cosine") -> None:
        self._embed, self._similarity = embed, SIMILARITIES[similarity]
        self._encoded: dict[Role, dict[str, Matrix]] = {"query": {}, "document": {}}

    def __call__(self, query: str, documents: Sequence[str]) -> Floats:
        return self.scores([query], documents)[0]

    def scores(self, queries: Sequence[str], documents: Sequence[str]) -> Floats:
        return self._similarity(self.vectors(queries, "query"), self.vectors(documents, "document"))

    def vectors(self, texts: Sequence[str], role: Role) -> Floats:
        self.encode(texts, role)
        return np.array([self._encoded[role][text] for text in texts], float)

    def encode(self, texts: Sequence[str], role: Role, progress: Progress = no_progress) -> None:
        """Encodes those of the texts that have no vector yet."""
        encoded = self._encoded[role]
        new_texts = [text for text in dict.fromkeys(texts) if text not in encoded]
        if new_texts:
            encoded.update(zip(new_texts, self._embed(new_texts, role, progress), strict=True))


@runtime_checkable
class _HasRanker(Protocol):
    def ranker(self) -> Ranker: ...


def ranker_of(encoder: Encoder) -> Ranker:
    """A sentence encoder ranks in its own way. Word vectors rank by the cosine of a text's mean vector."""
    if isinstance(encoder, _HasRanker):
        return encoder.ranker()

    def embed(texts: Sequence[str], role: Role, progress: Progress) -> Matrix:
        return encoder.encode(Corpus.of([pa.array(texts, pa.string())])).vectors

    return VectorRanker(embed)


def score_all(ranker: Ranker, requests: Mapping[str, Request], progress: Progress) -> dict[str, Floats]:
    """For each request, a matrix with a row for each query and a column for each document."""
    if isinstance(ranker, VectorRanker):
        # A model is several times faster on large batches than on one query at a time.
        queries, documents = zip(*requests.values(), strict=True)
        ranker.encode([*chain(*queries)], "query")
        ranker.encode([*chain(*documents)], "document", progress)
        return {name: _checked(ranker.scores(*request)) for name, request in requests.items()}

    calls = [(name, query) for name, (queries, _) in requests.items() for query in queries]
    rows: dict[str, list[Floats]] = {name: [] for name in requests}
    for done, (name, query) in enumerate(calls, 1):
        documents = requests[name][1]
        scores = np.asarray(ranker(query, list(documents)), float)
        if scores.shape != (len(documents),):
            raise InputError(f"The ranker gave {scores.size:,} scores for {len(documents):,} documents.")
        rows[name].append(_checked(scores))
        progress(done, len(calls))
    return {name: np.array(scores) for name, scores in rows.items()}


def _checked(scores: Floats) -> Floats:
    if not np.isfinite(scores).all():
        raise InputError("A document gets a score of NaN or infinity, so it can't be ranked.")
    return scores
