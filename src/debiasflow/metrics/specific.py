"""Which words look specific to an attribute, as actress is to gender (Bolukbasi et al. 2016, section 7)."""

import numpy as np
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix

MIN_SEEDS = 8
_SPREAD_ROWS = 20_000
# The ridge penalty, as a share of the mean variance of a dimension.
_SHRINKAGE = 0.1


def specificity(vectors: Matrix, is_specific: NDArray[np.bool_], seed: int, basis: Matrix) -> Matrix | None:
    """A score for each unit row, from a linear classifier of the seed words against all the rest.

    The scale is such that the average word scores 0 and the average seed word 1. None if there are
    too few seed words, or too few others. The classifier is a least-squares one, which needs no iteration.

    Specific words lie at both ends of the bias direction, which one linear classifier can't use. So each end
    of the subspace's `basis` gets its own as well, and the highest of those is added to the score.
    """
    if min(is_specific.sum(), (~is_specific).sum()) < MIN_SEEDS:
        return None
    sample = vectors
    if len(vectors) > _SPREAD_ROWS:
        sample = vectors[np.random.default_rng(seed).choice(len(vectors), _SPREAD_ROWS, replace=False)]
    mean = sample.mean(axis=0, dtype=np.float64)
    centred = sample - mean.astype(sample.dtype)
    spread = (centred.T @ centred).astype(np.float64)
    seeds = vectors[is_specific]
    classes = [seeds]
    if len(seeds) >= 2 * MIN_SEEDS:
        classes += [seeds[half] for axis in basis for half in np.array_split(np.argsort(seeds @ axis), 2)]
    offsets = np.array([rows.mean(axis=0, dtype=np.float64) - mean for rows in classes]).T
    if not (spread.any() and offsets.any(axis=0).all()):
        return None
    weights = np.linalg.solve(spread + _SHRINKAGE * spread.diagonal().mean() * np.eye(len(mean)), offsets)
    weights /= np.sqrt((weights * offsets).sum(axis=0))  # each classifier's scores then vary alike
    by_class = vectors @ weights.astype(vectors.dtype) - mean @ weights
    scores: Matrix = by_class[:, 0] if len(classes) == 1 else by_class[:, 0] + by_class[:, 1:].max(axis=1)
    scores -= scores.mean()
    return scores / scores[is_specific].mean()
