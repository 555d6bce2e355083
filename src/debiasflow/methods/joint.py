"""The subspaces of several attributes, made orthogonal so that a word can lose one and keep another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from debiasflow.core.batch import Table
from debiasflow.core.errors import InputError
from debiasflow.io.lists.types import WordLists
from debiasflow.methods.moments import matrix_power
from debiasflow.methods.subspace import Subspace, estimate_subspace

# The least eigenvalue of the directions' cosines. Two directions reach it at a cosine of 0.9.
_LEAST_INDEPENDENCE = 0.1


def estimate_jointly(table: Table, attributes: Sequence[WordLists], **settings: Any) -> Subspace:
    """`settings` are those of `estimate_subspace`, and apply to each attribute."""
    if len(attributes) > 1 and settings.get("pair"):
        raise InputError(
            "`pair` names the words of one attribute. With several, set each one's `poles` instead."
        )
    parts = [estimate_subspace(table, lists, **settings) for lists in attributes]
    if len(parts) == 1:
        return parts[0]
    stacked = np.vstack([part.basis for part in parts])
    cosines = stacked @ stacked.T
    if np.linalg.eigvalsh(cosines)[0] < _LEAST_INDEPENDENCE or len(stacked) >= table.width:
        names = " and ".join(lists.attribute.name for lists in attributes)
        raise InputError(
            f"The directions of {names} can't be told apart in {table.width} dimensions. "
            "Check that their definitional lists differ, or treat them as one attribute."
        )
    # Löwdin's orthogonalization moves the directions least, and favours none of them.
    basis = matrix_power(cosines, -0.5) @ stacked
    pieces = np.split(basis, np.cumsum([len(part.basis) for part in parts])[:-1])
    turned = tuple(
        replace(part, basis=piece, leans=part.leans @ part.basis.T @ piece)
        for part, piece in zip(parts, pieces, strict=True)
    )
    return replace(turned[0], basis=basis, parts=turned)
