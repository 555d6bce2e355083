"""Cross-validates a linear classifier, so that each text is judged by a model that never saw it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.labelled import FOLDS
from debiasflow.core.parallel import Progress
from debiasflow.metrics.group_rates import Cells

_MAX_ITERATIONS = 1_000


@dataclass(frozen=True, eq=False)
class Decisions:
    """For each text, whether the label was right, and whether swapping its words changed the label."""

    right: NDArray[np.bool_]
    flipped: NDArray[np.bool_]
    cells: Cells = field(repr=False)
    seed: int


def linear_model(seed: int) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=_MAX_ITERATIONS, random_state=seed)


def cross_validate(
    vectors: Matrix,
    swapped: Matrix | None,
    labels: Rows,
    folds: Rows,
    seed: int,
    progress: Progress,
    model: Callable[[int], Any] = linear_model,
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Gives `right` and `flipped`. It trains on the original texts only, with `model(seed)`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    right, flipped = np.zeros((2, len(labels)), dtype=bool)
    # One fold at a time, on one thread: neither memory nor the result depends on the number of cores.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for fold in range(FOLDS):
            held_out = folds == fold
            if not held_out.any() or len(np.unique(labels[~held_out])) < 2:
                progress(fold + 1, FOLDS)
                continue  # copies with different labels have crowded into one fold
            # Mean vectors vary little, so without scaling the penalty would underfit and hide the bias.
            classifier = make_pipeline(StandardScaler(), model(seed))
            classifier.fit(vectors[~held_out], labels[~held_out])
            decided = classifier.predict(vectors[held_out])
            right[held_out] = decided == labels[held_out]
            if swapped is not None:
                flipped[held_out] = decided != classifier.predict(swapped[held_out])
            progress(fold + 1, FOLDS)
    return right, flipped
