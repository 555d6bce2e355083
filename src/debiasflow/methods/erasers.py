"""The erasers that several methods share."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, neutralize, unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.methods.contract import Eraser, Training
from debiasflow.methods.sampling import thin


@dataclass(frozen=True)
class Projection:
    basis: Matrix

    def __call__(self, vectors: Matrix) -> Matrix:
        # Twice: scaling up a short remainder also scales up the rounding left along the basis.
        return neutralize(unit(neutralize(vectors, self.basis), NEGLIGIBLE), self.basis)


@dataclass(frozen=True)
class Affine:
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


@dataclass(frozen=True, eq=False)
class Oblique:
    """Maps x to x − (x − mean) @ read @ removed, which costs far less than a product with a square matrix."""

    mean: Matrix
    read: Matrix  # a column for each direction, which measures how far a row lies along it
    removed: Matrix  # the directions, as rows

    def __call__(self, vectors: Matrix) -> Matrix:
        kind = np.result_type(vectors, np.float32)
        amounts = vectors @ self.read.astype(kind) - (self.mean @ self.read).astype(kind)
        # With one direction, `@` takes a path that is ten times slower than `dot`.
        moved = np.dot(amounts, self.removed.astype(kind))
        return np.subtract(vectors, moved, out=moved)

    @property
    def matrix(self) -> Matrix:
        """The same map is x @ matrix + offset."""
        return np.eye(len(self.mean)) - self.read @ self.removed

    @property
    def offset(self) -> Matrix:
        return self.mean @ self.read @ self.removed


def largest_remainder(training: Training, eraser: Eraser, result: Table) -> float:
    """How far any sampled neutral word reaches along a direction that a `Projection` removed."""
    vectors = result.take(thin(training, np.flatnonzero(training.neutral))).vectors
    return float(np.abs(vectors @ cast(Projection, eraser).basis.T).max())
