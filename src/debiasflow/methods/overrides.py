"""The listed words whose vectors don't come from the eraser: kept, mirrored or shared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from debiasflow.core.algebra import NEGLIGIBLE, unit
from debiasflow.core.batch import EQUALIZED, KEPT, Batch, Matrix
from debiasflow.core.spelling import find_exact, is_among
from debiasflow.methods.erasers import Projection
from debiasflow.methods.sharing import SharedSets


@dataclass(frozen=True)
class EqualizedSet:
    words: list[str]  # as the vocabulary spells them, in the groups' order if `ordered`
    ordered: bool
    overruled: bool  # the data had the sides the other way round
    mean_length: float
    vectors: list[list[float]]


@dataclass(frozen=True)
class AttributePart:
    """One attribute's subspace in a transform, and the words that keep it."""

    basis: Matrix  # orthogonal to that of every other part
    leans: Matrix  # the direction toward each group; empty in a version that didn't record them
    kept: tuple[str, ...]  # the words that keep this subspace
    sets: int  # how many of the transform's equalized sets are this attribute's; they follow in order


def without_others(
    parts: Sequence[AttributePart], batch: Batch, dtype: type[np.floating] = np.float32
) -> Matrix:
    """Listed words at unit length, less the subspaces of the attributes that don't keep them."""
    vectors = unit(batch.vectors.astype(dtype, copy=False))
    if len(parts) < 2:
        return vectors
    for part in parts:
        loses = ~is_among(batch.tokens, part.kept)
        vectors[loses] = unit(Projection(part.basis.astype(dtype))(vectors[loses]), NEGLIGIBLE)
    return vectors


@dataclass(frozen=True)
class Overrides:
    parts: tuple[AttributePart, ...]  # one for each attribute, in order of name
    equalized: tuple[EqualizedSet, ...] = ()  # sets that are mirrored about the subspace
    shared: SharedSets | None = None  # sets with one vector, under a method for training

    @cached_property
    def kept(self) -> tuple[str, ...]:
        return tuple(sorted({word for part in self.parts for word in part.kept}))

    @property
    def set_words(self) -> list[str]:
        """The words whose treatment is `equalized`."""
        mirrored = [word for word_set in self.equalized for word in word_set.words]
        return mirrored + (self.shared.words if self.shared else [])

    def sets_by_part(self) -> list[tuple[EqualizedSet, ...]]:
        ends = list(accumulate(part.sets for part in self.parts))
        return [self.equalized[end - part.sets : end] for part, end in zip(self.parts, ends, strict=True)]

    def keeping(self) -> list[list[str]]:
        """For each part, the words that keep its subspace."""
        return [
            [*part.kept, *(word for word_set in sets for word in word_set.words)]
            for part, sets in zip(self.parts, self.sets_by_part(), strict=True)
        ]

    def apply(self, batch: Batch, result: Batch) -> None:
        """Overwrites the listed words' rows in `result`, which the eraser made from `batch`."""
        vectors, treatment = result.vectors, result.columns["treatment"]
        if self.kept:
            kept = np.flatnonzero(is_among(batch.tokens, self.kept))
            vectors[kept], treatment[kept] = without_others(self.parts, batch.take(kept)), KEPT
        equalized = {
            word: vector
            for word_set in self.equalized
            for word, vector in zip(word_set.words, word_set.vectors, strict=True)
        }
        if equalized:
            for word, row in find_exact(batch.tokens, equalized).items():
                vectors[row], treatment[row] = equalized[word], EQUALIZED
        if self.shared:
            rows, sets = self.shared.with_vectors(batch.tokens)
            present = batch.vectors[rows].any(axis=1)
            rows, sets = rows[present], sets[present]
            vectors[rows], treatment[rows] = self.shared.vectors[sets], EQUALIZED

    def restore_lengths(self, batch: Batch) -> Batch:
        """Give debiased rows their source's lengths. A set shares its mean length, and so stays equalized."""
        scale = batch.columns["source_norm"].copy()
        mean_lengths = {word: word_set.mean_length for word_set in self.equalized for word in word_set.words}
        for word, row in find_exact(batch.tokens, mean_lengths).items():
            scale[row] = mean_lengths[word]
        if self.shared:
            rows, sets = self.shared.with_vectors(batch.tokens)
            scale[rows] = self.shared.mean_lengths[sets]
        return Batch(batch.tokens, batch.vectors * scale[:, None], batch.columns)
