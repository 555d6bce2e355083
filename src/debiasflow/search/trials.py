"""Writes a ranker's texts: each document under many names, both pronouns and each slot's values."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from debiasflow.core.batch import Rows
from debiasflow.metrics.ranking import Flags
from debiasflow.rewriting.known.name import KnownName
from debiasflow.search import texts
from debiasflow.search.rankers import Named, Request
from debiasflow.search.reading import Search
from debiasflow.search.sampling import MAX_CHARACTERS, sample_of, with_slot_first
from debiasflow.search.slots import Slot

_SLOT_VERSIONS = 4  # of each document, at least


@dataclass(frozen=True, eq=False)
class Trial:
    """Documents whose versions differ in one thing."""

    request: Request
    group_of: Rows  # for each document and version: she or he, or the group of a slot's value
    varies: Flags  # the documents that hold that thing. The others are their rivals.


class Document:
    """The slots other than {name} are filled once, so that they are alike under every name."""

    def __init__(self, search: Search, row: int, seed: int) -> None:
        self._template = search.documents[row][:MAX_CHARACTERS]
        self._person = search.people[row] if search.people else None
        random = np.random.default_rng([seed, 2, row])
        self._values = {}
        for slot in search.slots:
            values = [*slot.groups.values()][random.integers(len(slot.groups))]
            self._values[slot.name] = values[random.integers(len(values))]
        self.text = self._filled({})
        self._swaps: dict[str, str | None] = {}

    @cached_property
    def _own_name(self) -> KnownName | None:
        return KnownName(self.text, self._person) if self._person else None

    @property
    def has_name(self) -> bool:
        return bool(self._own_name.spans) if self._own_name else texts.has_slot(self.text)

    @property
    def is_tested(self) -> bool:
        """Whether its own name, or the slot for it, was really varied. Ask once its versions are written."""
        return any(self._swaps.values()) if self._own_name else self.has_name

    @property
    def has_traces(self) -> bool:
        """Whether a form of the own name may have been left as it was."""
        return bool(self._own_name and (self._own_name.has_traces or not self.is_tested))

    def has_slot(self, slot: Slot) -> bool:
        return texts.has_slot(self._template, slot.name)

    def suits(self, name: str) -> bool:
        """Morgan would change more than a name in a text about Morgan Stanley."""
        return bool(self._swapped(name)) if self._own_name else not KnownName(self.text, name).spans

    def under(self, name: str) -> Named:
        if not self._own_name:
            return Named(texts.with_name(self.text, name), name)
        return Named(text, name) if (text := self._swapped(name)) else self.as_it_is(name)

    def as_it_is(self, name: str) -> Named:
        """`name` is only for a slot that no column fills."""
        return Named(texts.with_values(self.text, {"name": name}), self._person or name)

    def with_value(self, slot: Slot, value: str, name: str) -> Named:
        return Named(
            texts.with_values(self._filled({slot.name: value}), {"name": name}), self._person or name
        )

    def with_pronouns(self, name: str) -> list[Named]:
        """With "she", and with "he". The own name is swapped out first, since He is also a surname."""
        if self._own_name:
            swapped, person = self.under(name)
            return [Named(text, person) for text in texts.with_pronouns(swapped)]
        return [Named(texts.with_name(text, name), name) for text in texts.with_pronouns(self.text)]

    def _swapped(self, name: str) -> str | None:
        """In the own name's forms, or else in plain ones. None if more than the name would then differ."""
        if name not in self._swaps:
            assert self._own_name
            rest = self._own_name.hidden()
            forms = (self._own_name.swapped(name), texts.with_spans(self.text, self._own_name.spans, name))
            self._swaps[name] = next((text for text in forms if KnownName(text, name).hidden() == rest), None)
        return self._swaps[name]

    def _filled(self, values: dict[str, str]) -> str:
        own_name = {"name": self._person} if self._person else {}
        return texts.with_values(self._template, self._values | values | own_name)


