"""Measures the bias and the usefulness of one table of word vectors."""

from collections.abc import Mapping, Sequence

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, lengths
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.spelling import lookup
from debiasflow.gate.thresholds import Thresholds
from debiasflow.io.lists.types import ScoredPairs, WordLists
from debiasflow.kinds.words.figures import MIN_PAIRS
from debiasflow.kinds.words.scores import AttributeScores, Rating, WordScores
from debiasflow.methods.transform import Transform
from debiasflow.metrics.bias import direct_bias, neutral_among
from debiasflow.metrics.usefulness import word_similarity
from debiasflow.metrics.weat import weat

Vectors = Mapping[str, Matrix]


def score_words(
    table: Table, attributes: Sequence[WordLists], bases: Sequence[Matrix | None], seed: int = 0
) -> WordScores:
    """`bases` has the subspace of each attribute, or None where the vectors have none left."""
    words = {word for lists in attributes for word in lists.measured_words()}
    words.update(word for lists in attributes for group in definitional_sets(lists) for word in group)
    vectors = lookup(table, words)
    benchmarks = attributes[0].similarity if attributes else {}
    return WordScores(
        words=len(table),
        width=table.width,
        attributes=[
            _score_attribute(vectors, lists, basis, seed)
            for lists, basis in zip(attributes, bases, strict=True)
        ],
        similarity={name: rating(vectors, pairs) for name, pairs in benchmarks.items()},
    )


def rating(vectors: Vectors, pairs: ScoredPairs) -> Rating:
    value, count = word_similarity(vectors, pairs)
    return Rating(value=value if count >= MIN_PAIRS else None, pairs=count)


def definitional_sets(lists: WordLists) -> list[tuple[str, ...]]:
    """With the poles. Whether first names share a vector is the user's choice, so those are left out."""
    sets = dict.fromkeys([tuple(lists.attribute.poles), *(entry.words for entry in lists.definitional)])
    return [words for words in sets if not lists.first_names.keys() >= set(words)]


def alike_and_apart(vectors: Vectors, lists: WordLists) -> tuple[int, list[list[str]]]:
    """How many of the definitional sets in the vocabulary have one vector, and which don't."""
    alike, apart = 0, []
    for words in definitional_sets(lists):
        if not vectors.keys() >= set(words):
            continue
        rows = np.array([vectors[word] for word in words])
        if np.ptp(rows, axis=0).max() <= NEGLIGIBLE * lengths(rows).max():
            alike += 1
        else:
            apart.append(list(words))
    return alike, apart


def uses_after_debiasing(table: Table, attributes: Sequence[WordLists], transform: Transform) -> list[str]:
    """What `check` would say with its usual limits, for vectors that have been through no gate."""
    bases = [part.basis for part in transform.overrides.parts]
    return score_words(table, attributes, bases).earned_uses(Thresholds())


def _score_attribute(vectors: Vectors, lists: WordLists, basis: Matrix | None, seed: int) -> AttributeScores:
    neutral = neutral_among(lists.targets, lists)
    alike, apart = alike_and_apart(vectors, lists)
    return AttributeScores(
        name=lists.attribute.name,
        has_direction=basis is not None,
        direct_bias=None if basis is None else direct_bias(vectors, neutral, basis),
        targets=sum(word in vectors for word in neutral),
        weat=[weat(vectors, test, lists.weat[test], seed) for test in lists.attribute.weat],
        alike=alike,
        apart=apart,
    )
