"""What the search test ranks with: any function that scores documents, or a model that gives vectors."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import scipy  # it loads its packages on first use
from numpy.typing import ArrayLike

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix
from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.progress import watcher
from debiasflow.metrics.ranking import Floats
from debiasflow.metrics.text_vectors import Encoder

# score(query, documents) gives each document a number. The highest ranks first.
# If it has a parameter `people`, it also gets the name of each document's person.
Ranker = Callable[..., ArrayLike]
Role = Literal["query", "document"]
Embed = Callable[[Sequence[str], Role, Progress], Matrix]
_NOT_RETRIEVED = -1e100  # stands for minus infinity

# By the names that sentence-transformers has for them.
SIMILARITIES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "cosine": lambda queries, documents: unit(queries) @ unit(documents).T,
    "dot": lambda queries, documents: queries @ documents.T,
    "euclidean": lambda queries, documents: -scipy.spatial.distance.cdist(queries, documents),
    "manhattan": lambda queries, documents: -scipy.spatial.distance.cdist(queries, documents, "cityblock"),
}


class Named(NamedTuple):
    text: str
    person: str


@dataclass(frozen=True, eq=False)
class Request:
    """Some queries, and the versions of each document that is to be ranked for them."""

    queries: Sequence[str]
    documents: Sequence[Sequence[Named]]

    @property
    def texts(self) -> list[str]:
        return [version.text for versions in self.documents for version in versions]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.queries), len(self.documents), len(self.documents[0])


class VectorRanker:
    """Ranks by the similarity of vectors. It keeps each text's vector, so no text is encoded twice."""

    def __init__(self, embed: Embed, similarity: str = "cosine") -> None:
        self._embed, self._similarity = embed, SIMILARITIES[similarity]
        self._encoded: dict[Role, dict[str, Matrix]] = {"query": {}, "document": {}}

    def __call__(self, query: str, documents: Sequence[str]) -> Floats:
        return self.scores([query], documents)[0]

    def prepare(self, queries: Sequence[str], documents: Sequence[str], progress: Progress) -> None:
        """Gets all of a test's texts first, since a model is several times faster on large batches."""
        self._encode(queries, "query")
        self._encode(documents, "document", progress)

    def scores(self, queries: Sequence[str], documents: Sequence[str]) -> Floats:
        return self._similarity(self.vectors(queries, "query"), self.vectors(documents, "document"))

    def vectors(self, texts: Sequence[str], role: Role) -> Floats:
        self._encode(texts, role)
        return np.array([self._encoded[role][text] for text in texts], float)

    def _encode(self, texts: Sequence[str], role: Role, progress: Progress = no_progress) -> None:
        """Encodes those of the texts that have no vector yet."""
        encoded = self._encoded[role]
        new_texts = [text for text in dict.fromkeys(texts) if text not in encoded]
        if new_texts:
            encoded.update(zip(new_texts, self._embed(new_texts, role, progress), strict=True))


def ranker_of(encoder: Encoder) -> Ranker:
    """Word vectors rank by the cosine of a text's mean vector."""

    def embed(texts: Sequence[str], role: Role, progress: Progress) -> Matrix:
        return encoder.encode(Corpus.of([pa.array(texts, pa.string())])).vectors

    return VectorRanker(embed)


def score_all(ranker: Ranker, requests: Sequence[Request], progress: Progress) -> dict[Request, Floats]:
    """For each request, scores of the shape (queries, documents, versions)."""
    if not isinstance(ranker, VectorRanker):
        return _score_in_lists(ranker, requests, progress)
    queries = [query for request in requests for query in request.queries]
    ranker.prepare(queries, [text for request in requests for text in request.texts], progress)
    return {
        request: _checked(ranker.scores(request.queries, request.texts)).reshape(request.shape)
        for request in requests
    }


def _score_in_lists(ranker: Ranker, requests: Sequence[Request], progress: Progress) -> dict[Request, Floats]:
    """A score may depend on the whole list, as in BM25 or rank fusion, so a call holds each document once."""
    scores = {request: np.empty(request.shape) for request in requests}
    calls = sum(values[:, 0].size for values in scores.values())
    pairs = sum(values.size for values in scores.values())
    watcher().tell(f"The ranker will get {calls:,} calls, with {pairs:,} documents to score in all.")
    takes_people = "people" in inspect.signature(ranker).parameters
    done = 0
    for request in requests:
        queries, documents, versions = request.shape
        # A ranker may break its own ties by the order, so that is random, and alike under all names.
        order = np.random.default_rng(0).permutation(documents)
        for version, query in product(range(versions), range(queries)):
            texts, people = map(list, zip(*(request.documents[at][version] for at in order), strict=True))
            result = ranker(request.queries[query], texts, **({"people": people} if takes_people else {}))
            scores[request][query, order, version] = _checked(_one_for_each(result, documents))
            done += documents
            progress(done, pairs)
    return scores


def _one_for_each(result: ArrayLike, count: int) -> Floats:
    advice = "It must return one number for each document, in the documents' order."
    try:
        scores = np.squeeze(np.asarray(result).astype(float, casting="same_kind"))
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"The ranker's result, a {type(result).__name__}, is not numbers. {advice}"
        ) from None
    if scores.shape != (count,):
        raise InputError(f"The ranker gave {scores.size:,} scores for {count:,} documents. {advice}")
    return np.maximum(scores, _NOT_RETRIEVED)


def _checked(scores: Floats) -> Floats:
    if not np.isfinite(scores).all():
        raise InputError("A document gets a score of NaN or infinity, so it can't be ranked.")
    return scores
