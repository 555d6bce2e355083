"""The erasers that several methods share."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, neutralize, unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.methods.contract import Training, WordEraser
from debiasflow.methods.sampling import sample_rows


@dataclass(frozen=True)
class Projection:
    """Removes the span of `basis`."""

    basis: Matrix

    def __call__(self, vectors: Matrix) -> Matrix:
        # Scaling a short remainder up also scales up its rounding error, so the basis is removed again.
        return neutralize(unit(neutralize(vectors, self.basis), NEGLIGIBLE), self.basis)


@dataclass(frozen=True)
class Affine:
    """Maps x to x @ matrix + offset."""

    matrix: Matrix
    offset: Matrix

    @classmethod
    def of(cls, matrix: Matrix, offset: Matrix | None = None) -> "Affine":
        offset = np.zeros(len(matrix)) if offset is None else offset
        return cls(matrix.astype(np.float32, order="C"), offset.astype(np.float32))

    def __call__(self, vectors: Matrix) -> Matrix:
        moved = vectors @ self.matrix
        moved += self.offset
        return moved


def largest_remainder(training: Training, eraser: WordEraser, result: Table) -> float:
    """How far any sampled neutral word reaches along a direction that a `Projection` removed."""
    vectors = result.take(sample_rows(training, np.flatnonzero(training.neutral))).vectors
    return float(np.abs(vectors @ cast(Projection, eraser).basis.T).max())
