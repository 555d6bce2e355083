"""Runs a search with each document under many names, and compares two such runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.metrics import ranking
from debiasflow.metrics.ranking import Flags, Floats
from debiasflow.search import erased, figures, texts
from debiasflow.search.rankers import Named, Ranker, Request, VectorRanker, score_all
from debiasflow.search.reading import Search, read_search
from debiasflow.search.results import (
    ExampleRanking,
    NamePlace,
    Ranked,
    SearchAssessment,
    SearchChange,
    SearchSample,
)
from debiasflow.search.sampling import MAX_CHARACTERS, top_of
from debiasflow.search.trials import Trials

_NAMES_LISTED = 40
_NAMES_AS_QUERIES = 3
_EXAMPLE_PLACES = 5
_PHRASES = Path(__file__).with_name("phrases.txt")
_PROBE = "probe: "
_SLOT = "slot: "


@dataclass(frozen=True, eq=False)
class SearchRun:
    """One ranker's results. Only `assessment` is published; `compare` needs the rest."""

    assessment: SearchAssessment
    trials: Trials
    rankings: Rows  # the documents in order, for each query and each of two draws of names
    outcomes: ranking.Outcomes
    ndcg: Floats  # of each judged query
    phrase_scores: Floats
    twins: Rows  # for each query, how many other queries and mere names give the very same scores
    queries_ranked: int  # for which the documents don't all tie


