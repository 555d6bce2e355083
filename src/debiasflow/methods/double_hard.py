"""Double-hard debiasing (Wang et al. 2020)."""

import warnings

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, neutralize, unit
from debiasflow.core.batch import Matrix, Rows
from debiasflow.methods.contract import Guarantee, Method, Training
from debiasflow.methods.erasers import Projection, largest_remainder
from debiasflow.methods.moments import covariance
from debiasflow.methods.sampling import enough_unit_rows, extremes, frequent_rows

_WORDS_PER_SIDE = 500


def fit(training: Training) -> Projection:
    """Remove, with the subspace, the principal component whose loss best mixes the most biased words."""
    words = enough_unit_rows(training.source, frequent_rows(training))
    components = np.linalg.eigh(covariance(words, words))[1].T[::-1][: int(training.options["candidates"])]
    # Removed together. One after the other, as in the paper, the first step copies a word's projection
    # into the component, where the second leaves it. A component inside the subspace becomes zero.
    outside = unit(neutralize(components, training.basis), NEGLIGIBLE)
    erasers = [Projection(np.vstack([training.basis, extra]).astype(np.float32)) for extra in outside]
    biased, sides = extremes(words, training.basis[0], _WORDS_PER_SIDE)
    return min(erasers, key=lambda eraser: _cluster_agreement(eraser(biased), sides, training.seed))


def _cluster_agreement(vectors: Matrix, sides: Rows, seed: int) -> float:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # Rows that are all alike make one cluster, which is a fair answer here.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(2, n_init=10, random_state=seed).fit_predict(vectors)
    return abs(float(np.mean(clusters == sides)) - 0.5)


DOUBLE_HARD = Method(
    summary="hard debiasing that also removes one principal component (Wang et al. 2020)",
    fit=fit,
    eraser=Projection,
    zeroes_projection=True,
    equalizes=True,
    many_groups=False,
    options={"candidates": 20},
    limits={"candidates": (1, 100)},
    guarantees=(
        Guarantee(
            "component_removed",
            "Part of a neutralized word along the chosen principal component",
            NEGLIGIBLE,
            largest_remainder,
        ),
    ),
)
