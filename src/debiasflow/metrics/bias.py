"""Bias along the subspace (Bolukbasi et al. 2016), and the traces that it leaves elsewhere."""

from collections.abc import Iterable, Mapping

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, lengths, neutralize, unit
from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.spelling import fold
from debiasflow.io.lists.types import WordLists
from debiasflow.metrics.usefulness import nearest_rows, pearson

_NEIGHBOURS = 100
# A direction in which no word varies would otherwise turn rounding into a large distance.
_RIDGE = 1e-8


def neutral_among(words: list[str], lists: WordLists) -> list[str]:
    """Those that belong to no group by definition, as actress does."""
    specific = set(map(fold, lists.group_words))
    return [word for word in dict.fromkeys(words) if fold(word) not in specific]


def projections(vectors: Mapping[str, Matrix], words: Iterable[str], basis: Matrix) -> dict[str, float]:
    """The cosine with the first component, for each of `words` that is present."""
    return {word: float(unit(vectors[word]) @ basis[0]) for word in words if word in vectors}


def direct_bias(
    vectors: Mapping[str, Matrix], words: Iterable[str], basis: Matrix, strictness: float = 1
) -> float | None:
    """The mean of |cos|^strictness between each word and the subspace."""
    present = [vectors[word] for word in words if word in vectors]
    return float((lengths(unit(np.array(present)) @ basis.T) ** strictness).mean()) if present else None


def indirect_bias(first: Matrix, second: Matrix, basis: Matrix) -> float | None:
    """The share of two words' similarity that is due to the subspace. None if they have no similarity."""
    pair = unit(np.array([first, second], dtype=np.float64))
    rest = unit(neutralize(pair, basis), NEGLIGIBLE)
    similarity = pair[0] @ pair[1]
    return float((similarity - rest[0] @ rest[1]) / similarity) if abs(similarity) > NEGLIGIBLE else None


def share_correlation(
    vectors: Mapping[str, Matrix], shares: Mapping[str, float], basis: Matrix
) -> float | None:
    """Pearson's correlation of each occupation's projection with the first group's real share in it."""
    leaning = projections(vectors, shares, basis)
    return pearson(np.array(list(leaning.values())), np.array([shares[word] for word in leaning]))


def neighbour_correlation(vectors: Matrix, former: Matrix, targets: Rows) -> float | None:
    """Does a word's former projection predict its neighbours' former side? (Gonen and Goldberg 2019)"""
    if len(vectors) <= 2 * _NEIGHBOURS or not len(targets):
        return None
    positive_share = (former[nearest_rows(vectors, targets, _NEIGHBOURS)] > 0).mean(axis=1)
    return pearson(former[targets], positive_share)


def swap_distance(counterparts: Matrix, pool: Matrix) -> float:
    """The largest Mahalanobis distance between two of the rows, under the covariance of `pool`.

    It bounds how far a swap can move any linear score, in that score's standard deviations over the pool.
    """
    centred = pool - pool.mean(axis=0)
    covariance = (centred.T @ centred).astype(np.float64) / len(pool) + _RIDGE * np.eye(pool.shape[1])
    differences = (counterparts[:, None] - counterparts).reshape(-1, pool.shape[1])
    return float(np.sqrt(np.vecdot(differences, np.linalg.solve(covariance, differences.T).T).max()))