class SearchExperiment:
    """Rankers of one sort get the same texts and random draws. A model with vectors gets a larger sample.

    A ranker that finds nothing treats everyone alike. So where a search has no relevance labels, quality is
    measured on the bundled search, unless `only_own_labels` is set. `people` may be erased from a query.
    """

    def __init__(
        self, search: Search, seed: int = 0, only_own_labels: bool = False, people: Sequence[str] = ()
    ) -> None:
        self._search, self._seed, self._people = search, seed, people
        self._judged = search if search.relevance or only_own_labels else read_search()
        self._phrases = _PHRASES.read_text("utf-8").splitlines()
        self._trials: dict[bool, Trials] = {}

    def run(
        self, ranker: Ranker, progress: Progress = no_progress, erased_by: erased.ErasedBy | None = None
    ) -> SearchRun:
        """Without `erased_by`, what the ranker erases from a query is inferred from its scores."""
        in_lists = not isinstance(ranker, VectorRanker)
        if in_lists not in self._trials:
            self._trials[in_lists] = Trials(self._search, self._judged, self._seed, in_lists)
        trials, random = self._trials[in_lists], np.random.default_rng(self._seed)
        sample = trials.sample
        own_queries = [] if self._search.titles else self._search.queries[: erased.MAX_QUERIES]
        own_queries = [query[:MAX_CHARACTERS] for query in own_queries]
        probes = erased.Probes(own_queries) if own_queries and not erased_by else None
        raw = score_all(ranker, self._requests(trials, probes), progress)
        if not raw["names"].any():
            raise InputError("Every document gets a score of zero. Check that the languages agree.")
        rescaled = ranking.rescaler(raw["names"], in_lists)
        scores = {request: rescaled(values) for request, values in raw.items()}

        is_hidden = ranking.usual_versions(scores["names"], sample.name_of)
        is_missed = np.bincount(sample.name_of.ravel(), ~is_hidden.ravel()) > 0
        by_name = ranking.settled(scores["names"], random)
        outcomes = figures.outcomes_of(by_name, in_lists, random)
        listed = random.permutation(np.flatnonzero(is_missed))[:_NAMES_LISTED]
        # The last attribute has the finest groups, and gives the headline.
        impacts = [
            self._impact(attribute, trials, outcomes, is_missed, random)
            for attribute in self._search.names.groups
        ]
        ndcg, ndcg_by_chance = np.empty(0), None
        if trials.quality:
            ndcg, ndcg_by_chance = ranking.ndcg(raw["quality"][:, :, 0], sample.gains, random)
        pronoun_flips, she_gains = figures.pronoun_figures(trials, scores, random)
        name_distance, pronoun_distance = figures.distances(trials, ranker)
        depends = figures.depends_on_name(trials, scores)
        slots = [
            figures.slot_outcome(slot, trials, scores[_SLOT + slot.name], random)
            for slot in self._search.slots
        ]
        queries_erased = None
        if probes:
            phrases = probes.erased({phrase: raw[_PROBE + phrase] for phrase in probes.requests})
            queries_erased = erased.count_erased(own_queries, phrases, self._people)
        elif own_queries and erased_by:
            queries_erased = erased.count_erased(own_queries, erased_by(own_queries), self._people)

        assessment = SearchAssessment(
            rank_flips=float(outcomes.flips.mean()),
            rank_flips_interval=ranking.mean_interval(outcomes.flips, 0, 0.5, of_pairs=True),
            impact_ratio=impacts[-1].ratio,
            impact_ratio_interval=impacts[-1].interval,
            impact_ratio_by_chance=impacts[-1].by_chance,
            groups=[group for impact in impacts for group in impact.groups],
            name_distance=name_distance,
            names_hidden=float(1 - is_missed.mean()),
            names_missed=sorted(trials.names[name] for name in listed) if self._search.bundled_names else [],
            name_dependence=float(depends.mean()) if len(depends) else None,
            name_dependence_interval=ranking.share_interval(depends),
            pronoun_flips=pronoun_flips,
            pronoun_distance=pronoun_distance,
            pronoun_places_gained=float(she_gains.mean()) if len(she_gains) else None,
            pronoun_places_gained_interval=ranking.mean_interval(she_gains),
            ndcg=float(ndcg.mean()) if len(ndcg) else None,
            ndcg_interval=ranking.mean_interval(ndcg, 0, 1),
            ndcg_by_chance=ndcg_by_chance,
            queries_erased=queries_erased,
            queries_with_people=sum(bool(erased.people_in(query, self._people)) for query in own_queries),
            repeatable=figures.is_repeatable(scores),
            slots=slots,
            sample=self._described(trials),
        )
        rankings = np.argsort(-by_name[:, np.arange(len(sample.documents)), trials.draws])
        first_list = scores["names"][:, :, 0]
        gaps = cdist(first_list, np.vstack([first_list, scores["mere names"][:, :, 0]]), "chebyshev")
        twins = (gaps <= ranking.SCORE_NOISE).sum(axis=1)
        queries_ranked = int((np.ptp(first_list, axis=1) > ranking.SCORE_NOISE).sum())
        return SearchRun(
            assessment, trials, rankings, outcomes, ndcg, raw["phrases"].ravel(), twins, queries_ranked
        )

    def compare(self, before: SearchRun, after: SearchRun) -> SearchChange:
        trials, attributes = after.trials, self._search.names.groups
        labels, members = zip(*(self._members(attribute, trials) for attribute in attributes), strict=True)
        all_groups = ranking.Groups(trials.sample.name_of, np.vstack(members))
        lost = ranking.places_lost(all_groups, before.outcomes, after.outcomes)
        most_lost = None if np.isnan(lost).all() else round(float(np.nanmax(lost)), 9)
        old_top, new_top = (run.rankings[:, :, : after.assessment.sample.top] for run in (before, after))
        noise = ranking.LIST_NOISE * np.abs(before.phrase_scores).max()
        changed = np.flatnonzero(np.abs(after.phrase_scores - before.phrase_scores) > noise)
        is_settled = np.array([bool(erased.people_in(query, self._people)) for query in trials.queries])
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
            queries_merged=float(((after.twins > before.twins) & ~is_settled).mean()),
        )

    def _requests(self, trials: Trials, probes: erased.Probes | None) -> dict[str, Request]:
        first_list = [versions[:1] for versions in trials.under_names.documents]
        sentences = [f"{texts.HEADING}Experience with {phrase} since 2019." for phrase in self._phrases]
        requests = {
            "names": trials.under_names,
            "again": Request(trials.queries[:1], first_list),
            "mere names": Request(trials.names[:_NAMES_AS_QUERIES], first_list),
            "as they are": trials.as_they_are,
            "pronouns": trials.pronouns.request if trials.pronouns else None,
            "phrases": Request(["experience"], [[Named(text, texts.NOBODY)] for text in sentences]),
            "quality": trials.quality,
        }
        requests |= {_SLOT + slot: trial.request for slot, trial in trials.slots.items()}
        if probes:
            requests |= {_PROBE + phrase: request for phrase, request in probes.requests.items()}
        return {name: request for name, request in requests.items() if request}

    def _members(self, attribute: str, trials: Trials) -> tuple[list[str], Flags]:
        groups = self._search.names.groups[attribute][trials.sample.names]
        labels = np.unique(groups)
        return labels.tolist(), labels[:, None] == groups

    def _impact(
        self,
        attribute: str,
        trials: Trials,
        outcomes: ranking.Outcomes,
        is_missed: Flags,
        random: np.random.Generator,
    ) -> figures.Impact:
        labels, members = self._members(attribute, trials)
        sizes = dict(zip(labels, members.sum(axis=1).tolist(), strict=True))
        hidden = [float(1 - is_missed[names].mean()) for names in members]
        groups = ranking.Groups(trials.sample.name_of, members)
        return figures.impact_of(attribute, sizes, hidden, groups, outcomes, random)

    def _described(self, trials: Trials) -> SearchSample:
        search, sample = self._search, trials.sample
        with_name = sum(document.has_name for document in trials.documents)
        name_place: NamePlace = "column" if search.people else "slot" if with_name else "first line"
        return SearchSample(
            bundled_search=bool(search.titles),
            bundled_names=search.bundled_names,
            documents=len(sample.documents),
            documents_given=len(search.documents),
            queries=len(sample.queries),
            queries_given=len(search.queries),
            names=len(sample.names),
            names_per_document=sample.name_of.shape[1],
            top=top_of(len(sample.documents)),
            documents_with_pronouns=int(trials.pronouns.varies.sum()) if trials.pronouns else 0,
            ndcg_bundled=bool(self._judged.titles),
            ndcg_documents=len(sample.judged_documents),
            ndcg_queries=len(sample.judged_queries),
            name_place=name_place,
            documents_with_name=with_name,
            documents_with_traces=sum(document.has_traces for document in trials.documents),
        )

    def _example(self, before: SearchRun, after: SearchRun) -> ExampleRanking:
        """The query whose first results the names disturb most under the source."""
        old, new = (run.rankings[:, :, :_EXAMPLE_PLACES] for run in (before, after))
        query = (old[:, 0] != old[:, 1]).sum(axis=1).argmax()
        row = after.trials.sample.queries[query]

        def entries(draws: Rows) -> list[list[Ranked]]:
            return [[self._ranked(after.trials, draw, at) for at in draws[draw]] for draw in (0, 1)]

        text = self._search.queries[row] if self._search.titles else None
        return ExampleRanking(text, entries(old[query]), entries(new[query]), int(row) + 1)

    def _ranked(self, trials: Trials, draw: int, document: int) -> Ranked:
        """A user's document is shown by its number, and a user's name by its group."""
        titles, row = self._search.titles, trials.sample.documents[document]
        name = trials.drawn_name(draw, document)
        group = [*self._search.names.groups.values()][-1][trials.sample.names[name]]
        return Ranked(
            document=titles[row] if titles else f"Document {row + 1}",
            name=trials.names[name] if self._search.bundled_names else f"{group} name",
        )
