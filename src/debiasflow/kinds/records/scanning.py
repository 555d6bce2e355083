"""The two passes over the vectors: one sums them up for the fit, and one draws the sample that is measured.

A seeded hash of its vector puts each row in one of two halves. So copies of a record are never on both
sides, and neither the order of the rows nor their split into files changes a figure.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from pandas.util import hash_array

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.columns import VectorColumns
from debiasflow.kinds.records.reading import Part, Records, blocks
from debiasflow.methods.leace import one_hot
from debiasflow.methods.moments import Spread
from debiasflow.runs.cluster import Cluster

Job = tuple[Part, int, Rows, Rows]
_SAMPLE_ROWS, _SAMPLE_VALUES = 20_000, 6_000_000


class Sample(NamedTuple):
    vectors: Matrix
    groups: Rows
    labels: Rows
    hashes: Rows

    def take(self, rows: np.ndarray | slice) -> "Sample":
        return Sample(self.vectors[rows], self.groups[rows], self.labels[rows], self.hashes[rows])

    def half(self, which: int) -> "Sample":
        return self.take(self.hashes % 2 == which)

    def distinct(self) -> "Sample":
        """Each record once, in the order of the hashes."""
        keys = np.column_stack([self.hashes.view(np.int64), self.groups, self.labels])
        return self.take(np.unique(keys, axis=0, return_index=True)[1])


@dataclass(frozen=True, eq=False)
class Sums:
    """Of each half's vectors beside their one-hot groups and labels, and the size of each label's groups."""

    halves: tuple[Spread, Spread] = field(repr=False)
    cells: Rows = field(repr=False)

    @property
    def total(self) -> Spread:
        return self.halves[0] + self.halves[1]

    def __add__(self, other: "Sums") -> "Sums":
        first, second = map(add, self.halves, other.halves)
        return Sums((first, second), self.cells + other.cells)


def sum_up(records: Records, cohort: Cohort, seed: int, cluster: Cluster | None, progress: Progress) -> Sums:
    shape = len(cohort.label_names) or 1, len(cohort.group_names)
    of_part = partial(_sum_up, records.vectors, shape, seed)
    return reduce(add, records.map(of_part, cohort.by_part(records), cluster, progress))


def draw_sample(
    records: Records,
    cohort: Cohort,
    seed: int,
    cluster: Cluster | None,
    progress: Progress,
    by_place: bool = False,
) -> Sample:
    """All the usable rows, or a random share of them that bounds the time and memory of measuring.

    `by_place` hashes a row's place instead of its vector, so that two copies of a table give the same rows.
    """
    wanted = min(_SAMPLE_ROWS, max(_SAMPLE_ROWS // 5, _SAMPLE_VALUES // records.vectors.width))
    of_part = partial(_sample, records.vectors, wanted, seed, by_place)
    return reduce(partial(_lowest, wanted), records.map(of_part, cohort.by_part(records), cluster, progress))


def _sum_up(columns: VectorColumns, shape: tuple[int, int], seed: int, job: Job, progress: Progress) -> Sums:
    def sums(rows: Sample) -> Sums:
        first, second = (
            Spread.of(half.vectors, one_hot(half.groups, shape[1]), one_hot(half.labels, shape[0]))
            for half in map(rows.half, (0, 1))
        )
        cells = np.bincount(rows.labels * shape[1] + rows.groups, minlength=shape[0] * shape[1])
        return Sums((first, second), cells.reshape(shape))

    return reduce(add, map(sums, _usable_rows(columns, seed, job, progress)))


def _sample(
    columns: VectorColumns, wanted: int, seed: int, by_place: bool, job: Job, progress: Progress
) -> Sample:
    return reduce(partial(_lowest, wanted), _usable_rows(columns, seed, job, progress, by_place))


def _lowest(wanted: int, kept: Sample, more: Sample) -> Sample:
    """The records with the lowest hashes, which are a random sample of those seen so far."""
    if len(kept.hashes) >= wanted:
        more = more.take(more.hashes.view(np.int64) <= kept.hashes.view(np.int64).max())
    joined: list[Any] = [np.concatenate(pair) for pair in zip(kept, more, strict=True)]
    return Sample(*joined).distinct().take(slice(wanted))


def _usable_rows(
    columns: VectorColumns, seed: int, job: Job, progress: Progress, by_place: bool = False
) -> Iterator[Sample]:
    """The first block is empty, so that a part without rows has one too."""
    part, first, groups, labels = job
    yield Sample(np.zeros((0, columns.width), np.float32), groups[:0], labels[:0], np.zeros(0, np.uint64))
    weights = np.random.default_rng(seed).integers(1 << 64, size=columns.width, dtype=np.uint64)
    table, stop = part.open(), 0
    for block in blocks(table, columns, progress):
        start, stop = stop, stop + len(block.numbers)
        if stop > len(groups):
            break
        vectors, present = columns.read(table, block)
        vectors = vectors.astype(np.float32, copy=False)
        places = np.arange(first + start, first + stop, dtype=np.uint64)[present] + weights[0]
        hashes = hash_array(places if by_place else np.einsum("ij,j->i", vectors.view(np.uint32), weights))
        rows = Sample(vectors, groups[start:stop][present], labels[start:stop][present], hashes)
        usable = (rows.groups >= 0) & vectors.any(axis=1)  # a failed call to a provider often leaves zeros
        yield rows if usable.all() else rows.take(usable)
    if stop != len(groups):
        raise InputError(f"{table.origin} changed while it was being read. Run again.")
