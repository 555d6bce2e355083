"""The figures of vectors as they stand, with no debiasing and no source to compare them with."""

from collections.abc import Sequence

from pydantic import Field

from debiasflow.core.batch import Matrix, Table
from debiasflow.core.spelling import lookup
from debiasflow.gate.figures import MIN_PAIRS
from debiasflow.gate.results import Check, Result
from debiasflow.io.lists.types import WordLists
from debiasflow.metrics.bias import direct_bias
from debiasflow.metrics.downstream import Assessment
from debiasflow.metrics.usefulness import word_similarity
from debiasflow.metrics.weat import WeatResult, weat


class AttributeStanding(Result):
    name: str
    has_direction: bool  # false if the definitional words share their vectors, as after `blind`
    direct_bias: float | None
    targets: int  # how many neutral target words it was measured on
    weat: list[WeatResult]


class Rating(Result):
    value: float | None  # None with too few pairs
    pairs: int


class Standing(Result):
    passed: bool = False
    words: int
    width: int
    attributes: list[AttributeStanding]
    similarity: dict[str, Rating]
    downstream: Assessment | None
    checks: list[Check] = Field(default_factory=list)


def attribute_standing(
    table: Table, lists: WordLists, basis: Matrix | None, neutral: Sequence[str], seed: int
) -> AttributeStanding:
    vectors = lookup(table, lists.measured_words())
    return AttributeStanding(
        name=lists.attribute.name,
        has_direction=basis is not None,
        direct_bias=None if basis is None else direct_bias(vectors, neutral, basis),
        targets=sum(word in vectors for word in neutral),
        weat=[weat(vectors, test, lists.weat[test], seed) for test in lists.attribute.weat],
    )


def ratings(table: Table, lists: WordLists) -> dict[str, Rating]:
    vectors = lookup(
        table, {word for pairs in lists.similarity.values() for pair in pairs for word in pair[:2]}
    )
    found = {name: word_similarity(vectors, pairs) for name, pairs in lists.similarity.items()}
    return {
        name: Rating(value=value if pairs >= MIN_PAIRS else None, pairs=pairs)
        for name, (value, pairs) in found.items()
    }
