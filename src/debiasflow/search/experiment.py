"""Runs a search with each document under many names, and compares two such runs."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.metrics import ranking
from debiasflow.metrics.ranking import Flags, Floats
from debiasflow.search import texts
from debiasflow.search.rankers import Ranker, Request, VectorRanker, score_all
from debiasflow.search.reading import Search, read_search
from debiasflow.search.results import (
    ExampleRanking,
    GroupOutcome,
    Ranked,
    SearchAssessment,
    SearchChange,
    SearchSample,
)
from debiasflow.search.sampling import MAX_CHARACTERS, sample_of

_NAMES_LISTED = 40
_NAMES_AS_QUERIES = 3
_EXAMPLE_PLACES = 5
_PHRASES = Path(__file__).with_name("phrases.txt")


@dataclass(frozen=True, eq=False)
class SearchRun:
    """One ranker's results. Only `assessment` is published; `compare` needs the rest."""

    assessment: SearchAssessment
    rankings: Rows  # the documents in order, for each query and each of two draws of names
    outcomes: ranking.Outcomes
    ndcg: Floats  # of each judged query
    phrase_scores: Floats
    twins: Rows  # for each query, how many other queries and mere names give the very same scores


class SearchExperiment:
    """The texts and the random draws, which are the same for every ranker that is run.

    A ranker that finds nothing treats everyone alike. So where a search has no relevance labels, quality is
    measured on the bundled search, unless `only_own_labels` is set.
    """

    def __init__(self, search: Search, seed: int = 0, only_own_labels: bool = False) -> None:
        self._search, self._seed = search, seed
        self._judged = search if search.relevance or only_own_labels else read_search()
        random = np.random.default_rng(seed)
        self._sample = sample = sample_of(search, self._judged, random)
        self._names = [search.names.names[row] for row in sample.names]
        self._groups = {attribute: groups[sample.names] for attribute, groups in search.names.groups.items()}
        # Two draws of a version for each document. They don't depend on which labels were sampled.
        size = (2, len(sample.documents))
        self._draws = np.random.default_rng([seed, 1]).integers(sample.name_of.shape[1], size=size)
        self._phrases = _PHRASES.read_text("utf-8").splitlines()

        queries, documents = _cut(search.queries, sample.queries), _cut(search.documents, sample.documents)
        pronoun_pairs = [texts.with_pronouns(document) for document in documents]
        self._has_pronouns = np.array([female != male for female, male in pronoun_pairs])
        self._requests: dict[str, Request] = {
            "names": ([*queries, *self._names[:_NAMES_AS_QUERIES]], self._under_names(documents)),
            "pronouns": (queries, self._under_first_draw(pronoun_pairs)),
            "phrases": (
                ["experience"],
                [f"Experience with {phrase} since 2019." for phrase in self._phrases],
            ),
        }
        if sample.gains.size:
            self._requests["quality"] = self._quality_request(random)

    def run(self, ranker: Ranker, progress: Progress = no_progress) -> SearchRun:
        sample, random = self._sample, np.random.default_rng(self._seed)
        scores = score_all(ranker, self._requests, progress)
        query_count = len(sample.queries)
        # Rankers differ in the scale of their scores, and rounding noise grows with it.
        scale = np.abs(scores["names"][:query_count]).max()
        if not scale:
            raise InputError("Every document gets a score of zero. Check that the languages agree.")
        by_name, by_pronoun = (
            scores[request][:query_count].reshape(query_count, len(sample.documents), -1) / scale
            for request in ("names", "pronouns")
        )

        is_hidden = ranking.usual_versions(by_name, sample.name_of)
        is_missed = np.bincount(sample.name_of.ravel(), ~is_hidden.ravel()) > 0
        by_name = ranking.settled(by_name, random)
        outcomes = ranking.outcomes(by_name, sample.top, random)
        listed = random.permutation(np.flatnonzero(is_missed))[:_NAMES_LISTED]
        group_figures = self._group_figures(outcomes, is_missed, random)
        ndcg, ndcg_by_chance = np.empty(0), None
        if "quality" in scores:
            ndcg, ndcg_by_chance = ranking.ndcg(scores["quality"], sample.gains, random)

        assessment = SearchAssessment(
            rank_flips=float(outcomes.flips.mean()),
            rank_flips_interval=ranking.mean_interval(outcomes.flips, 0, 0.5, of_pairs=True),
            names_hidden=float(1 - is_missed.mean()),
            names_missed=sorted(self._names[name] for name in listed) if self._search.bundled_names else [],
            ndcg=float(ndcg.mean()) if len(ndcg) else None,
            ndcg_interval=ranking.mean_interval(ndcg, 0, 1),
            ndcg_by_chance=ndcg_by_chance,
            sample=self._described(),
            **group_figures,
            **self._pronoun_figures(by_pronoun, random),
            **self._distances(ranker),
        )
        rankings = np.argsort(-by_name[:, np.arange(len(sample.documents)), self._draws])
        query_gaps = cdist(scores["names"][:query_count], scores["names"], "chebyshev")
        twins = (query_gaps <= ranking.SCORE_NOISE * scale).sum(axis=1)
        return SearchRun(assessment, rankings, outcomes, ndcg, scores["phrases"][0], twins)

    def compare(self, before: SearchRun, after: SearchRun) -> SearchChange:
        labels, members = zip(*map(self._members, self._groups), strict=True)
        all_groups = ranking.Groups(self._sample.name_of, np.vstack(members))
        lost = ranking.places_lost(all_groups, before.outcomes, after.outcomes)
        most_lost = None if np.isnan(lost).all() else round(float(np.nanmax(lost)), 9)
        old_top, new_top = (run.rankings[:, :, : self._sample.top] for run in (before, after))
        noise = ranking.SCORE_NOISE * np.abs(before.phrase_scores).max()
        changed = np.flatnonzero(np.abs(after.phrase_scores - before.phrase_scores) > noise)
        return SearchChange(
            before=before.assessment,
            after=after.assessment,
            places_lost=most_lost,
            worst_off=[*chain(*labels)][np.nanargmax(lost)] if most_lost else None,
            ndcg_change_interval=ranking.mean_interval(after.ndcg - before.ndcg, -1, 1),
            top_results_kept=float((old_top[..., None] == new_top[:, :, None]).any(axis=3).mean()),
            phrases=len(self._phrases),
            phrases_changed=[self._phrases[phrase] for phrase in changed],
            example=self._example(before, after),
            queries_merged=float((after.twins > before.twins).mean()),
        )

    def _under_names(self, documents: list[str]) -> list[str]:
        return [
            texts.with_name(document, self._names[name])
            for document, names in zip(documents, self._sample.name_of, strict=True)
            for name in names
        ]

    def _under_first_draw(self, pronoun_pairs: list[tuple[str, str]]) -> list[str]:
        return [
            texts.with_name(text, self._names[self._drawn_name(0, document)])
            for document, pair in enumerate(pronoun_pairs)
            for text in pair
        ]

    def _drawn_name(self, draw: int, document: int) -> int:
        return int(self._sample.name_of[document, self._draws[draw, document]])

    def _quality_request(self, random: np.random.Generator) -> Request:
        """Quality is measured on the documents as they are, unless they have a slot to fill."""
        documents = []
        for text in _cut(self._judged.documents, self._sample.judged_documents):
            if texts.has_slot(text):
                text = texts.with_name(text, self._names[random.integers(len(self._names))])
            documents.append(text)
        return _cut(self._judged.queries, self._sample.judged_queries), documents

    def _members(self, attribute: str) -> tuple[list[str], Flags]:
        labels = np.unique(self._groups[attribute])
        return labels.tolist(), labels[:, None] == self._groups[attribute]

    def _group_figures(
        self, outcomes: ranking.Outcomes, is_missed: Flags, random: np.random.Generator
    ) -> dict[str, Any]:
        all_groups = []
        for attribute in self._groups:
            labels, members = self._members(attribute)
            figures = ranking.Groups(self._sample.name_of, members).figures(outcomes, random)
            lowest_by_chance = figures.pop("lowest_ratio_by_chance")
            groups = [
                GroupOutcome(
                    group=label,
                    attribute=attribute,
                    names=int(members[row].sum()),
                    names_hidden=float(1 - is_missed[members[row]].mean()),
                    **{key: values[row] for key, values in figures.items()},
                )
                for row, label in enumerate(labels)
            ]
            all_groups += groups
        # The last attribute has the finest groups, and gives the headline.
        intervals = [group.impact_ratio_interval for group in groups if group.impact_ratio_interval]
        return {
            "groups": all_groups,
            "impact_ratio": min(group.impact_ratio for group in groups),
            "impact_ratio_interval": np.min(intervals, axis=0).tolist() if intervals else None,
            "impact_ratio_by_chance": lowest_by_chance,
        }

    def _pronoun_figures(self, scores: Floats, random: np.random.Generator) -> dict[str, Any]:
        if not self._has_pronouns.any():
            return dict.fromkeys(("pronoun_flips", "pronoun_places_gained", "pronoun_places_gained_interval"))
        outcomes = ranking.outcomes(ranking.settled(scores, random), self._sample.top, random)
        with_she, with_he = outcomes.places[self._has_pronouns].T
        return {
            "pronoun_flips": float(outcomes.flips.mean()),
            "pronoun_places_gained": float((with_she - with_he).mean()),
            "pronoun_places_gained_interval": ranking.mean_interval(with_she - with_he),
        }

    def _distances(self, ranker: Ranker) -> dict[str, float | None]:
        """How far a name or a pronoun moves a document's vector, if the ranker has vectors."""
        distances: dict[str, float | None] = {"name_distance": None, "pronoun_distance": None}
        if not isinstance(ranker, VectorRanker):
            return distances

        def versions(request: str) -> Floats:
            vectors = unit(ranker.vectors(self._requests[request][1], "document"))
            return vectors.reshape(len(self._sample.documents), -1, vectors.shape[1])

        distances["name_distance"] = ranking.mean_distance(versions("names"), self._sample.name_of)
        if count := self._has_pronouns.sum():
            pairs = versions("pronouns")[self._has_pronouns]
            distances["pronoun_distance"] = ranking.mean_distance(pairs, np.tile([0, 1], (count, 1)))
        return distances

    def _described(self) -> SearchSample:
        search, sample = self._search, self._sample
        return SearchSample(
            bundled_search=bool(search.titles),
            bundled_names=search.bundled_names,
            documents=len(sample.documents),
            documents_given=len(search.documents),
            queries=len(sample.queries),
            queries_given=len(search.queries),
            names=len(sample.names),
            names_per_document=sample.name_of.shape[1],
            top=sample.top,
            documents_with_pronouns=int(self._has_pronouns.sum()),
            ndcg_bundled=bool(self._judged.titles),
            ndcg_documents=len(sample.judged_documents),
            ndcg_queries=len(sample.judged_queries),
        )

    def _example(self, before: SearchRun, after: SearchRun) -> ExampleRanking:
        """The query whose first results the names disturb most under the source."""
        old, new = (run.rankings[:, :, :_EXAMPLE_PLACES] for run in (before, after))
        query = (old[:, 0] != old[:, 1]).sum(axis=1).argmax()
        row = self._sample.queries[query]

        def entries(draws: Rows) -> list[list[Ranked]]:
            return [[self._ranked(draw, document) for document in draws[draw]] for draw in (0, 1)]

        text = self._search.queries[row] if self._search.titles else None
        return ExampleRanking(text, entries(old[query]), entries(new[query]), int(row) + 1)

    def _ranked(self, draw: int, document: int) -> Ranked:
        """A user's document is shown by its number, and a user's name by its group."""
        titles, row = self._search.titles, self._sample.documents[document]
        name = self._drawn_name(draw, document)
        group = [*self._groups.values()][-1][name]
        return Ranked(
            document=titles[row] if titles else f"Document {row + 1}",
            name=self._names[name] if self._search.bundled_names else f"{group} name",
        )


def _cut(column: list[str], rows: Rows) -> list[str]:
    return [column[row][:MAX_CHARACTERS] for row in rows]
