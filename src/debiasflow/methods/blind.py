"""The method for training: every word loses the subspace, and counterparts share one vector.

The other methods move only the neutral words off the gender axis, which makes the axis
a clean signal for a classifier (Prost, Thain and Bolukbasi 2019).

Words that resemble first names also lose what then still separates the groups' names. Removing that second
direction from every word would cost as many neighbours as the subspace does, and make a classifier no fairer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import NEGLIGIBLE, lengths, neutralize, unit
from debiasflow.core.batch import Batch, Matrix, Table, map_batches
from debiasflow.core.spelling import fold
from debiasflow.core.warning import warn
from debiasflow.io.lists.types import WordLists
from debiasflow.methods.contract import Guarantee, Method, Training, WordEraser
from debiasflow.methods.erasers import Projection
from debiasflow.methods.sharing import SharedSets, names_by_group, shared_sets, usual_casings

# The mean of fewer names says more about those names than about their group.
MIN_NAMES = 10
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


def fit(training: Training) -> NameBalance:
    for lists in training.attributes:
        _warn_if_unlisted(lists)
    names = [[rows.vectors for rows in groups] for groups in _names(training, training.source)]
    return _fit_name_balance(training.basis, names)


def _fit_name_balance(basis: Matrix, names: Sequence[Sequence[Matrix]]) -> NameBalance:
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


def _names(training: Training, table: Table) -> list[list[Batch]]:
    """For each attribute with enough first names in every group, those of each group in `table`."""
    attributes = []
    for lists in training.attributes:
        groups = names_by_group(lists, training.attributes)
        # One pass over the vocabulary finds all the groups' names.
        names = SharedSets.of([chain(*groups)], table.width).rows_in(table)[1]
        rows = [usual_casings(SharedSets.of([group], table.width).rows_in(names)[1]) for group in groups]
        if min(map(len, rows)) >= MIN_NAMES:
            attributes.append(rows)
    return attributes


def _warn_if_unlisted(lists: WordLists) -> None:
    """A list of counterparts replaces the bundled one, so a short one may leave out she and he."""
    listed = {fold(word) for word_set in lists.counterparts for word in word_set.words}
    if not any(listed.issuperset(map(fold, word_set.words)) for word_set in lists.definitional):
        warn(
            f"No definitional set, such as {'/'.join(lists.definitional[0].words)}, is among the "
            "counterparts, so a model can still tell their words apart. Add them to a `counterparts` list.",
            stacklevel=2,
        )


def differing_words(training: Training, eraser: WordEraser, result: Table) -> float | None:
    """How many words differ in any bit from the first of their set, as the lists define the sets."""
    shared = shared_sets(training.attributes, training.options, result.width)
    rows = np.flatnonzero(shared.set_of(result.tokens) >= 0)
    written = result.take(rows)
    # A row that was zero in the source stays zero, and joins no set.
    is_member = np.asarray(written.vectors.any(axis=1))
    if not is_member.all():
        is_member[~is_member] = training.source.take(rows[~is_member]).vectors.any(axis=1)
        written = written.take(np.flatnonzero(is_member))
    _, first, sets = np.unique(shared.set_of(written.tokens), return_index=True, return_inverse=True)
    bits = np.ascontiguousarray(written.vectors).view(np.uint32)
    return float((bits != bits[first[sets]]).any(axis=1).sum()) if len(first) < len(written) else None


def largest_projection(training: Training, eraser: WordEraser, result: Table) -> float:
    """How far any word at all reaches along a direction of the subspace."""
    removed = training.basis.astype(np.float32)
    with threadpool_limits(1):  # the batches already use every core
        return float(np.max(list(map_batches(partial(_largest_part, removed), result))))


def _largest_part(directions: Matrix, batch: Batch) -> float:
    return float(np.abs(batch.vectors @ directions.T).max())


def name_gap(training: Training, eraser: WordEraser, result: Table) -> float | None:
    """The largest distance between two groups' mean first names."""
    means = [
        np.array([rows.vectors.mean(axis=0, dtype=np.float64) for rows in groups])
        for groups in _names(training, result)
    ]
    gaps = [np.linalg.norm(groups[:, None] - groups, axis=-1).max() for groups in means]
    return float(np.max(gaps)) if gaps else None


BLIND = Method(
    summary="removes the subspace from every word, and gives counterparts such as he and she one vector",
    fit=fit,
    eraser=NameBalance,
    zeroes_projection=True,
    equalizes=True,
    many_groups=True,
    options={"share_names": 1},
    limits={"share_names": (0, 1)},
    guarantees=(
        Guarantee(
            "counterparts_identical", "Counterparts whose vectors differ in any bit", 0, differing_words
        ),
        Guarantee(
            "directions_removed",
            "Largest part of any word along a removed direction",
            NEGLIGIBLE,
            largest_projection,
        ),
        Guarantee(
            "names_balanced",
            f"Distance between the groups' mean first names, given {MIN_NAMES} of each",
            1e-4,
            name_gap,
        ),
    ),
    for_training=True,
    many_attributes=True,
)
