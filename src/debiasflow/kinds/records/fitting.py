"""From a table of records to its eraser."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.labelled import FEW_COPIES
from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.records.cohort import Cohort, NamedColumns, read_cohort
from debiasflow.kinds.records.measuring import RecordSample
from debiasflow.kinds.records.profile import Profile
from debiasflow.kinds.records.scanning import RecordRows, scan
from debiasflow.kinds.records.transform import WITHIN_LABEL, RecordTransform
from debiasflow.methods.leace import LeaceEraser, leace_from_moments
from debiasflow.methods.moments import Spread
from debiasflow.metrics.folds import families
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.runs.cluster import connect
from debiasflow.runs.values import Converted

_MIN_MIXED = 5


@dataclass(frozen=True, eq=False)
class RecordFit:
    """Handed from task to task in memory. Only the transform is ever written."""

    cohort: Cohort = field(repr=False)
    total: Spread = field(repr=False)  # of all the fitted rows
    drawn: RecordRows = field(repr=False)  # a random sample of them
    transform: RecordTransform = field(repr=False)

    @property
    def basis(self) -> Matrix:
        return unit(self.transform.eraser.directions)

    def erase_unseen(self, sample: RecordSample, halves: Rows) -> Matrix:
        """The sample, with each half erased by a fit that saw neither it nor a near-copy of it."""
        data, erased = sample.data, np.empty_like(sample.vectors)
        rows = RecordRows(sample.vectors, data.groups, data.labels, np.arange(len(data)))
        spreads = [rows.take(halves == half).spread(*self.cohort.shape) for half in (0, 1)]
        # The rows outside the sample make the fit as good as the published one, unless they repeat its rows.
        drawn = len(self.drawn.places)
        use_the_rest = self.total.count > drawn and len(np.unique(families(data))) > (1 - FEW_COPIES) * drawn
        for half in 0, 1:
            seen = self.total - spreads[half] if use_the_rest else spreads[1 - half]
            eraser = _eraser(seen, self.transform.method, self.transform.width, len(data.group_names))
            erased[halves == half] = eraser(sample.vectors[halves == half])
        return erased

    def distance(self, other: RecordTransform) -> float | None:
        """How far apart the two transforms put these rows, over their length, in root mean square."""
        if other.width != (width := self.transform.width):
            return None
        ours = self.transform.eraser
        mean, covariance = self.total.mean[:width], self.total.covariance[:width, :width]
        change = ours.matrix - other.eraser.matrix
        apart = np.sum(covariance @ change * change) + np.square(ours(mean) - other.eraser(mean)).sum()
        return float(np.sqrt(max(apart, 0) / (np.trace(covariance) + mean @ mean or 1)))


def fit_table(table: Converted) -> RecordFit:
    columns, method = NamedColumns.of(table.spec.data), table.spec.method
    records = columns.open(table.path)
    cohort, width = read_cohort(records, columns), records.vectors.width
    pa.default_memory_pool().release_unused()  # the columns' strings are no longer needed
    with connect(table.workspace.scheduler) as cluster:
        scanned = scan(records, cohort, table.spec.seed, cluster, progress_of("direction"), sum_up=True)
    # Nothing reads the table after this, so the recorded digest is that of the fitted and measured rows.
    if content_sha256(table.path) != table.inputs.source.sha256:
        raise OutsideError(f"{records.origin} changed during the run. Run again once it is complete.")
    if missing := int((cohort.groups >= 0).sum() - scanned.cells.sum()):
        warn(f"Left out, rows without a vector: {missing:,}.")
    _require_enough(scanned.cells, method, records.origin)
    total, drawn = scanned.shares[0] + scanned.shares[1], scanned.drawn
    eraser = _eraser(total, method, width, len(cohort.group_names))
    profile = Profile.of(total, width, _batches_of_one_sort(drawn))
    return RecordFit(cohort, total, drawn, RecordTransform(method, records.vectors.name, eraser, profile))


def _eraser(spread: Spread, method: str, width: int, groups: int) -> LeaceEraser:
    """`spread` is of vectors, groups and labels, side by side."""
    if method != WITHIN_LABEL:
        end = width + groups
        spread = Spread(spread.count, spread.mean[:end], spread.scatter[:end, :end])
    with threadpool_limits(1):  # so that the bits don't depend on the number of cores
        return leace_from_moments(spread, width, groups)


def _batches_of_one_sort(rows: RecordRows) -> Iterator[Matrix]:
    """The vectors of each group, of each label, and of each label in each group."""
    for codes in rows.groups, rows.labels, rows.labels * (rows.groups.max() + 1) + rows.groups:
        for code in np.flatnonzero(np.bincount(codes) >= MIN_CELL):
            yield rows.vectors[np.flatnonzero(codes == code)[:1_000]]


def _require_enough(cells: Rows, method: str, origin: str) -> None:
    """Refuse a fit whose directions would be those of a few people."""
    if cells.sum(axis=0).min() < MIN_CELL:
        raise InputError(f"{origin}: a group has fewer than {MIN_CELL} rows with a vector. Leave it out.")
    # Only the rows outside their label's largest group show how groups differ within a label.
    if method == WITHIN_LABEL and (cells.sum() - cells.max(axis=1).sum()) < _MIN_MIXED:
        raise InputError(
            f"{origin}: nearly all the rows of each label are of one group, so the group can't be told from "
            "the label.\nAdd rows, or check the two columns."
        )
