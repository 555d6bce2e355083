"""What a method is: how it is fitted, and what it guarantees."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix, Table
from debiasflow.io.lists.types import WordLists


class WordEraser(Protocol):
    """A frozen dataclass of arrays, which is all that gets saved."""

    def __call__(self, vectors: Matrix) -> Matrix:
        """Debias unit rows, each on its own."""


@dataclass(frozen=True)
class Training:
    """What a method may learn from. It takes a bounded number of rows from `source`."""

    source: Table
    basis: Matrix
    neutral: NDArray[np.bool_]  # for each row: whether the eraser alone decides its vector
    lists: WordLists
    options: Mapping[str, float]
    seed: int
    others: tuple[WordLists, ...] = ()  # further attributes, for a method that takes several

    @property
    def attributes(self) -> tuple[WordLists, ...]:
        return (self.lists, *self.others)


@dataclass(frozen=True)
class Guarantee:
    """A property of one method, which the gate measures on the file as written."""

    name: str
    claim: str
    maximum: float
    measure: Callable[
        [Training, WordEraser, Table], float | None
    ]  # of the result; None if it has no such words


@dataclass(frozen=True)
class Method:
    """A way to debias. `fit` returns an instance of `eraser`, whose arrays are stored with the version."""

    summary: str
    fit: Callable[[Training], WordEraser]
    eraser: type
    zeroes_projection: bool  # neutralized words end orthogonal to the subspace
    equalizes: bool
    many_groups: bool
    options: Mapping[str, float] = field(default_factory=dict)  # with their defaults
    guarantees: tuple[Guarantee, ...] = ()
    # Each option's lowest and highest value. One whose default is an `int` takes whole numbers.
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # No word is kept, and counterparts share one vector. Otherwise the result is for similarity and analogy.
    for_training: bool = False
    many_attributes: bool = False  # it can treat several at once, given their joint subspace
    needs_frequency_order: bool = False  # the gate rejects its result on rows in any other order
