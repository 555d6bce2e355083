"""Second moments and regressions of samples."""

from dataclasses import dataclass

import numpy as np

from debiasflow.core.algebra import lengths
from debiasflow.core.batch import Matrix

# Far below the variance of a real coordinate of unit vectors, and above float32's rounding of it.
RIDGE = 1e-6
_ROWS_AT_ONCE = 2_000
_SPREAD_ROWS = 8_192


def second_moment(first: Matrix, second: Matrix) -> Matrix:
    return (first.T @ second).astype(np.float64) / len(first)


def covariance(first: Matrix, second: Matrix) -> Matrix:
    # One centred side is enough; pass the narrower one second.
    return second_moment(first, second - second.mean(axis=0, dtype=np.float64).astype(second.dtype))


def ridged(moment: Matrix, ridge: float = RIDGE) -> Matrix:
    return moment + ridge * np.eye(len(moment))


def matrix_power(symmetric: Matrix, exponent: float) -> Matrix:
    values, axes = np.linalg.eigh(symmetric)
    return (axes * np.maximum(values, RIDGE**2) ** exponent) @ axes.T


@dataclass(frozen=True)
class Regression:
    """Least squares with an intercept, held as sums so that samples can be read one at a time and added."""

    inputs: Matrix  # products of the inputs with each other, a column of ones last
    cross: Matrix  # and with the targets
    target_squares: float

    @classmethod
    def of(cls, inputs: Matrix, targets: Matrix) -> "Regression":
        # In float64, because the means come off only later, and may be most of each sum.
        count, width = inputs.shape
        products, cross = np.zeros((width + 1, width + 1)), np.zeros((width + 1, targets.shape[1]))
        for start in range(0, count, _ROWS_AT_ONCE):
            some = inputs[start : start + _ROWS_AT_ONCE]
            padded = np.column_stack([some, np.ones(len(some))])
            products += padded.T @ padded
            cross += padded.T @ targets[start : start + _ROWS_AT_ONCE]
        return cls(products, cross, float((lengths(targets) ** 2).sum()))

    def __add__(self, other: "Regression") -> "Regression":
        squares = self.target_squares + other.target_squares
        return Regression(self.inputs + other.inputs, self.cross + other.cross, squares)

    @property
    def count(self) -> float:
        return max(1.0, float(self.inputs[-1, -1]))

    @property
    def input_mean(self) -> Matrix:
        return self.inputs[-1, :-1] / self.count

    @property
    def target_mean(self) -> Matrix:
        return self.cross[-1] / self.count

    def slopes(self, ridge: float = RIDGE) -> Matrix:
        spread = self.inputs[:-1, :-1] / self.count - np.outer(self.input_mean, self.input_mean)
        return np.linalg.solve(ridged(spread, ridge), self._covariance())

    def explained_share(self) -> float:
        """The share of the targets' variance that the fit explains, less what it would by chance."""
        variance = self.target_squares / self.count - self.target_mean @ self.target_mean
        share = (self._covariance() * self.slopes()).sum() / (variance + RIDGE)
        spare = self.count - len(self.inputs)
        return float(np.maximum(0, 1 - (1 - share) * (self.count - 1) / spare)) if spare > 0 else 0.0

    def _covariance(self) -> Matrix:
        return self.cross[:-1] / self.count - np.outer(self.input_mean, self.target_mean)


@dataclass(frozen=True, eq=False)
class Spread:
    """The mean of some rows and their scatter about it. Those of several batches can be added."""

    count: int
    mean: Matrix
    scatter: Matrix

    @classmethod
    def of(cls, *blocks: np.ndarray) -> "Spread":
        """Of matrices side by side, as if they were one."""
        ends = np.cumsum([block.shape[1] for block in blocks])
        total = cls(0, np.zeros(ends[-1]), np.zeros((ends[-1], ends[-1])))
        for start in range(0, len(blocks[0]), _SPREAD_ROWS):
            pieces = [block[start : start + _SPREAD_ROWS] for block in blocks]
            means = [piece.mean(axis=0, dtype=np.float64) for piece in pieces]
            # Once centred, float32 rows can be multiplied in float32, which is twice as quick.
            centred = np.empty((len(pieces[0]), ends[-1]), np.result_type(blocks[0], np.float32))
            for piece, mean, part in zip(pieces, means, np.split(centred, ends[:-1], axis=1), strict=True):
                np.subtract(piece, mean.astype(np.result_type(piece, centred)), out=part)
            total += cls(len(centred), np.concatenate(means), centred.T @ centred)
        return total

    def __add__(self, other: "Spread") -> "Spread":
        """The pairwise update of Chan, Golub and LeVeque (1979)."""
        count, step = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        scatter = np.outer(step, self.count * share * step)
        scatter += self.scatter
        scatter += other.scatter
        return Spread(count, self.mean + share * step, scatter)

    def __sub__(self, part: "Spread") -> "Spread":
        """Without some of its rows."""
        return self + Spread(-part.count, part.mean, -part.scatter)

    @property
    def covariance(self) -> Matrix:
        return self.scatter / max(self.count, 1)


def shrunk(covariance: Matrix, count: int) -> Matrix:
    """Mixed with a multiple of the identity (Bodnar, Gupta and Parolya 2014), as concept-erasure does.

    The mixture has an inverse even with fewer rows than dimensions. It fades as rows are added.
    """
    trace, width = np.trace(covariance), len(covariance)
    unevenness = np.square(covariance).sum() - trace**2 / width
    weight = np.clip(trace**2 / count / unevenness, RIDGE, 1) if unevenness > 0 else 1.0
    return ridged((1 - weight) * covariance, weight * trace / width or 1.0)
