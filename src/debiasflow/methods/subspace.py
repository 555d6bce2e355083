"""Estimates the bias subspace from the definitional sets. With two groups it is usually one direction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from debiasflow.core.algebra import lengths, unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import lookup
from debiasflow.io.lists.types import WordLists, WordSet
from debiasflow.methods.moments import matrix_power

Estimator = Literal["pca", "pair", "mean"]
MIN_AGREEMENT = 0.2
_COMPONENTS_RECORDED = 10
# The least eigenvalue of the directions' cosines. Two directions reach it at a cosine of 0.9.
_LEAST_INDEPENDENCE = 0.1


@dataclass(frozen=True)
class Subspace:
    basis: Matrix  # the first group is on the positive side of each row
    record: dict[str, Any]  # how it was estimated, for metrics.json
    leans: Matrix  # for each group, the unit direction in the subspace that points toward it
    parts: tuple["Subspace", ...] | None = None  # if it joins the subspaces of several attributes

    @property
    def by_attribute(self) -> tuple["Subspace", ...]:
        return self.parts or (self,)


def estimate_subspace(
    table: Table,
    lists: WordLists,
    estimator: Estimator = "pca",
    components: int | None = None,
    min_agreement: float = MIN_AGREEMENT,
    keep_all_pairs: bool = False,
    pair: tuple[str, str] | None = None,
) -> Subspace:
    groups, poles = len(lists.attribute.groups), list(pair or lists.attribute.poles)
    count = groups - 1 if components is None else components
    if estimator != "pca" and (groups, count) != (2, 1):
        raise InputError(f"The {estimator!r} estimator gives one direction between two groups. Use 'pca'.")
    wanted = [word for word_set in lists.definitional for word in word_set.words]
    vectors = {word: unit(vector) for word, vector in lookup(table, wanted + poles).items()}
    whole_sets = [word_set for word_set in lists.definitional if vectors.keys() >= set(word_set.words)]
    missing = [word for word in wanted if word not in vectors]
    if not whole_sets:
        raise InputError(
            f"The vocabulary has none of the definitional sets whole: it lacks {missing[:8]!r}.\n"
            "For another language or vocabulary, pass lists of your own with --wordlists."
        )
    pole_axis = unit(vectors[poles[0]] - vectors[poles[1]]) if vectors.keys() >= set(poles) else None

    offsets = _offsets(whole_sets, vectors, pole_axis if groups == 2 else None)
    if not offsets.any():
        raise InputError(
            f"These vectors are already blind to {lists.attribute.name}: the words of each definitional set, "
            f"such as {'/'.join(whole_sets[0].words)}, have one vector, as after the method 'blind'.\n"
            "There is nothing more to remove. To debias in another way, start from their source. "
            "A published version still answers questions about the direction that it lost."
        )
    agreement = _agreement(offsets)
    used = agreement >= min_agreement
    if keep_all_pairs or not used.any():
        used[:] = True
    rows = offsets[used].reshape(-1, table.width)
    _, singular, axes = np.linalg.svd(rows, full_matrices=False)
    rank = int((singular > 1e-7).sum())
    if not 1 <= count <= min(rank, table.width - 1):
        raise InputError(
            f"The definitional sets span {rank} of {table.width} dimensions, so `components` must be from 1 "
            f"to {min(rank, table.width - 1)}, not {count}. For more, add sets whose words differ."
        )

    towards_first = offsets[used, 0].mean(axis=0)
    if estimator == "pca":
        basis = axes[:count] * np.where(axes[:count] @ towards_first < 0, -1, 1)[:, None]
    elif estimator == "mean":
        basis = unit(towards_first)[None]
    elif pole_axis is None:
        raise InputError(f"The direction's pair {poles!r} is not in the vocabulary.")
    else:
        basis = pole_axis[None]
    if not basis.any():
        raise InputError(f"The {estimator!r} estimator found no direction: the differences cancel.")

    total = (singular**2).sum()
    record = {
        "estimator": estimator,
        "components": count,
        "variance_explained": float(((rows @ basis.T) ** 2).sum() / total),
        "component_variance": (singular[: min(rank, _COMPONENTS_RECORDED)] ** 2 / total).tolist(),
        "min_agreement": min_agreement,
        "pole_alignment": None if pole_axis is None else float(lengths(pole_axis @ basis.T)),
        "sets": [
            {"words": list(word_set.words), "agreement": float(value), "used": bool(kept)}
            for word_set, value, kept in zip(whole_sets, agreement, used, strict=True)
        ],
        "missing": missing,
    }
    if groups == 2:
        return Subspace(basis, record, leans=np.array([basis[0], -basis[0]]))
    return Subspace(basis, record, leans=unit(offsets[used].mean(axis=0) @ basis.T @ basis))


def estimate_jointly(table: Table, attributes: Sequence[WordLists], **settings: Any) -> Subspace:
    """The attributes' subspaces, made orthogonal so that a word can lose one and keep another.

    `settings` are those of `estimate_subspace`, and apply to each attribute.
    """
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


def _offsets(sets: list[WordSet], vectors: dict[str, Matrix], pole_axis: Matrix | None) -> Matrix:
    """Each member less its own set's mean. For a pair that is plus and minus half its difference."""
    members = np.array([[vectors[word] for word in word_set.words] for word_set in sets])
    offsets = members - members.mean(axis=1, keepdims=True)
    if pole_axis is not None:
        # Without a header a pair may be written either way round; only a clear lean shows which.
        unordered = np.array([not word_set.ordered for word_set in sets])
        offsets[unordered & (unit(offsets[:, 0]) @ pole_axis < -MIN_AGREEMENT)] *= -1
    return offsets


def _agreement(offsets: Matrix) -> Matrix:
    """Each set's cosine with the sum of the others. For pairs, that is the cosine of their differences."""
    shapes = unit(offsets.reshape(len(offsets), -1))
    if len(shapes) == 1:
        return np.ones(1)
    return np.einsum("ij,ij->i", shapes, unit(shapes.sum(axis=0) - shapes))
