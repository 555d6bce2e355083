"""Least-squares concept erasure (Belrose et al. 2023), on arrays and as a method for word vectors."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, lengths
from debiasflow.core.batch import Matrix, Rows, Table
from debiasflow.core.errors import InputError
from debiasflow.methods.contract import Guarantee, Method, Training, WordEraser
from debiasflow.methods.erasers import Affine
from debiasflow.methods.moments import RIDGE, Spread, covariance, ridged, shrunk
from debiasflow.methods.sampling import FREQUENT_ROWS, before_and_after, enough_unit_rows, frequent_rows

# A mix of standardized columns with less variance than this is constant, as the sum of one-hot columns is.
_CONSTANT = 1e-4
# Shrunk further, a difference that is all noise would turn into the label's own direction.
_LEAST_KEPT = 0.5


@dataclass(frozen=True, eq=False)
class LeaceEraser:
    """Maps x to x − (x − mean) @ weights @ directions, which costs far less than a square matrix does."""

    mean: Matrix
    weights: Matrix  # a column for each direction, which measures how far a row lies along it
    directions: Matrix  # as rows

    def __call__(self, vectors: Matrix) -> Matrix:
        dtype = np.result_type(vectors, np.float32)
        amounts = vectors @ self.weights.astype(dtype) - (self.mean @ self.weights).astype(dtype)
        # With one direction, `@` takes a path that is ten times slower than `dot`.
        moved = np.dot(amounts, self.directions.astype(dtype))
        return np.subtract(vectors, moved, out=moved)

    @property
    def matrix(self) -> Matrix:
        """The same map is x @ matrix + offset."""
        return np.eye(len(self.mean)) - self.weights @ self.directions

    @property
    def offset(self) -> Matrix:
        return self.mean @ self.weights @ self.directions


def leace(x: Matrix, z: np.ndarray, within: np.ndarray | None = None) -> LeaceEraser:
    """The least change to the rows of `x` that leaves them no covariance with the columns of `z`.

    With `within`, such as one-hot labels, only what `z` adds to those columns is erased.
    """
    blocks = [block.reshape(len(x), -1) for block in (z, within) if block is not None]
    return leace_from_moments(Spread.of(x, *blocks), x.shape[1], blocks[0].shape[1])


def leace_from_moments(spread: Spread, width: int, concepts: int) -> LeaceEraser:
    """`leace` for rows in batches: the sum of `Spread.of(x, z)`, or of `Spread.of(x, z, within)`.

    Let L Lᵀ be the covariance of x, so that L⁻¹ whitens it. Let C be the covariance of x with z, less what
    `within` explains of both, and U an orthonormal basis of the columns of L⁻¹ C. The eraser is

        x ↦ x − L U Uᵀ L⁻¹ (x − mean)

    It whitens x, removes the part that is correlated with z, and undoes the whitening.
    """
    from scipy.linalg import solve_triangular

    joint = spread.covariance
    if not np.isfinite(joint).all():
        raise InputError("The vectors hold values that are too large to square. Scale them down.")
    x, z, y = slice(width), slice(width, width + concepts), slice(width + concepts, None)
    label_whitener = _whitener(joint[y, y], np.diag(joint[y, y]))
    x_by_label, z_by_label = joint[x, y] @ label_whitener, joint[z, y] @ label_whitener
    concept_whitener = _whitener(joint[z, z] - z_by_label @ z_by_label.T, np.diag(joint[z, z]))
    cross: Matrix = (joint[x, z] - x_by_label @ z_by_label.T) @ concept_whitener
    root = _root(shrunk(joint[x, x], spread.count))
    whiten = partial(solve_triangular, root, lower=True)
    cross = whiten(cross)
    if label_whitener.size and cross.size:
        whitened_covariance = whiten(whiten(joint[x, x]).T)  # L⁻¹ Σ L⁻ᵀ
        label_axes = _axes(whiten(x_by_label))
        noise = np.trace(whitened_covariance) - np.trace(label_axes.T @ whitened_covariance @ label_axes)
        cross = _less_noise(cross, label_axes, noise / spread.count)
    axes = _axes(cross)
    return LeaceEraser(spread.mean[x], weights=solve_triangular(root.T, axes), directions=(root @ axes).T)


def one_hot(codes: Rows, count: int) -> np.ndarray:
    return codes[:, None] == np.arange(count)


def _root(covariance: Matrix) -> Matrix:
    """Its Cholesky factor, which whitens as well as the paper's square root does, and is quicker to find."""
    try:
        return np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:  # float32 sums can leave a direction without variance just below zero
        return np.linalg.cholesky(ridged(covariance, -2 * np.linalg.eigvalsh(covariance)[0]))


