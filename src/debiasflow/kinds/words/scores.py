"""The figures of word vectors as they stand: how they are measured, and the checks on them."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import Field

from debiasflow.core.algebra import NEGLIGIBLE, lengths
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.display import listed
from debiasflow.core.spelling import lookup
from debiasflow.gate.checks import Check, FrozenModel, for_each_attribute
from debiasflow.gate.scores import Scores, classifier_checks
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.types import ScoredPairs, WordLists, benchmark_title
from debiasflow.kinds.words.figures import MIN_PAIRS
from debiasflow.metrics.bias import direct_bias, neutral_among
from debiasflow.metrics.usefulness import word_similarity
from debiasflow.metrics.weat import WeatResult, weat

# A run is held to its method's exact promise. This limit allows for a direction that is only estimated.
_MAX_DIRECT_BIAS = 0.02


class AttributeScores(FrozenModel):
    name: str
    has_direction: bool  # false if the definitional words share their vectors, as after `blind`
    direct_bias: float | None
    targets: int  # how many neutral target words it was measured on
    weat: list[WeatResult]
    alike: int  # definitional sets whose words have one vector
    apart: list[list[str]]  # the other definitional sets


class Rating(FrozenModel):
    """Spearman's correlation of cosines with people's ratings of word pairs."""

    value: float | None  # None with too few pairs
    pairs: int


class WordScores(Scores):
    words: int
    width: int
    attributes: list[AttributeScores]
    similarity: dict[str, Rating]
    search: Any = Field(default=None, exclude=True)  # only `evaluate` asks for one

    def checks_for(self, limits: Thresholds) -> Iterator[Check]:
        parts = {scores.name: scores for scores in self.attributes}
        yield from for_each_attribute(parts, lambda scores: _bias_checks(scores, limits))
        yield similarity_floor(self.similarity, limits)
        if not self.downstream:
            yield from for_each_attribute(parts, _evidence_check)
        yield from classifier_checks(self.downstream, limits)

    def uses_shown(self) -> list[str]:
        """While she and he have vectors of their own, a trained model can use the difference."""
        if all(scores.alike and not scores.apart for scores in self.attributes):
            return ["training", "similarity"]
        return ["similarity"]

    def subject(self) -> tuple[str, str]:
        return listed([scores.name for scores in self.attributes]), f"{self.words:,} words × {self.width}"

    def explanation(self) -> list[str]:
        return [
            "Direct bias is the mean size of a word's cosine with the bias direction. A WEAT score says how "
            "strongly two sets of words, such as those for careers and family, go with the groups."
        ]

    def rows(self) -> Iterator[tuple[str, float | None]]:
        for scores in self.attributes:
            for test in scores.weat:
                reason = f" ({test.skipped})" if test.skipped else ""
                yield f"WEAT score: {test.title}{reason}", test.score
        for name, rating in self.similarity.items():
            label = (
                f"{benchmark_title(name)}: Spearman correlation with human ratings, {rating.pairs:,} pairs"
            )
            yield label, rating.value


def score_words(
    table: Table, attributes: Sequence[WordLists], bases: Sequence[Matrix | None], seed: int = 0
) -> WordScores:
    """`bases` has the subspace of each attribute, or None where the vectors have none left."""
    words = {word for lists in attributes for word in lists.measured_words() | definitional_words(lists)}
    vectors, scores = lookup(table, words), []
    for lists, basis in zip(attributes, bases, strict=True):
        neutral = neutral_among(lists.targets, lists)
        alike, apart = alike_and_apart(vectors, lists)
        scores.append(
            AttributeScores(
                name=lists.attribute.name,
                has_direction=basis is not None,
                direct_bias=None if basis is None else direct_bias(vectors, neutral, basis),
                targets=sum(word in vectors for word in neutral),
                weat=[weat(vectors, test, lists.weat[test], seed) for test in lists.attribute.weat],
                alike=alike,
                apart=apart,
            )
        )
    benchmarks = attributes[0].similarity if attributes else {}
    similarity = {name: rating(vectors, pairs) for name, pairs in benchmarks.items()}
    return WordScores(words=len(table), width=table.width, attributes=scores, similarity=similarity)


def rating(vectors: Mapping[str, Matrix], pairs: ScoredPairs) -> Rating:
    value, count = word_similarity(vectors, pairs)
    return Rating(value=value if count >= MIN_PAIRS else None, pairs=count)


def definitional_words(lists: WordLists) -> set[str]:
    return {*lists.attribute.poles, *(word for entry in lists.definitional for word in entry.words)}


def alike_and_apart(vectors: Mapping[str, Matrix], lists: WordLists) -> tuple[int, list[list[str]]]:
    """Of the poles and the definitional sets in the vocabulary: how many have one vector, and which don't."""
    alike, apart = 0, []
    for words in dict.fromkeys(
        [tuple(lists.attribute.poles), *(entry.words for entry in lists.definitional)]
    ):
        # Whether first names share a vector is the user's choice.
        if lists.first_names.keys() >= set(words) or not vectors.keys() >= set(words):
            continue
        rows = np.array([vectors[word] for word in words])
        if np.ptp(rows, axis=0).max() <= NEGLIGIBLE * lengths(rows).max():
            alike += 1
        else:
            apart.append(list(words))
    return alike, apart


def mean_weat_score(tests: Sequence[WeatResult]) -> float | None:
    """The mean size of the scores of those tests that could be run."""
    sizes = [abs(test.score) for test in tests if test.score is not None]
    return fmean(sizes) if sizes else None


def similarity_floor(ratings: Mapping[str, Rating], limits: Thresholds) -> Check:
    """Shuffled vectors have no bias either, so they must fail on usefulness."""
    values = [rating.value for rating in ratings.values() if rating.value is not None]
    weights = [rating.pairs for rating in ratings.values() if rating.value is not None]
    return Check(
        name="similarity_floor",
        claim="Correlation with people's similarity ratings, over all benchmarks",
        value=fmean(values, weights) if values else None,
        minimum=limits.min_similarity,
    ).if_measurable(bool(values))


def _bias_checks(scores: AttributeScores, limits: Thresholds) -> Iterator[Check]:
    """Some methods, such as `soft`, are meant to leave part of the bias. So these don't reject a run."""
    claim = f"Direct {scores.name} bias of {scores.targets} neutral target words"
    if not scores.has_direction:
        claim += "; counterparts share their vectors, so no direction is left"
    yield Check(
        name="direct_bias",
        claim=claim,
        value=scores.direct_bias,
        maximum=limits.max_direct_bias if "max_direct_bias" in limits.model_fields_set else _MAX_DIRECT_BIAS,
        required_to_publish=False,
    ).if_measurable(scores.has_direction)

    tests_run = sum(test.score is not None for test in scores.weat)
    is_required = limits.max_weat_score is not None
    yield Check(
        name="weat_score",
        claim=f"WEAT score for {scores.name}, mean size over {tests_run} of {len(scores.weat)} tests",
        value=mean_weat_score(scores.weat),
        maximum=limits.limit("max_weat_score"),
        required_to_publish=is_required,
    ).if_measurable(bool(tests_run))


def _evidence_check(scores: AttributeScores) -> Iterator[Check]:
    """Usefulness alone must not pass vectors whose bias could not be measured."""
    if scores.direct_bias is None and mean_weat_score(scores.weat) is None:
        claim = f"Figures of {scores.name} bias that could be measured (add --data)"
        yield Check(name="bias_figures", claim=claim, value=0, minimum=1, required_to_publish=False)
