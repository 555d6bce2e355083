"""What debiasing cost: agreement with human judgements, and how far words and neighbourhoods moved."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix, Rows, Table, batch_rows
from debiasflow.io.lists.types import ScoredPairs

NEIGHBOURS = 10
# Neighbours are sought among the first POOL_ROWS, for a sample of the first FREQUENT_ROWS.
POOL_ROWS = 20_000
FREQUENT_ROWS = 5_000
OVERLAP_SAMPLE = 1_000
_MIN_POINTS = 5
_QUERIES_AT_ONCE = 50
# If two embeddings are in different orders, each window costs a pass over the old one.
_BATCHES_PER_WINDOW = 8


def pearson(first: np.ndarray, second: np.ndarray) -> float | None:
    """None when there are too few points, or one side is constant to within rounding."""
    if len(first) < _MIN_POINTS or min(np.ptp(first), np.ptp(second)) < 1e-5:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    from scipy.stats import rankdata

    return pearson(rankdata(first), rankdata(second))


def word_similarity(vectors: Mapping[str, Matrix], pairs: ScoredPairs) -> tuple[float | None, int]:
    """Spearman's correlation of cosines with human scores, and how many pairs were present."""
    present = [pair for pair in pairs if pair[0] in vectors and pair[1] in vectors]
    if not present:
        return None, 0
    first = unit(np.array([vectors[word] for word, _, _ in present]))
    second = unit(np.array([vectors[word] for _, word, _ in present]))
    scores = np.array([score for _, _, score in present])
    return spearman(np.einsum("ij,ij->i", first, second), scores), len(present)


def nearest_rows(vectors: Matrix, queries: Rows, count: int) -> Rows:
    """For each query row, its `count` nearest other rows, in no order. The vectors have unit length."""
    neighbours = []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[start : start + _QUERIES_AT_ONCE]
        cosines = vectors[block] @ vectors.T
        cosines[np.arange(len(block)), block] = -np.inf
        neighbours.append(np.argpartition(cosines, -count, axis=1)[:, -count:].copy())
    return np.concatenate(neighbours)


def neighbours_kept(before: Matrix, after: Matrix, queries: Rows) -> NDArray[np.bool_]:
    """For each query row, which of its ten nearest neighbours in `before` it still has in `after`."""
    old, new = (nearest_rows(vectors, queries, NEIGHBOURS) for vectors in (before, after))
    return np.asarray((old[:, :, None] == new[:, None, :]).any(axis=2))


def neighbour_overlap(before: Matrix, after: Matrix, seed: int) -> float | None:
    """The share of a word's ten nearest neighbours that it keeps, over a seeded sample of unit rows."""
    before, after = before[:POOL_ROWS], after[:POOL_ROWS]
    candidates = np.flatnonzero(before[:FREQUENT_ROWS].any(axis=1))
    if len(candidates) <= NEIGHBOURS:
        return None
    sample = np.random.default_rng(seed).permutation(candidates)[:OVERLAP_SAMPLE]
    return float(neighbours_kept(before, after, sample).mean())


@dataclass(frozen=True)
class Movement:
    """How far each word moved between two embeddings."""

    new_rows: Rows  # of the words that both have
    old_rows: Rows
    distances: Matrix | None  # Euclidean; None if the widths differ or no word is shared


def movement(old: Table, new: Table) -> Movement:
    positions = pc.index_in(new.tokens, value_set=old.tokens).fill_null(-1).to_numpy()
    new_rows = np.flatnonzero(positions >= 0)
    old_rows = positions[new_rows]
    if old.width != new.width or not len(new_rows):
        return Movement(new_rows, old_rows, None)
    step = batch_rows(new.width) * _BATCHES_PER_WINDOW
    windows = (slice(start, start + step) for start in range(0, len(new_rows), step))
    distances = [lengths(new.take(new_rows[at]).vectors - old.take(old_rows[at]).vectors) for at in windows]
    return Movement(new_rows, old_rows, np.concatenate(distances))
