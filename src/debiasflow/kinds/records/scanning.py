"""The one pass over the vectors, which sums them up for the fit and draws the sample that is measured.

A row is drawn by its place in the table and the seed. So neither the last bits of the vectors, which differ
between machines, nor the table's split into files changes the sample.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from pandas.util import hash_array

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.io.tables.parts import Part
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.columns import VectorColumns
from debiasflow.kinds.records.reading import Records, blocks
from debiasflow.methods.leace import one_hot
from debiasflow.methods.moments import Spread
from debiasflow.runs.cluster import Cluster

Job = tuple[Part, int, Rows, Rows]
_SAMPLE_ROWS, _SAMPLE_VALUES = 20_000, 6_000_000


class RecordRows(NamedTuple):
    vectors: Matrix
    groups: Rows
    labels: Rows
    places: Rows  # in the whole table, from 0

    def take(self, rows: np.ndarray | slice) -> "RecordRows":
        return RecordRows(self.vectors[rows], self.groups[rows], self.labels[rows], self.places[rows])

    def spread(self, labels: int, groups: int) -> Spread:
        """Of the vectors beside their one-hot groups and labels."""
        return Spread.of(self.vectors, one_hot(self.groups, groups), one_hot(self.labels, labels))


@dataclass(frozen=True, eq=False)
class Sums:
    """The spread of some rows, in two shares, and the number of rows of each label in each group."""

    shares: tuple[Spread, Spread] = field(repr=False)
    cells: Rows = field(repr=False)

    @classmethod
    def of(cls, rows: RecordRows, shape: tuple[int, int], seed: int) -> "Sums":
        # Which share a row is summed in affects only the rounding. It stays as it is, so that every published
        # version reproduces bit for bit.
        weights = np.random.default_rng(seed).integers(1 << 64, size=rows.vectors.shape[1], dtype=np.uint64)
        is_second = hash_array(np.einsum("ij,j->i", rows.vectors.view(np.uint32), weights)) % 2 == 1
        cells = np.bincount(rows.labels * shape[1] + rows.groups, minlength=shape[0] * shape[1])
        shares = rows.take(~is_second).spread(*shape), rows.take(is_second).spread(*shape)
        return cls(shares, cells.reshape(shape))

    @property
    def total(self) -> Spread:
        return self.shares[0] + self.shares[1]

    def __add__(self, other: "Sums") -> "Sums":
        first, second = map(add, self.shares, other.shares)
        return Sums((first, second), self.cells + other.cells)


Scan = tuple[RecordRows, Sums | None]


def scan(
    records: Records, cohort: Cohort, seed: int, cluster: Cluster | None, progress: Progress, *, sum_up: bool
) -> Scan:
    """The usable rows in random order, or as many of them as bounds the cost of measuring; and their sums."""
    wanted = min(_SAMPLE_ROWS, max(_SAMPLE_ROWS // 5, _SAMPLE_VALUES // records.vectors.width))
    scan_part = partial(_scan_part, records.vectors, cohort.shape if sum_up else None, wanted, seed)
    scans = records.map(scan_part, cohort.by_part(records), cluster, progress)
    return reduce(partial(_join, wanted, seed), scans)


def _scan_part(
    columns: VectorColumns,
    shape: tuple[int, int] | None,
    wanted: int,
    seed: int,
    job: Job,
    progress: Progress,
) -> Scan:
    scans = (
        (rows, Sums.of(rows, shape, seed) if shape else None) for rows in _usable_rows(columns, job, progress)
    )
    return reduce(partial(_join, wanted, seed), scans)


def _join(wanted: int, seed: int, earlier: Scan, later: Scan) -> Scan:
    """Keeps the rows with the lowest keys, which are a random sample of those seen so far."""
    (kept, sums), (more, more_sums) = earlier, later
    if len(kept.places) >= wanted:
        more = more.take(_keys(more, seed) < _keys(kept, seed).max())
    joined = RecordRows._make(map(np.concatenate, zip(kept, more, strict=True)))
    return joined.take(np.argsort(_keys(joined, seed))[:wanted]), sums and more_sums and sums + more_sums


def _keys(rows: RecordRows, seed: int) -> np.ndarray:
    return hash_array(rows.places.astype(np.uint64) + np.uint64(seed << 32))


def _usable_rows(columns: VectorColumns, job: Job, progress: Progress) -> Iterator[RecordRows]:
    """The first block is empty, so that a part without rows has one too."""
    part, first, groups, labels = job
    yield RecordRows(np.zeros((0, columns.width), np.float32), groups[:0], labels[:0], np.arange(0))
    table, stop = part.open(), 0
    for block in blocks(table, columns, progress):
        start, stop = stop, stop + len(block.numbers)
        if stop > len(groups):
            break
        vectors, present = columns.read(table, block)
        places = np.arange(start, stop)[present]
        rows = RecordRows(
            vectors.astype(np.float32, copy=False), groups[places], labels[places], first + places
        )
        usable = (rows.groups >= 0) & vectors.any(axis=1)  # a failed call to a provider often leaves zeros
        yield rows if usable.all() else rows.take(usable)
    if stop != len(groups):
        raise InputError(f"{table.origin} changed while it was being read. Run again.")
