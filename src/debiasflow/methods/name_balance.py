"""The eraser of `blind`. It removes the subspace, and what then still separates the groups' first names.

Only words that resemble first names lose that second direction. Removing it from every word would cost as
many neighbours as the subspace does, and make a classifier no fairer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, lengths, neutralize, unit
from debiasflow.core.batch import Matrix
from debiasflow.methods.erasers import Projection

# This share of each group's listed names is near enough to the mean name to lose the whole direction.
_FULLY_TREATED = 0.75
_ROUNDS = 20


@dataclass(frozen=True)
class NameBalance:
    """Every word loses `basis`. It loses its part along `between` as far as it is like a first name."""

    basis: Matrix
    mean_name: Matrix  # scaled so that a word's product with it is 1 where treatment starts, and 2 where full
    between: Matrix  # the directions between the groups' mean names
    correction: Matrix  # nearly `between`; it also makes up for the names that are treated only in part

    def __call__(self, vectors: Matrix) -> Matrix:
        rest = unit(neutralize(vectors, self.basis), NEGLIGIBLE)
        return Projection(self.basis)(self.balanced(rest))

    def balanced(self, rest: Matrix) -> Matrix:
        if not len(self.between):
            return rest
        moved = np.dot(self.leaning(rest), self.correction)
        return np.subtract(rest, moved, out=moved)

    def leaning(self, rest: Matrix) -> Matrix:
        """Each row's coordinates along `between`, weighted from 0 to 1 by its likeness to a first name."""
        likeness = np.clip(rest @ self.mean_name - 1, 0, 1)
        return likeness[:, None] * (rest @ self.between.T)


def fit_name_balance(basis: Matrix, names: Sequence[Sequence[Matrix]]) -> NameBalance:
    """`names` has the vectors of each group of each attribute. Their means end equal within an attribute."""
    if not names:
        basis = basis.astype(np.float32)
        return NameBalance(basis, np.zeros(basis.shape[1], np.float32), basis[:0], basis[:0])
    groups = [
        unit(neutralize(unit(group.astype(np.float64)), basis), NEGLIGIBLE)
        for attribute in names
        for group in attribute
    ]
    means = np.array([group.mean(axis=0) for group in groups])
    contrasts = _contrasts([len(attribute) for attribute in names])
    _, sizes, axes = np.linalg.svd(contrasts @ means, full_matrices=False)
    between = axes[sizes > NEGLIGIBLE]
    # Without its part along `between`, the mean name is as near to one group as to another.
    mean_name = unit(neutralize(means.mean(axis=0), between), NEGLIGIBLE)
    near = min(np.quantile(group @ mean_name, 1 - _FULLY_TREATED) for group in groups)
    eraser = NameBalance(basis, 2 * mean_name / max(near, NEGLIGIBLE), between, between)

    # Scaling back to unit length moves the means again, so each round weights a name by its last scaling.
    for _ in range(_ROUNDS if len(between) else 0):
        weights = [
            1 / np.maximum(lengths(eraser.balanced(group)), NEGLIGIBLE) / len(group) for group in groups
        ]
        weighted = list(zip(weights, groups, strict=True))
        leaning = contrasts @ np.array([weight @ eraser.leaning(group) for weight, group in weighted])
        gaps = contrasts @ np.array([weight @ group for weight, group in weighted])
        eraser = replace(eraser, correction=np.linalg.lstsq(leaning, gaps)[0])
    return NameBalance(*(array.astype(np.float32) for array in vars(eraser).values()))


def _contrasts(sizes: Sequence[int]) -> Matrix:
    """Given each attribute's number of groups, rows that subtract its first group from each of its others."""
    blocks = np.split(np.eye(sum(sizes)), np.cumsum(sizes)[:-1])
    return np.vstack([rows[1:] - rows[0] for rows in blocks])
