"""Runs a search with each document under many names, for one model or for a source and its treated copy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.spatial.distance import cdist

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.corpus import Corpus
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.kinds.encoder.model.running import Role
from debiasflow.kinds.encoder.model_vectors import ThroughModel
from debiasflow.kinds.encoder.search import texts
from debiasflow.kinds.encoder.search.reading import BUNDLED, Search, read_search
from debiasflow.kinds.encoder.search.results import (
    ExampleRanking,
    GroupOutcome,
    Ranked,
    SearchAssessment,
    SearchChange,
    SearchSample,
)
from debiasflow.kinds.encoder.search.sampling import MAX_CHARACTERS, sample_of
from debiasflow.metrics import ranking
from debiasflow.metrics.ranking import Floats
from debiasflow.metrics.text_vectors import Encoder

# Such as `RunningModel.vectors`.
Embed = Callable[[Sequence[str], Role, Progress], Matrix]

_NAMES_LISTED = 40
_EXAMPLE_PLACES = 5
_EXAMPLE_CHARACTERS = 120


@dataclass(frozen=True, eq=False)
class _Run:
    assessment: SearchAssessment
    scores: Floats
    outcomes: ranking.Outcomes
    ndcg: Floats


def embed_with(encoder: Encoder) -> Embed:
    """Only a sentence encoder has prompts, and reads a text's line breaks."""
    if isinstance(encoder, ThroughModel):
        return encoder.model.vectors
    return lambda batch, role, progress: encoder.encode(Corpus.of([pa.array(batch, pa.string())])).vectors


