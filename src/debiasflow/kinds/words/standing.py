"""Word vectors as they stand, with no debiasing and no source to compare them with."""

from collections.abc import Iterator

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.display import listed
from debiasflow.core.spelling import lookup
from debiasflow.gate.checks import classifier_checks, for_each_attribute
from debiasflow.gate.results import Check, Result, Standing
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.several import all_counterparts
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.base import Found
from debiasflow.kinds.words.checks import similarity_floor
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.kinds.words.figures import MIN_PAIRS, benchmark, mean_weat_score
from debiasflow.kinds.words.lists import basis_for, chosen_attributes, neutral_among
from debiasflow.kinds.words.opening import open_found
from debiasflow.metrics.bias import direct_bias
from debiasflow.metrics.downstream import assess
from debiasflow.metrics.text_vectors import MeanOfWords
from debiasflow.metrics.usefulness import word_similarity
from debiasflow.metrics.weat import WeatResult, weat
from debiasflow.runs.config import RunSpec
from debiasflow.runs.downstream import read_data


class AttributeStanding(Result):
    name: str
    has_direction: bool  # false if the definitional words share their vectors, as after `blind`
    direct_bias: float | None
    targets: int  # how many neutral target words it was measured on
    weat: list[WeatResult]


class Rating(Result):
    value: float | None  # None with too few pairs
    pairs: int


class WordStanding(Standing):
    words: int
    width: int
    attributes: list[AttributeStanding]
    similarity: dict[str, Rating]

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        parts = {each.name: each for each in self.attributes}
        yield from for_each_attribute(parts, lambda each: _bias_checks(each, limits))
        scored = [(each.value, each.pairs) for each in self.similarity.values() if each.value is not None]
        yield similarity_floor(scored, limits).if_measurable(bool(scored))
        if not self.downstream:
            yield from for_each_attribute(parts, _evidence)
        yield from classifier_checks(self.downstream, limits)

    def subject(self) -> tuple[str, str]:
        return listed([each.name for each in self.attributes]), f"{self.words:,} words × {self.width}"

    def explanation(self) -> list[str]:
        return [
            "Direct bias is the mean size of a word's cosine with the bias direction. A WEAT score says how "
            "strongly two sets of words, such as those for careers and family, go with the groups.",
            *super().explanation(),
        ]

    def rows(self) -> Iterator[tuple[str, float | None]]:
        for test in (test for each in self.attributes for test in each.weat):
            yield f"WEAT score: {test.title}" + (f" ({test.skipped})" if test.skipped else ""), test.score
        for name, each in self.similarity.items():
            yield (
                f"{benchmark(name).label}: Spearman correlation with human ratings, {each.pairs:,} pairs",
                each.value,
            )


def word_standing(found: Found, spec: RunSpec) -> WordStanding:
    texts, chosen = read_data(spec.data) if spec.data else None, chosen_attributes(spec.wordlists)
    embeddings = open_found(found, spec.read_options)
    table, attributes = batch_of(embeddings), chosen if spec.wordlists else embeddings._attributes or chosen
    return WordStanding(
        words=len(table),
        width=table.width,
        attributes=[_attribute_standing(embeddings, lists, spec.seed) for lists in attributes],
        similarity=_ratings(table, attributes[0]),
        downstream=None
        if texts is None
        else assess(MeanOfWords(table), texts, all_counterparts(attributes), spec.seed),
    )


def _attribute_standing(embeddings: Embeddings, lists: WordLists, seed: int) -> AttributeStanding:
    basis, neutral = _basis(embeddings, lists), neutral_among(lists.targets, lists)
    vectors = lookup(batch_of(embeddings), lists.measured_words())
    return AttributeStanding(
        name=lists.attribute.name,
        has_direction=basis is not None,
        direct_bias=None if basis is None else direct_bias(vectors, neutral, basis),
        targets=sum(word in vectors for word in neutral),
        weat=[weat(vectors, test, lists.weat[test], seed) for test in lists.attribute.weat],
    )


def _ratings(table: Table, lists: WordLists) -> dict[str, Rating]:
    vectors = lookup(
        table, {word for pairs in lists.similarity.values() for pair in pairs for word in pair[:2]}
    )
    found = {name: word_similarity(vectors, pairs) for name, pairs in lists.similarity.items()}
    return {
        name: Rating(value=value if pairs >= MIN_PAIRS else None, pairs=pairs)
        for name, (value, pairs) in found.items()
    }


def _basis(embeddings: Embeddings, lists: WordLists) -> Matrix | None:
    """None if most definitional sets have one vector. The few others would give a direction of noise."""
    vectors = lookup(batch_of(embeddings), [word for each in lists.definitional for word in each.words])
    sets = [each.words for each in lists.definitional if vectors.keys() >= set(each.words)]
    merged = sum(
        np.ptp(unit(np.array([vectors[word] for word in words])), axis=0).max() < NEGLIGIBLE for words in sets
    )
    return None if 2 * merged > len(sets) and not embeddings._attributes else basis_for(embeddings, lists)


def _evidence(own: AttributeStanding) -> Iterator[Check]:
    """Usefulness alone must not pass vectors whose bias could not be measured."""
    if own.direct_bias is None and mean_weat_score(own.weat) is None:
        claim = f"Figures of {own.name} bias that could be measured (add --data)"
        yield Check(name="bias_figures", claim=claim, value=0, minimum=1)


def _bias_checks(own: AttributeStanding, limits: Thresholds) -> Iterator[Check]:
    claim = f"Direct {own.name} bias of {own.targets} neutral target words"
    claim += "" if own.has_direction else "; counterparts share their vectors, so no direction is left"
    check = Check(name="direct_bias", claim=claim, value=own.direct_bias, maximum=limits.max_direct_bias)
    yield check.if_measurable(own.has_direction)
    scored = sum(test.score is not None for test in own.weat)
    claim = f"WEAT score for {own.name}, mean size over {scored} of {len(own.weat)} tests"
    check = Check(
        name="weat_score", claim=claim, value=mean_weat_score(own.weat), maximum=limits.max_weat_score
    )
    yield check.if_measurable(bool(scored))
