"""How exactly the equalized sets keep their promises."""

from collections.abc import Sequence

import numpy as np

from debiasflow.core.algebra import lengths, neutralize
from debiasflow.core.batch import Matrix

_SETS_AT_ONCE = 100


def asymmetry(sets: Matrix, basis: Matrix) -> float:
    """`sets` is sets × members × width. Members agree outside the subspace, and a pair mirrors inside."""
    outside = neutralize(sets, basis)
    error = lengths(outside - outside[:, :1]).max()
    return float(max(error, lengths(sets.sum(axis=1) @ basis.T).max()) if sets.shape[1] == 2 else error)


def on_wrong_side(sets: Matrix, basis: Matrix, ordered: Sequence[bool]) -> int:
    """Pairs whose list names the sides, and that don't have the first positive and the second negative."""
    lean = sets[np.array(ordered)] @ basis[0]
    return int(((lean[:, 0] < 0) | (lean[:, 1] > 0)).sum())


def distance_gap(sets: Matrix, neutral: Matrix) -> float:
    """The most that any neutral row's cosine differs between two members of a set."""
    differences = (sets[:, 1:] - sets[:, :1]).reshape(-1, sets.shape[2])
    pieces = np.array_split(differences, len(differences) // _SETS_AT_ONCE + 1)
    return float(max(np.abs(neutral @ piece.T).max(initial=0) for piece in pieces))
