"""Iterative nullspace projection (Ravfogel et al. 2020)."""

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, neutralize, unit
from debiasflow.core.errors import InputError
from debiasflow.methods.contract import Guarantee, Method, Training
from debiasflow.methods.erasers import Projection, largest_remainder
from debiasflow.methods.sampling import enough_unit_rows, extremes, frequent_rows

_WORDS_PER_SIDE = 2_500


def fit(training: Training) -> Projection:
    """Train a classifier on the most biased words, remove the direction it uses, and repeat."""
    from sklearn.linear_model import LogisticRegression

    rounds, width = int(training.options["rounds"]), training.source.width
    if rounds >= width:
        raise InputError(f"Each of {rounds} `rounds` removes one of the {width} dimensions. Ask for fewer.")
    words = enough_unit_rows(training.source, frequent_rows(training))
    biased, sides = extremes(words, training.basis[0], _WORDS_PER_SIDE)
    removed = np.empty((0, width))
    for _ in range(rounds):
        weights = LogisticRegression(max_iter=1000).fit(neutralize(biased, removed), sides).coef_
        # A classifier that finds nothing gives a zero row, which removes nothing.
        removed = np.vstack([removed, unit(neutralize(weights, removed), NEGLIGIBLE)])
    return Projection(removed.astype(np.float32))


INLP = Method(
    summary="removes the directions that successive linear classifiers use (Ravfogel et al. 2020)",
    fit=fit,
    eraser=Projection,
    zeroes_projection=False,
    equalizes=False,
    many_groups=False,
    options={"rounds": 3},
    limits={"rounds": (1, 100)},
    guarantees=(
        Guarantee(
            "classifiers_blinded",
            "Part of a neutralized word outside the trained classifiers' nullspace",
            NEGLIGIBLE,
            largest_remainder,
        ),
    ),
)
