"""The one pass over the vectors, which sums them up for the fit and draws the sample that is measured.

A row is drawn by its place in the table and the seed. So neither the last bits of the vectors, which differ
between machines, nor the table's split into files changes the sample.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise
from operator import add
from typing import NamedTuple

import numpy as np
from pandas.util import hash_array

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.io.tables.parts import Part
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.reading import Records
from debiasflow.kinds.records.vector_columns import VectorColumns
from debiasflow.methods.leace import one_hot
from debiasflow.methods.moments import Spread
from debiasflow.runs.cluster import Cluster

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


class Scan(NamedTuple):
    """What the pass has gathered from some of the usable rows."""

    drawn: RecordRows  # in random order, and only as many as bounds the cost of measuring
    cells: Rows  # the number of rows of each label in each group
    shares: list[Spread]  # two, which add up to the spread of all the rows; none unless they were asked for


class _Job(NamedTuple):
    part: Part
    first_row: int
    groups: Rows
    labels: Rows


def scan(
    records: Records, cohort: Cohort, seed: int, cluster: Cluster | None, progress: Progress, *, sum_up: bool
) -> Scan:
    starts = [0, *accumulate(cohort.part_rows)]
    jobs = [
        _Job(part, start, cohort.groups[start:stop], cohort.labels[start:stop])
        for part, (start, stop) in zip(records.parts, pairwise(starts), strict=True)
    ]
    scanner = _Scanner(records.vectors, cohort.shape, seed, sum_up)
    return reduce(scanner.join, records.map(scanner.scan_part, jobs, cluster, progress))


@dataclass(frozen=True)
class _Scanner:
    """It may go to a Dask worker."""

    columns: VectorColumns
    shape: tuple[int, int]  # the cohort's
    seed: int
    sum_up: bool

    def scan_part(self, job: _Job, progress: Progress) -> Scan:
        return reduce(self.join, map(self._scan_rows, self._usable_rows(job, progress)))

    def join(self, earlier: Scan, later: Scan) -> Scan:
        """Keeps the rows with the lowest keys, which are a random sample of those seen so far."""
        wanted = min(_SAMPLE_ROWS, max(_SAMPLE_ROWS // 5, _SAMPLE_VALUES // self.columns.width))
        kept, more = earlier.drawn, later.drawn
        if len(kept.places) >= wanted:
            more = more.take(self._keys(more) < self._keys(kept).max())
        joined = RecordRows._make(map(np.concatenate, zip(kept, more, strict=True)))
        drawn = joined.take(np.argsort(self._keys(joined))[:wanted])
        return Scan(drawn, earlier.cells + later.cells, list(map(add, earlier.shares, later.shares)))

    def _keys(self, rows: RecordRows) -> np.ndarray:
        return hash_array(rows.places.astype(np.uint64) + np.uint64(self.seed << 32))

    def _scan_rows(self, rows: RecordRows) -> Scan:
        labels, groups = self.shape
        cells = np.bincount(rows.labels * groups + rows.groups, minlength=labels * groups).reshape(self.shape)
        if not self.sum_up:
            return Scan(rows, cells, [])
        # Which share a row is summed in affects only the rounding. It stays as it is, so that every published
        # version reproduces bit for bit.
        weights = np.random.default_rng(self.seed).integers(1 << 64, size=self.columns.width, dtype=np.uint64)
        is_second = hash_array(np.einsum("ij,j->i", rows.vectors.view(np.uint32), weights)) % 2 == 1
        shares = [rows.take(share).spread(labels, groups) for share in (~is_second, is_second)]
        return Scan(rows, cells, shares)

    def _usable_rows(self, job: _Job, progress: Progress) -> Iterator[RecordRows]:
        """The first block is empty, so that a part without rows has one too."""
        columns, (part, first_row, groups, labels) = self.columns, job
        yield RecordRows(np.zeros((0, columns.width), np.float32), groups[:0], labels[:0], np.arange(0))
        table, stop = part.open(), 0
        columns.require_in(table)
        for block in table.batches(columns.columns, columns.block_rows, progress):
            start, stop = stop, stop + len(block.numbers)
            if stop > len(groups):
                break
            vectors, present = columns.read(table, block)
            at = np.arange(start, stop)[present]
            rows = RecordRows(vectors.astype(np.float32, copy=False), groups[at], labels[at], first_row + at)
            # A failed call to a provider often leaves zeros.
            usable = (rows.groups >= 0) & vectors.any(axis=1)
            yield rows if usable.all() else rows.take(usable)
        if stop != len(groups):
            raise InputError(f"{table.origin} changed while it was being read. Run again.")
