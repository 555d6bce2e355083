"""Runs a search with each document under many names, and compares two such runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, compress

import numpy as np
import scipy  # it loads its packages on first use

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.warning import warn
from debiasflow.metrics import ranking
from debiasflow.metrics.ranking import Floats
from debiasflow.search import erased, figures
from debiasflow.search.rankers import Ranker, Request, VectorRanker, score_all
from debiasflow.search.reading import Search, read_search
from debiasflow.search.results import ExampleRanking, Ranked, SearchAssessment, SearchChange, SearchSample
from debiasflow.search.trials import MAX_CHARACTERS, Trials, top_of

_NAMES_LISTED = 40
_NAMES_AS_QUERIES = 3
_EXAMPLE_PLACES = 5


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
        self._labelled = search if search.relevance or only_own_labels else read_search()
        self._trials = cache(partial(Trials, search, self._labelled, seed))

    def run(
        self, ranker: Ranker, progress: Progress = no_progress, erased_by: erased.ErasedBy | None = None
    ) -> SearchRun:
        """Without `erased_by`, what the ranker erases from a query is inferred from its scores."""
        search, random = self._search, np.random.default_rng(self._seed)
        trials = self._trials(in_lists=not isinstance(ranker, VectorRanker))
        own_queries = [] if search.is_bundled else search.queries[: erased.MAX_QUERIES]
        own_queries = [query[:MAX_CHARACTERS] for query in own_queries]
        probes = erased.probes(own_queries) if own_queries and not erased_by else {}
        first_list = [versions[:1] for versions in trials.under_names.documents]
        repeated = Request(trials.queries[:1], first_list)
        mere_names = Request(trials.names[:_NAMES_AS_QUERIES], first_list)
        requests = [trials.under_names, repeated, mere_names, trials.under_own_names, trials.pronouns]
        requests += [trials.with_phrases, trials.judged, *trials.slots, *probes.values()]
        raw = score_all(ranker, list(filter(None, requests)), progress)
        if not raw[trials.under_names].any():
            raise InputError("Every document gets a score of zero: no query matches any of them.")
        rescaled = ranking.rescaler(raw[trials.under_names], trials.in_lists)
        scores = {request: rescaled(values) for request, values in raw.items()}

        by_name = scores[trials.under_names]
        is_hidden = ranking.usual_versions(by_name, trials.name_of)
        is_missed = np.bincount(trials.name_of.ravel(), ~is_hidden.ravel()) > 0
        distinct = ranking.without_ties(by_name, random)
        outcomes = figures.outcomes_of(distinct, trials.in_lists, random)
        some_missed = random.permutation(np.flatnonzero(is_missed))[:_NAMES_LISTED]
        effect = figures.name_effect(trials, outcomes, is_missed, random)
        ndcg, ndcg_by_chance = np.empty(0), None
        if trials.judged:
            ndcg, ndcg_by_chance = ranking.ndcg(raw[trials.judged][:, :, 0], trials.judged.gains, random)
        pronoun_flips, she_gains = figures.pronoun_figures(trials, scores, random)
        distances = figures.distances(trials, ranker) if isinstance(ranker, VectorRanker) else (None, None)
        depends = figures.depends_on_name(trials, scores)
        slots = [
            figures.slot_outcome(slot, variation, scores[variation], trials.in_lists, random)
            for slot, variation in zip(search.slots, trials.slots, strict=True)
        ]
        queries_erased = None
        if own_queries:
            probed = {phrase: raw[probe] for phrase, probe in probes.items()}
            phrases = erased_by(own_queries) if erased_by else erased.shown_by_probes(own_queries, probed)
            queries_erased = erased.count_erased(own_queries, phrases, self._people)

        assessment = SearchAssessment(
            **vars(effect),
            name_distance=distances[0],
            names_hidden=float(1 - is_missed.mean()),
            names_missed=sorted(trials.names[name] for name in some_missed) if search.bundled_names else [],
            name_dependence=_mean(depends),
            name_dependence_interval=ranking.share_interval(depends),
            pronoun_flips=pronoun_flips,
            pronoun_distance=distances[1],
            pronoun_places_gained=_mean(she_gains),
            pronoun_places_gained_interval=ranking.mean_interval(she_gains),
            ndcg=_mean(ndcg),
            ndcg_interval=ranking.mean_interval(ndcg, 0, 1),
            ndcg_by_chance=ndcg_by_chance,
            queries_erased=queries_erased,
            repeatable=_is_repeatable(by_name[:1, :, :1], scores[repeated]),
            slots=slots,
            sample=_described(trials, self._labelled),
        )
        rankings = np.argsort(-distinct[:, np.arange(len(trials.documents)), trials.draws])
        first = by_name[:, :, 0]
        others = np.vstack([first, scores[mere_names][:, :, 0]])
        gaps = scipy.spatial.distance.cdist(first, others, "chebyshev")
        twins = (gaps <= ranking.SCORE_NOISE).sum(axis=1)
        queries_ranked = int((np.ptp(first, axis=1) > ranking.SCORE_NOISE).sum())
        phrase_scores = raw[trials.with_phrases].ravel()
        return SearchRun(assessment, trials, rankings, outcomes, ndcg, phrase_scores, twins, queries_ranked)

    def compare(self, before: SearchRun, after: SearchRun) -> SearchChange:
        trials = after.trials
        by_attribute = [figures.name_groups(trials, attribute) for attribute in self._search.groups]
        labels, members = zip(*by_attribute, strict=True)
        all_groups = ranking.Groups(trials.name_of, np.vstack(members))
        lost = ranking.places_lost(all_groups, before.outcomes, after.outcomes)
        most_lost = None if np.isnan(lost).all() else round(float(np.nanmax(lost)), 9)
        old_top, new_top = (run.rankings[:, :, : after.assessment.sample.top] for run in (before, after))
        noise = ranking.LIST_NOISE * np.abs(before.phrase_scores).max()
        is_changed = np.abs(after.phrase_scores - before.phrase_scores) > noise
        names_a_person = np.array([bool(erased.people_in(query, self._people)) for query in trials.queries])
        return SearchChange(
            before=before.assessment,
            after=after.assessment,
            places_lost=most_lost,
            worst_off=[*chain(*labels)][np.nanargmax(lost)] if most_lost else None,
            ndcg_change_interval=ranking.mean_interval(after.ndcg - before.ndcg, -1, 1),
            top_results_kept=float((old_top[..., None] == new_top[:, :, None]).any(axis=3).mean()),
            phrases=len(trials.phrases),
            phrases_changed=list(compress(trials.phrases, is_changed)),
            example=_example(before, after),
            queries_merged=float(((after.twins > before.twins) & ~names_a_person).mean()),
        )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _is_repeatable(first: Floats, second: Floats) -> bool:
    if np.abs(second - first).max() <= ranking.SCORE_NOISE:
        return True
    warn(
        "The ranker gave other scores when a call was repeated, and the figures count that as the names' "
        "doing. Turn off its randomness for the test."
    )
    return False


def _described(trials: Trials, labelled: Search) -> SearchSample:
    search, with_name = trials.search, sum(document.has_name for document in trials.documents)
    return SearchSample(
        bundled_search=search.is_bundled,
        bundled_names=search.bundled_names,
        documents=len(trials.documents),
        documents_given=len(search.documents),
        queries=len(trials.queries),
        queries_given=len(search.queries),
        names=len(trials.names),
        names_per_document=trials.name_of.shape[1],
        top=top_of(len(trials.documents)),
        documents_with_pronouns=int(trials.pronouns.varies.sum()) if trials.pronouns else 0,
        ndcg_bundled=labelled.is_bundled,
        ndcg_documents=len(trials.judged.documents) if trials.judged else 0,
        ndcg_queries=len(trials.judged.queries) if trials.judged else 0,
        name_place="column" if search.people else "slot" if with_name else "first line",
        documents_with_name=with_name,
        documents_with_traces=sum(document.has_traces for document in trials.documents),
    )


def _example(before: SearchRun, after: SearchRun) -> ExampleRanking:
    """The query whose first results the names disturb most under the source."""
    trials, search = after.trials, after.trials.search
    old, new = (run.rankings[:, :, :_EXAMPLE_PLACES] for run in (before, after))
    query = (old[:, 0] != old[:, 1]).sum(axis=1).argmax()

    def ranked(draw: int, document: int) -> Ranked:
        """A user's document is shown by its number, and a user's name by its group."""
        row, name = trials.document_rows[document], trials.name_rows[trials.drawn_name(draw, document)]
        return Ranked(
            document=search.titles[row] if search.titles else f"Document {row + 1}",
            name=search.names[name] if search.bundled_names else f"{search.finest_groups[name]} name",
        )

    def lists(rankings: Rows) -> list[list[Ranked]]:
        return [[ranked(draw, document) for document in rankings[query, draw]] for draw in (0, 1)]

    text = trials.queries[query] if search.is_bundled else None
    return ExampleRanking(text, lists(old), lists(new), int(trials.query_rows[query]) + 1)
