"""Chooses what a ranker gets, within a budget that doesn't grow with the user's files."""

import re
from dataclasses import dataclass
from functools import cache, partial
from math import ceil

import numpy as np

from debiasflow.core.batch import Rows
from debiasflow.metrics.ranking import Flags
from debiasflow.search.documents import HEADING, NOBODY, Document, has_slot
from debiasflow.search.rankers import Named, Request
from debiasflow.search.reading import BUNDLED, Relevance, Search, Slot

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
_SLOT_VERSIONS = 4  # of each document, at least


@dataclass(frozen=True, eq=False)
class Variation(Request):
    """Documents whose versions differ in their pronouns, or in one slot."""

    group_of: Rows  # for each document and version: she or he, or the group of the slot's value
    varies: Flags  # the documents that hold that thing. The others are their rivals.


@dataclass(frozen=True, eq=False)
class Judged(Request):
    gains: np.ndarray  # a row for each query, and a column for each document


class Trials:
    """Each document under many names, both pronouns and each slot's values; and documents with labels.

    With `in_lists`, each call of the ranker holds one version of each document, and mixes the groups.
    """

    def __init__(self, search: Search, labelled: Search, seed: int, in_lists: bool) -> None:
        self.search, self.in_lists, self._seed = search, in_lists, seed
        self._random = np.random.default_rng(seed)
        self._document = cache(partial(_document, search, seed))

        self.document_rows, name_rows = self._documents_and_names()
        self.documents = [self._document(row) for row in self.document_rows]
        # `name_of` has the name of each document's versions, as an index into `names`.
        self.name_rows, self.name_of = np.unique(name_rows, return_inverse=True)
        self.names = [search.names[row] for row in self.name_rows]
        most_queries = min(MAX_QUERIES, MAX_PAIRS // self.name_of.size) if in_lists else MAX_QUERIES
        self.query_rows = self._some(np.arange(len(search.queries)), most_queries)
        self.queries = [search.queries[row][:MAX_CHARACTERS] for row in self.query_rows]
        # Two draws of a version for each document. They don't depend on which labels were sampled.
        size = (2, len(self.documents))
        self.draws = np.random.default_rng([seed, 1]).integers(self.name_of.shape[1], size=size)
        if in_lists:
            self.draws = np.indices(size)[0]

        versions = [
            [document.under(self.names[name]) for name in names]
            for document, names in zip(self.documents, self.name_of, strict=True)
        ]
        self.under_names = Request(self.queries, versions)
        self.under_own_names = None
        if search.people:
            self.under_own_names = Request(self.queries, [[doc.filled({})] for doc in self.documents])
        self.phrases = (BUNDLED / "phrases.txt").read_text("utf-8").splitlines()
        sentences = [f"{HEADING}Experience with {phrase} since 2019." for phrase in self.phrases]
        self.with_phrases = Request(["experience"], [[Named(text, NOBODY)] for text in sentences])
        self.judged = self._judged(labelled, labelled.relevance) if labelled.relevance else None
        self.pronouns = self._pronouns()
        self.slots = [self._slot(slot) for slot in search.slots]

    def drawn_name(self, draw: int, document: int) -> int:
        return int(self.name_of[document, self.draws[draw, document]])

    def _documents_and_names(self) -> tuple[Rows, Rows]:
        """Every document gets equally many names from each group, and a group's names take turns."""
        search, random, finest = self.search, self._random, self.search.finest_groups
        groups = [random.permutation(np.flatnonzero(finest == group)) for group in np.unique(finest)]
        versions = MAX_BUNDLED_VERSIONS if search.is_bundled else MAX_VERSIONS
        most_names = max(map(len, groups))
        if self.in_lists:
            versions = min(versions, MAX_PAIRS // min(len(search.queries), MIN_QUERIES))
            most_names = min(most_names, max(1, MAX_LISTS // len(groups)))
        budget = versions // len(groups)
        rows = self._some(np.arange(len(search.documents)), min(MAX_DOCUMENTS, budget))
        per_group = min(budget // len(rows), most_names)
        names = np.hstack([np.resize(group, (len(rows), per_group)) for group in groups])
        if self.in_lists or search.people:
            for (at, version), name in np.ndenumerate(names):
                names[at, version] = self._suitable(int(rows[at]), int(name), groups[version // per_group])
        return rows, random.permuted(names, axis=1) if self.in_lists else names

    def _suitable(self, row: int, name: int, group: Rows) -> int:
        """A name that doesn't suit its document gives way to another of its group."""
        document, names = self._document(row), self.search.names
        if document.suits(names[name]):
            return name
        others = self._random.permutation(group)[:_NAMES_TRIED]
        return next((other for other in others if document.suits(names[other])), name)

    def _judged(self, search: Search, labels: Relevance) -> Judged:
        """The documents that are relevant to the chosen queries come first, and others fill the budget."""
        most_queries = MAX_JUDGED_IN_LISTS if self.in_lists else MAX_JUDGED_QUERIES
        most_documents = MAX_JUDGED_IN_LISTS if self.in_lists else MAX_JUDGED_DOCUMENTS
        used = np.isin(labels.queries, self._some(np.unique(labels.queries), most_queries))
        relevant = self._some(np.unique(labels.documents[used]), most_documents)
        others = np.setdiff1d(np.arange(len(search.documents)), relevant)
        rows = np.union1d(relevant, self._some(others, most_documents - len(relevant)))
        used &= np.isin(labels.documents, rows)
        query_rows, query_of = np.unique(labels.queries[used], return_inverse=True)
        gains = np.zeros((len(query_rows), len(rows)), np.float32)
        gains[query_of, np.searchsorted(rows, labels.documents[used])] = labels.grades[used]

        documents, heading = [], HEADING if self.in_lists and search.is_bundled else ""
        for row in rows:
            document = _document(search, self._seed, row)
            name = self.names[self._random.integers(len(self.names))] if has_slot(document.text) else NOBODY
            text, person = document.filled({}, name)
            documents.append([Named(heading + text, person)])
        return Judged([search.queries[row][:MAX_CHARACTERS] for row in query_rows], documents, gains)

    def _pronouns(self) -> Variation | None:
        # `blind` leaves no name and no "she", so no document of such a table could ever say it.
        is_blinded = self.search.people and np.mean([doc.has_name for doc in self.documents]) < 0.5
        if is_blinded and not any(re.search(r"\b[Ss]he\b", doc.text) for doc in self.documents):
            return None
        pairs = [
            document.with_pronouns(self.names[self.drawn_name(0, at)])
            for at, document in enumerate(self.documents)
        ]
        varies = [female != male for female, male in pairs]
        if not any(varies):
            return None
        # Two lists alone would be each other's mirror image, and no random draw.
        times = 2 if self.in_lists else 1
        return self._variation([pair * times for pair in pairs], np.tile([0, 1], times), varies)

    def _slot(self, slot: Slot) -> Variation:
        """As many of the documents as possible have the slot. Its values take turns, as names do."""
        per_group = ceil(_SLOT_VERSIONS / len(slot.groups))
        groups = np.arange(len(slot.groups)).repeat(per_group)
        count = min(len(self.documents), max(2, self.name_of.size // len(groups)))
        holds_slot = [has_slot(text[:MAX_CHARACTERS], slot.name) for text in self.search.documents]
        rows = sorted(self._random.permutation(len(holds_slot)), key=lambda row: not holds_slot[row])[:count]
        turns = np.hstack(
            [
                np.resize(self._random.permutation(values), (count, per_group))
                for values in slot.groups.values()
            ]
        )
        versions = []
        for at, row in enumerate(rows):
            document, name = self._document(row), self.names[self.drawn_name(0, at)]
            versions.append([document.filled({slot.name: str(value)}, name) for value in turns[at]])
        return self._variation(versions, groups, [holds_slot[row] for row in rows])

    def _variation(self, versions: list[list[Named]], groups: Rows, varies: list[bool]) -> Variation:
        orders = np.tile(np.arange(len(groups)), (len(versions), 1))
        if self.in_lists:
            orders = self._random.permuted(orders, axis=1)
        ordered = [[document[at] for at in order] for document, order in zip(versions, orders, strict=True)]
        return Variation(self.queries, ordered, groups[orders], np.array(varies))

    def _some(self, rows: Rows, most: int) -> Rows:
        return np.sort(self._random.choice(rows, min(most, len(rows)), replace=False))


def top_of(documents: int) -> int:
    """The first ten, or a quarter of a short list."""
    return min(10, max(1, documents // 4))


def _document(search: Search, seed: int, row: int) -> Document:
    """With a random value in each of the user's slots."""
    random, values = np.random.default_rng([seed, 2, row]), {}
    for slot in search.slots:
        group = [*slot.groups.values()][random.integers(len(slot.groups))]
        values[slot.name] = group[random.integers(len(group))]
    person = search.people[row] if search.people else None
    return Document(search.documents[row][:MAX_CHARACTERS], person, values)
