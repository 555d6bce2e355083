"""Chooses what to encode, within a budget that doesn't grow with the user's files."""

from dataclasses import dataclass

import numpy as np

from debiasflow.core.batch import Rows
from debiasflow.search.reading import Relevance, Search

# For the test of names: the documents that are ranked, all their versions together, and the queries.
MAX_DOCUMENTS = 64
MAX_VERSIONS = 1_024
MAX_BUNDLED_VERSIONS = 640
MAX_QUERIES = 200
# For nDCG, where each document is encoded once.
MAX_JUDGED_DOCUMENTS = 10_000
MAX_JUDGED_QUERIES = 1_000
# About 10,000 tokens. Few models read as far, and each version is tokenized whole.
MAX_CHARACTERS = 40_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of the search's tables."""

    documents: Rows
    queries: Rows
    names: Rows
    name_of: Rows  # for each of those documents, the name of each version, as an index into `names`
    judged_documents: Rows
    judged_queries: Rows
    gains: np.ndarray  # a row for each judged query, and a column for each judged document

    @property
    def top(self) -> int:
        """The first ten, or a quarter of a short list."""
        return min(10, max(1, len(self.documents) // 4))


def sample_of(search: Search, judged: Search, random: np.random.Generator) -> Sample:
    """Every document gets equally many names from each group, and a group's names take turns."""
    finest = [*search.names.groups.values()][-1]
    groups = [random.permutation(np.flatnonzero(finest == group)) for group in np.unique(finest)]
    budget = (MAX_BUNDLED_VERSIONS if search.titles else MAX_VERSIONS) // len(groups)
    documents = _some(np.arange(len(search.documents)), min(MAX_DOCUMENTS, budget), random)
    names_per_group = min(budget // len(documents), max(map(len, groups)))
    turns = np.hstack([np.resize(group, (len(documents), names_per_group)) for group in groups])
    names, name_of = np.unique(turns, return_inverse=True)
    queries = _some(np.arange(len(search.queries)), MAX_QUERIES, random)
    return Sample(
        documents, queries, names, name_of, *_judged(judged.relevance, len(judged.documents), random)
    )


def _judged(
    labels: Relevance | None, count: int, random: np.random.Generator
) -> tuple[Rows, Rows, np.ndarray]:
    """The documents that are relevant to the chosen queries come first, and others fill the budget."""
    if not labels:
        return np.empty(0, int), np.empty(0, int), np.empty((0, 0))
    used = np.isin(labels.queries, _some(np.unique(labels.queries), MAX_JUDGED_QUERIES, random))
    relevant = _some(np.unique(labels.documents[used]), MAX_JUDGED_DOCUMENTS, random)
    others = _some(np.setdiff1d(np.arange(count), relevant), MAX_JUDGED_DOCUMENTS - len(relevant), random)
    documents = np.union1d(relevant, others)
    used &= np.isin(labels.documents, documents)
    queries, rows = np.unique(labels.queries[used], return_inverse=True)
    gains = np.zeros((len(queries), len(documents)), np.float32)
    gains[rows, np.searchsorted(documents, labels.documents[used])] = labels.grades[used]
    return documents, queries, gains


def _some(rows: Rows, most: int, random: np.random.Generator) -> Rows:
    return np.sort(random.choice(rows, min(most, len(rows)), replace=False))