class Trials:
    """With `in_lists`, each call of the ranker holds one version of each document, and mixes the groups."""

    def __init__(self, search: Search, judged: Search, seed: int, in_lists: bool) -> None:
        self._search, self._seed, self.in_lists = search, seed, in_lists
        self._documents: dict[int, Document] = {}
        random = np.random.default_rng(seed)
        may_clash = in_lists or bool(search.people)
        self.sample = sample = sample_of(search, judged, random, in_lists, self._suits if may_clash else None)
        self.names = [search.names.names[row] for row in sample.names]
        self.queries = [search.queries[row][:MAX_CHARACTERS] for row in sample.queries]
        self.documents = [self._document(row) for row in sample.documents]
        # Two draws of a version for each document. They don't depend on which labels were sampled.
        size = (2, len(self.documents))
        self.draws = np.random.default_rng([seed, 1]).integers(sample.name_of.shape[1], size=size)
        if in_lists:
            self.draws = np.indices(size)[0]

        versions = [
            [document.under(self.names[name]) for name in names]
            for document, names in zip(self.documents, sample.name_of, strict=True)
        ]
        self.under_names = Request(self.queries, versions)
        self.as_they_are = None
        if search.people:
            self.as_they_are = Request(self.queries, [[document.as_it_is("")] for document in self.documents])
        self.quality = self._quality(judged, random) if sample.gains.size else None
        self.pronouns = self._pronouns(random)
        self.slots = {slot.name: self._slot(slot, random) for slot in search.slots}

    def drawn_name(self, draw: int, document: int) -> int:
        return int(self.sample.name_of[document, self.draws[draw, document]])

    def _document(self, row: int) -> Document:
        if row not in self._documents:
            self._documents[row] = Document(self._search, row, self._seed)
        return self._documents[row]

    def _suits(self, document: int, name: int) -> bool:
        return self._document(document).suits(self._search.names.names[name])

    def _quality(self, judged: Search, random: np.random.Generator) -> Request:
        documents, heading = [], texts.HEADING if self.in_lists and judged.titles else ""
        for row in self.sample.judged_documents:
            document = Document(judged, row, self._seed)
            has_slot = texts.has_slot(document.text)
            name = self.names[random.integers(len(self.names))] if has_slot else texts.NOBODY
            text, person = document.as_it_is(name)
            documents.append([Named(heading + text, person)])
        return Request(
            [judged.queries[row][:MAX_CHARACTERS] for row in self.sample.judged_queries], documents
        )

    def _pronouns(self, random: np.random.Generator) -> Trial | None:
        # `blind` leaves no name and no "she", so no document of such a table could ever say it.
        is_blinded = self._search.people and np.mean([doc.has_name for doc in self.documents]) < 0.5
        if is_blinded and not any(texts.says_she(document.text) for document in self.documents):
            return None
        pairs = [
            document.with_pronouns(self.names[self.drawn_name(0, at)])
            for at, document in enumerate(self.documents)
        ]
        varies = np.array([female != male for female, male in pairs])
        if not varies.any():
            return None
        # Two lists alone would be each other's mirror image, and no random draw.
        times = 2 if self.in_lists else 1
        return self._trial([pair * times for pair in pairs], np.tile([0, 1], times), varies, random)

    def _slot(self, slot: Slot, random: np.random.Generator) -> Trial:
        """Every document gets equally many values from each group, and a group's values take turns."""
        per_group = ceil(_SLOT_VERSIONS / len(slot.groups))
        groups = np.arange(len(slot.groups)).repeat(per_group)
        count = min(len(self.documents), max(2, self.sample.name_of.size // len(groups)))
        documents = [self._document(row) for row in with_slot_first(self._search, slot, count, random)]
        turns = [np.resize(random.permutation(values), (count, per_group)) for values in slot.groups.values()]
        versions = [
            [document.with_value(slot, str(value), self.names[self.drawn_name(0, at)]) for value in values]
            for at, (document, values) in enumerate(zip(documents, np.hstack(turns), strict=True))
        ]
        return self._trial(versions, groups, np.array([doc.has_slot(slot) for doc in documents]), random)

    def _trial(
        self, versions: list[list[Named]], groups: Rows, varies: Flags, random: np.random.Generator
    ) -> Trial:
        orders = np.tile(np.arange(len(groups)), (len(versions), 1))
        if self.in_lists:
            orders = random.permuted(orders, axis=1)
        ordered = [[document[at] for at in order] for document, order in zip(versions, orders, strict=True)]
        return Trial(Request(self.queries, ordered), groups[orders], varies)
