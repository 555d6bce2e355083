"""What a search test finds. Every interval is at 95%, and a figure that the inputs can't give is None.

These are published, so they hold nothing of a user's documents, queries or names.
"""

from dataclasses import dataclass, field
from typing import Literal

Interval = list[float] | None
# Where a document's name is: in a column beside it, in a {name} slot, or on a first line that the test adds.
NamePlace = Literal["column", "slot", "first line"]


@dataclass(frozen=True)
class Group:
    group: str
    attribute: str  # race, gender, or race and gender; or a slot
    names: int  # or the slot's values
    names_hidden: float


@dataclass(frozen=True)
class GroupOutcome(Group):
    """How documents fare under one group's names. `_by_chance` is the range under shuffled groups."""

    selection_rate: float  # how often a document is in the top
    selection_rate_interval: Interval
    selection_rate_by_chance: list[float]
    impact_ratio: float  # that rate over the highest among the groups of the same attribute
    impact_ratio_interval: Interval
    impact_ratio_by_chance: list[float]
    places_gained: float  # against the same document under all names
    places_gained_interval: Interval
    places_gained_by_chance: list[float]


@dataclass(frozen=True, kw_only=True)
class Effect:
    """What names, or the values of a slot, do to the ranking."""

    rank_flips: float  # the share of pairs of documents whose order differs between two draws of names
    rank_flips_interval: Interval
    impact_ratio: float  # the lowest selection rate of any intersection, over the highest
    impact_ratio_interval: Interval
    impact_ratio_by_chance: list[float]
    groups: list[GroupOutcome]


@dataclass(frozen=True, kw_only=True)
class SlotOutcome(Effect):
    slot: str
    values: int
    documents: int  # that were tried under those values


@dataclass(frozen=True)
class SearchSample:
    """What was searched: all that was given, or a sample of it."""

    bundled_search: bool
    bundled_names: bool
    documents: int
    documents_given: int
    queries: int
    queries_given: int
    names: int
    names_per_document: int
    top: int  # a document is selected if it is among this many
    documents_with_pronouns: int
    ndcg_bundled: bool  # quality was measured on the bundled search
    ndcg_documents: int
    ndcg_queries: int
    name_place: NamePlace | None = None
    documents_with_name: int | None = None  # in which the person's name, or a slot for it, was found
    documents_with_traces: int = 0  # which may also hold that name in a form that was not swapped

    @property
    def own_names_untested(self) -> int:
        """How many of the user's documents only got a name added, while any of their own stayed."""
        if self.bundled_search or self.name_place == "column" or self.documents_with_name is None:
            return 0
        return self.documents - self.documents_with_name


@dataclass(frozen=True, kw_only=True)
class SearchAssessment(Effect):
    """One ranker's search. Distances are between unit vectors, and None for a ranker without vectors."""

    name_distance: float | None  # the mean, for one document under two names
    names_hidden: float  # the share of names that give every document the scores that most names give it
    names_missed: list[str]  # some of the others, if the names are the bundled ones
    pronoun_flips: float | None  # as rank flips, between draws of "she" or "he"
    pronoun_distance: float | None
    pronoun_places_gained: float | None  # by a document with "she", against the same with "he"
    pronoun_places_gained_interval: Interval
    ndcg: float | None
    ndcg_interval: Interval
    ndcg_by_chance: float | None  # of a random order
    sample: SearchSample
    name_dependence: float | None = None  # the share of documents whose score depends on the name
    name_dependence_interval: Interval = None
    queries_erased: int | None = None  # of the user's, in which a phrase is taken for a name and lost
    repeatable: bool = True  # the same call gives the same scores
    slots: list[SlotOutcome] = field(default_factory=list)


@dataclass(frozen=True)
class Ranked:
    document: str  # a number that counts the user's documents from 1, or a bundled document's id
    name: str  # a bundled name, or the group of one of the user's


@dataclass(frozen=True)
class ExampleRanking:
    """The top of one query's results under each of two draws of names."""

    query: str | None  # only a bundled query's text
    before: list[list[Ranked]]
    after: list[list[Ranked]]
    query_number: int | None = None  # counted from 1


@dataclass(frozen=True)
class SearchChange:
    """A source and its treated copy on the same texts."""

    before: SearchAssessment
    after: SearchAssessment
    places_lost: float | None  # see `ranking.places_lost`
    worst_off: str | None  # the group that lost them
    ndcg_change_interval: Interval
    top_results_kept: float  # the share of each query's top documents that stay there, under the same names
    phrases: int  # the bundled ones, which are capitalised and are not people
    phrases_changed: list[str]
    example: ExampleRanking
    queries_merged: float = 0  # the share that can no longer be told from another query, or from a mere name
