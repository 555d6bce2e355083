"""The bounded, seeded samples that methods are fitted on and guarantees are measured on."""

import numpy as np

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix, Rows, Table
from debiasflow.core.errors import InputError
from debiasflow.methods.contract import Training

FREQUENT_ROWS = 50_000
_MIN_WORDS = 100
# 30 MB of float32, which leaves room for a working copy.
_SAMPLE_VALUES = 7_500_000


def sample_rows(training: Training, rows: Rows, at_most: int = FREQUENT_ROWS) -> Rows:
    """A seeded sample of `rows`, in order, that is small enough to hold in memory."""
    width = training.source.width
    limit = max(min(at_most, _SAMPLE_VALUES // width), 4 * width)
    if len(rows) <= limit:
        return rows
    return np.sort(np.random.default_rng(training.seed).choice(rows, limit, replace=False))


def frequent_rows(training: Training, first: int = FREQUENT_ROWS) -> Rows:
    """A sample of the neutral words among the `first` rows."""
    return sample_rows(training, np.flatnonzero(training.neutral[:first]))


def unit_rows(source: Table, rows: Rows) -> Matrix:
    """The rows at unit length, less those that are zero."""
    vectors = unit(source.take(rows).vectors)
    present = vectors.any(axis=1)
    return vectors if present.all() else vectors[present]


def enough_unit_rows(source: Table, rows: Rows) -> Matrix:
    """Like `unit_rows`, but refuses a sample whose statistics would be noise."""
    vectors = unit_rows(source, rows)
    needed = max(_MIN_WORDS, source.width + 1)
    if len(vectors) < needed:
        raise InputError(
            f"This method learns from the neutral words, and found {len(vectors)} where it needs {needed}.\n"
            "Use a larger vocabulary, or the method 'blind' or 'hard', which need only the listed words."
        )
    return vectors


def before_and_after(training: Training, result: Table, rows: Rows) -> tuple[Matrix, Matrix]:
    """The source's unit rows and the result's rows as written, less those that were zero."""
    before = unit(training.source.take(rows).vectors)
    present = before.any(axis=1)
    before = before[present]
    return before, result.take(rows[present]).vectors


def extremes(vectors: Matrix, direction: Matrix, per_side: int) -> tuple[Matrix, Rows]:
    """The rows at the two ends of `direction`, at most a quarter at each, and their sides as 0 and 1."""
    count = min(per_side, len(vectors) // 4)
    order = np.argsort(vectors @ direction.astype(vectors.dtype), kind="stable")
    return vectors[np.r_[order[:count], order[-count:]]], np.repeat([0, 1], count)