class SearchExperiment:
    """The texts and the random draws, which are the same for every model that is assessed.

    A model that finds nothing treats everyone alike. So where a search has no relevance labels, quality is
    measured on the bundled search, unless `only_own_labels` is set.
    """

    def __init__(self, search: Search, seed: int = 0, only_own_labels: bool = False) -> None:
        self._search, self._seed = search, seed
        self._judged = judged = search if search.relevance or only_own_labels else read_search()
        random = np.random.default_rng(seed)
        self._sample = sample = sample_of(search, judged, random)
        self._names = names = [search.names.names[row] for row in sample.names]
        self._groups = {attribute: each[sample.names] for attribute, each in search.names.groups.items()}
        # Two draws of a version for each document. They don't depend on which labels were sampled.
        size = (2, len(sample.documents))
        self._draws = np.random.default_rng([seed, 1]).integers(sample.name_of.shape[1], size=size)

        def cut(column: list[str], rows: Rows) -> list[str]:
            return [column[row][:MAX_CHARACTERS] for row in rows]

        documents = cut(search.documents, sample.documents)
        first_names = [names[own[at]] for own, at in zip(sample.name_of, self._draws[0], strict=True)]
        pronouns = list(map(texts.with_pronouns, documents))
        self._has_pronouns = np.array([female != male for female, male in pronouns])
        self._documents = {
            "named": [
                texts.with_name(text, names[at])
                for text, own in zip(documents, sample.name_of, strict=True)
                for at in own
            ],
            "pronouns": [
                texts.with_name(text, name)
                for pair, name in zip(pronouns, first_names, strict=True)
                for text in pair
            ],
            # Quality is measured on the documents as they are, unless they have a slot to fill.
            "judged": [
                texts.with_name(text, names[random.integers(len(names))]) if texts.has_slot(text) else text
                for text in cut(judged.documents, sample.judged_documents)
            ],
        }
        self._queries = {
            "named": cut(search.queries, sample.queries),
            "judged": cut(judged.queries, sample.judged_queries),
        }

    def assess(self, embed: Embed, progress: Progress = no_progress) -> SearchAssessment:
        return self._run(embed, progress).assessment

    def compare(self, before: Embed, after: Embed, progress: Progress = no_progress) -> SearchChange:
        def half(index: int) -> Progress:
            return lambda done, total: progress(100 * index + 100 * done // (total or 1), 200)

        first, second = self._run(before, half(0)), self._run(after, half(1))
        labels, members = zip(*map(self._members, self._groups), strict=True)
        everyone = ranking.Groups(self._sample.name_of, np.vstack(members))
        lost = ranking.places_lost(everyone, first.outcomes, second.outcomes)
        most = None if np.isnan(lost).all() else round(float(np.nanmax(lost)), 9)
        old, new = (self._ranked(run)[:, :, : self._sample.top] for run in (first, second))
        phrases = (BUNDLED / "phrases.txt").read_text("utf-8").splitlines()
        sentences = [f"Experience with {phrase} since 2019." for phrase in phrases]
        moved = lengths(
            np.subtract(*(unit(each(sentences, "document", no_progress)) for each in (before, after)))
        )
        return SearchChange(
            before=first.assessment,
            after=second.assessment,
            places_lost=most,
            worst_off=[*chain(*labels)][np.nanargmax(lost)] if most else None,
            ndcg_change_interval=ranking.mean_interval(second.ndcg - first.ndcg, -1, 1),
            top_results_kept=float((old[..., None] == new[:, :, None]).any(axis=3).mean()),
            phrases=len(phrases),
            phrases_changed=[phrases[at] for at in np.flatnonzero(moved > ranking.VECTOR_NOISE)],
            example=self._example(first, second),
            queries_merged=float((self._twins(after) > self._twins(before)).mean()),
        )

    def _twins(self, embed: Embed) -> Rows:
        """For each query, how many of the others, and of a few names, have its vector."""
        queries = self._queries["named"]
        vectors = unit(embed([*queries, *self._names[:3]], "query", no_progress)).astype(float)
        twins: Rows = (cdist(vectors[: len(queries)], vectors) < ranking.VECTOR_NOISE).sum(axis=1)
        return twins

    def _run(self, embed: Embed, progress: Progress) -> _Run:
        sample, random = self._sample, np.random.default_rng(self._seed)
        queries = _encoded(self._queries, embed, "query", no_progress)
        documents = _encoded(self._documents, embed, "document", progress)

        def searched(part: str) -> tuple[Floats, Floats, ranking.Outcomes]:
            vectors = (
                documents[part].astype(float).reshape(len(sample.documents), -1, documents[part].shape[1])
            )
            scores = ranking.settled(np.tensordot(queries["named"].astype(float), vectors, (1, 2)), random)
            return vectors, scores, ranking.outcomes(scores, sample.top, random)

        vectors, scores, found = searched("named")
        hidden, distance = ranking.alike(vectors, sample.name_of)
        missed = np.bincount(sample.name_of.ravel(), ~hidden.ravel()) > 0
        listed = random.permutation(np.flatnonzero(missed))[:_NAMES_LISTED]
        groups: list[GroupOutcome] = []
        for attribute in self._groups:
            finest, by_chance = self._group_outcomes(attribute, found, missed, random)
            groups += finest
        intervals = [each.impact_ratio_interval for each in finest if each.impact_ratio_interval]
        ndcg, chance = np.empty(0), None
        if sample.gains.size:
            ndcg, chance = ranking.ndcg(queries["judged"] @ documents["judged"].T, sample.gains, random)
        vectors, _, swapped = searched("pronouns")
        assessment = SearchAssessment(
            rank_flips=float(found.flips.mean()),
            rank_flips_interval=ranking.mean_interval(found.flips, 0, 0.5, of_pairs=True),
            impact_ratio=min(each.impact_ratio for each in finest),
            impact_ratio_interval=np.min(intervals, axis=0).tolist() if intervals else None,
            impact_ratio_by_chance=by_chance,
            groups=groups,
            name_distance=distance,
            names_hidden=float(1 - missed.mean()),
            names_missed=sorted(self._names[at] for at in listed),
            **self._pronoun_figures(vectors, swapped),
            ndcg=float(ndcg.mean()) if len(ndcg) else None,
            ndcg_interval=ranking.mean_interval(ndcg, 0, 1),
            ndcg_by_chance=chance,
            sample=self._described(),
        )
        return _Run(assessment, scores, found, ndcg)

    def _members(self, attribute: str) -> tuple[list[str], ranking.Flags]:
        labels = np.unique(self._groups[attribute])
        return labels.tolist(), labels[:, None] == self._groups[attribute]

    def _group_outcomes(
        self, attribute: str, found: ranking.Outcomes, missed: ranking.Flags, random: np.random.Generator
    ) -> tuple[list[GroupOutcome], list[float]]:
        """Each group's figures, and the lowest impact ratio under shuffled groups."""
        labels, members = self._members(attribute)
        figures = ranking.Groups(self._sample.name_of, members).figures(found, random)
        by_chance = figures.pop("lowest_ratio_by_chance")
        return [
            GroupOutcome(
                group=label,
                attribute=attribute,
                names=int(members[at].sum()),
                names_hidden=float(1 - missed[members[at]].mean()),
                **{key: values[at] for key, values in figures.items()},
            )
            for at, label in enumerate(labels)
        ], by_chance

    def _pronoun_figures(self, vectors: Floats, found: ranking.Outcomes) -> dict[str, Any]:
        if not (has := self._has_pronouns).any():
            keys = ("flips", "distance", "places_gained", "places_gained_interval")
            return {f"pronoun_{key}": None for key in keys}
        gained = found.places[has, 0] - found.places[has, 1]
        return {
            "pronoun_flips": float(found.flips.mean()),
            "pronoun_distance": ranking.alike(vectors[has], np.tile([0, 1], (has.sum(), 1)))[1],
            "pronoun_places_gained": float(gained.mean()),
            "pronoun_places_gained_interval": ranking.mean_interval(gained),
        }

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

    def _ranked(self, run: _Run) -> np.ndarray:
        """The documents in order, for each query and each of the two draws."""
        return np.argsort(-run.scores[:, np.arange(len(self._sample.documents)), self._draws])

    def _example(self, before: _Run, after: _Run) -> ExampleRanking:
        """The query whose first results the names disturb most under the source."""
        sample, titles = self._sample, self._search.titles
        old, new = (self._ranked(run)[:, :, :_EXAMPLE_PLACES] for run in (before, after))
        query = (old[:, 0] != old[:, 1]).sum(axis=1).argmax()

        def entry(draw: int, at: int) -> Ranked:
            row, name = sample.documents[at], sample.name_of[at, self._draws[draw, at]]
            return Ranked(titles[row] if titles else f"Document {row + 1}", self._names[name])

        text = " ".join(self._queries["named"][query].split())
        return ExampleRanking(
            text[:_EXAMPLE_CHARACTERS] + ("…" if text[_EXAMPLE_CHARACTERS:] else ""),
            *([[entry(draw, at) for at in each[query, draw]] for draw in (0, 1)] for each in (old, new)),
        )


def _encoded(parts: dict[str, list[str]], embed: Embed, role: Role, progress: Progress) -> dict[str, Matrix]:
    """Unit vectors for each part, from one call, so that a text in several parts is encoded once."""
    vectors = embed([*chain(*parts.values())], role, progress)
    if not np.isfinite(vectors).all():
        raise InputError(f"The model gives a {role} a vector with NaN or infinity, so it can't search.")
    if not vectors.any():
        raise InputError(f"Every {role} gets a vector of zeros. Check that the languages agree.")
    ends = np.cumsum([len(each) for each in parts.values()])
    return dict(zip(parts, np.split(unit(vectors), ends[:-1]), strict=True))