def _whitener(covariance: Matrix, variances: Matrix) -> Matrix:
    """Turns columns into uncorrelated ones of variance 1, without those that are constant."""
    scale = 1 / np.sqrt(np.where(variances > 0, variances, np.inf))
    values, axes = np.linalg.eigh(covariance * np.outer(scale, scale))
    return scale[:, None] * axes[:, values > _CONSTANT] / np.sqrt(values[values > _CONSTANT])


def _axes(correlations: Matrix) -> Matrix:
    """An orthonormal basis of the columns. It omits what is only rounding, as in rows erased before."""
    axes, sizes, _ = np.linalg.svd(correlations, full_matrices=False)
    return axes[:, sizes > NEGLIGIBLE]


def _less_noise(cross: Matrix, label_axes: Matrix, noise: float) -> Matrix:
    """Shrink the groups' difference toward the labels' directions, in the manner of James and Stein.

    Nearly all of the sampling noise lies outside those directions. Left in, it tilts what is erased away
    from them, and a classifier that is trained on new rows finds part of the difference again.
    """
    inside = label_axes @ (label_axes.T @ cross)
    left, sizes, right = np.linalg.svd(cross - inside, full_matrices=False)
    kept = np.maximum(1 - noise / np.maximum(sizes, NEGLIGIBLE) ** 2, _LEAST_KEPT)
    return inside + (left * sizes * kept) @ right


def fit(training: Training) -> Affine:
    """A word's concept is its projection. That is linear in the vector, so the paper's whitening cancels.

    `leace` gives other bits, since it shrinks the covariance, and published versions must reproduce.
    """
    words = enough_unit_rows(training.source, _fitted_rows(training))
    basis = training.basis
    cross = covariance(words, words @ basis.T.astype(np.float32))
    # The ridge leaves alone a projection that is only rounding, as in vectors that were debiased before.
    predicted = basis.T @ np.linalg.solve(ridged(basis @ cross, NEGLIGIBLE**2), cross.T)
    return Affine.of(np.eye(len(predicted)) - predicted, words.mean(axis=0, dtype=np.float64) @ predicted)


def _fitted_rows(training: Training) -> Rows:
    return frequent_rows(training, int(training.options["rows"]))


def remaining_covariance(training: Training, eraser: WordEraser, result: Table) -> float:
    """The paper's guarantee is for the erased rows' own lengths, so the result's rows get those back."""
    before, after = before_and_after(training, result, _fitted_rows(training))
    after = after * lengths(eraser(before)).astype(np.float32)[:, None]
    concept = before @ training.basis.T.astype(np.float32)
    old, new = (np.linalg.norm(covariance(vectors, concept)) for vectors in (before, after))
    return float(new / (old + RIDGE))


LEACE = Method(
    summary="the least change that leaves no covariance with the projection (Belrose et al. 2023)",
    fit=fit,
    eraser=Affine,
    zeroes_projection=False,
    equalizes=False,
    many_groups=True,
    options={"rows": FREQUENT_ROWS},
    limits={"rows": (1_000, 10**9)},
    guarantees=(
        Guarantee(
            "covariance_removed",
            "Covariance of the fitted words with their former projection",
            1e-3,
            remaining_covariance,
        ),
    ),
)
