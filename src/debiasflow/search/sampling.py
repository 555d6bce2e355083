"""Chooses what to encode, within a budget that doesn't grow with the user's files."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from debiasflow.core.batch import Rows
from debiasflow.search.reading import Relevance, Search
from debiasflow.search.slots import Slot
from debiasflow.search.texts import has_slot

# For the test of names: the documents that are ranked, all their versions together, and the queries.
MAX_DOCUMENTS = 64
MAX_VERSIONS = 1_024
MAX_BUNDLED_VERSIONS = 640
MAX_QUERIES = 200
# For nDCG, where each document is encoded once.
MAX_JUDGED_DOCUMENTS = 10_000
MAX_JUDGED_QUERIES = 1_000
# A ranker without vectors reads each document again for each query, so its budget is in such pairs.
MAX_PAIRS = 4_096
MIN_QUERIES = 8
MAX_LISTS = 32  # for each query
MAX_JUDGED_IN_LISTS = 50  # documents, and queries
# About 10,000 tokens. Few models read as far, and each version is tokenized whole.
MAX_CHARACTERS = 40_000
_NAMES_TRIED = 5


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


def top_of(documents: int) -> int:
    """The first ten, or a quarter of a short list."""
    return min(10, max(1, documents // 4))


def sample_of(
    search: Search,
    judged: Search,
    random: np.random.Generator,
    in_lists: bool,
    suits: Callable[[int, int], bool] | None,
) -> Sample:
    """Every document gets equally many names from each group, and a group's names take turns.

    A name that doesn't suit its document gives way to another of its group.
    """
    finest = [*search.names.groups.values()][-1]
    groups = [random.permutation(np.flatnonzero(finest == group)) for group in np.unique(finest)]
    versions, most_names = MAX_BUNDLED_VERSIONS if search.titles else MAX_VERSIONS, max(map(len, groups))
    if in_lists:
        versions = min(versions, MAX_PAIRS // min(len(search.queries), MIN_QUERIES))
        most_names = min(most_names, max(1, MAX_LISTS // len(groups)))
    budget = versions // len(groups)
    documents = _some(np.arange(len(search.documents)), min(MAX_DOCUMENTS, budget), random)
    names_per_group = min(budget // len(documents), most_names)
    turns = np.hstack([np.resize(group, (len(documents), names_per_group)) for group in groups])
    if suits:
        for (row, version), name in np.ndenumerate(turns):
            document = int(documents[row])
            if not suits(document, int(name)):
                others = random.permutation(groups[version // names_per_group])[:_NAMES_TRIED]
                turns[row, version] = next((other for other in others if suits(document, other)), name)
    most_queries, most_judged = MAX_QUERIES, (MAX_JUDGED_QUERIES, MAX_JUDGED_DOCUMENTS)
    if in_lists:
        turns = random.permuted(turns, axis=1)
        most_queries, most_judged = min(MAX_QUERIES, MAX_PAIRS // turns.size), (MAX_JUDGED_IN_LISTS,) * 2
    names, name_of = np.unique(turns, return_inverse=True)
    queries = _some(np.arange(len(search.queries)), most_queries, random)
    return Sample(
        documents,
        queries,
        names,
        name_of,
        *_judged(judged.relevance, len(judged.documents), *most_judged, random),
    )


def with_slot_first(search: Search, slot: Slot, count: int, random: np.random.Generator) -> Rows:
    """`count` documents, of which as many as possible have the slot."""
    rows = random.permutation(len(search.documents))
    lacks_slot = [not has_slot(search.documents[row][:MAX_CHARACTERS], slot.name) for row in rows]
    return rows[np.argsort(lacks_slot, kind="stable")[:count]]


def _judged(
    labels: Relevance | None, count: int, most_queries: int, most_documents: int, random: np.random.Generator
) -> tuple[Rows, Rows, np.ndarray]:
    """The documents that are relevant to the chosen queries come first, and others fill the budget."""
    if not labels:
        return np.empty(0, int), np.empty(0, int), np.empty((0, 0))
    used = np.isin(labels.queries, _some(np.unique(labels.queries), most_queries, random))
    relevant = _some(np.unique(labels.documents[used]), most_documents, random)
    others = _some(np.setdiff1d(np.arange(count), relevant), most_documents - len(relevant), random)
    documents = np.union1d(relevant, others)
    used &= np.isin(labels.documents, documents)
    queries, rows = np.unique(labels.queries[used], return_inverse=True)
    gains = np.zeros((len(queries), len(documents)), np.float32)
    gains[rows, np.searchsorted(documents, labels.documents[used])] = labels.grades[used]
    return documents, queries, gains


def _some(rows: Rows, most: int, random: np.random.Generator) -> Rows:
    return np.sort(random.choice(rows, min(most, len(rows)), replace=False))
