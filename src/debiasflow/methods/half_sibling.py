"""Half-sibling regression (Yang and Feng 2020)."""

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.errors import InputError
from debiasflow.methods.contract import Guarantee, Method, Training, WordEraser
from debiasflow.methods.erasers import Affine
from debiasflow.methods.moments import ridged, second_moment
from debiasflow.methods.sampling import before_and_after, sample_rows, unit_rows


def fit(training: Training) -> Affine:
    """Subtract from each word its ridge regression on the listed words V.

    x - V'(VV' + aI)^-1 Vx equals (I + V'V / a)^-1 x, whose size doesn't depend on the list's.
    """
    return Affine.of(np.linalg.inv(_restoring_matrix(training)))


def _restoring_matrix(training: Training) -> Matrix:
    """I + V'V / a, where a is `alpha` times the number of listed words."""
    listed = unit_rows(training.source, sample_rows(training, np.flatnonzero(~training.neutral)))
    if not len(listed):
        raise InputError(
            "Half-sibling regression learns from the specific and equalized words, and the vocabulary "
            "has none of them. Add some to the word lists."
        )
    return ridged(second_moment(listed, listed) / training.options["alpha"], 1)


def regression_error(training: Training, eraser: WordEraser, result: Table) -> float:
    """A ridge residual plus the fit that it implies gives back the source's direction."""
    rows = sample_rows(training, np.flatnonzero(training.neutral))
    before, after = before_and_after(training, result, rows)
    before -= unit(after @ _restoring_matrix(training).astype(np.float32))
    return float(lengths(before).max(initial=0))


HALF_SIBLING = Method(
    summary="subtracts what a ridge regression on the listed words predicts (Yang and Feng 2020)",
    fit=fit,
    eraser=Affine,
    zeroes_projection=False,
    equalizes=False,
    many_groups=True,
    options={"alpha": 0.12},
    limits={"alpha": (0.001, 100)},
    guarantees=(
        Guarantee(
            "regression_residual",
            "Error of a neutralized word as the residual of its regression on the listed words",
            1e-4,
            regression_error,
        ),
    ),
)
