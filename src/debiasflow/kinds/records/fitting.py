"""From a table of records to its eraser."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.kinds.records.cohort import MIN_GROUP, Cohort
from debiasflow.kinds.records.methods import WITHIN_LABEL
from debiasflow.kinds.records.profile import Profile
from debiasflow.kinds.records.scanning import Sums, sum_up
from debiasflow.kinds.records.settings import Columns
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.methods.erasers import Oblique
from debiasflow.methods.leace import from_spread
from debiasflow.methods.moments import Spread
from debiasflow.runs.cluster import connect
from debiasflow.runs.values import Converted

_MIN_MIXED = 5


@dataclass(frozen=True, eq=False)
class Fit:
    """Handed from task to task in memory. Only the transform is ever written."""

    cohort: Cohort = field(repr=False)
    sums: Sums = field(repr=False)
    transform: RecordTransform = field(repr=False)

    @property
    def basis(self) -> Matrix:
        return unit(self.transform.eraser.removed)

    def eraser_without(self, half: int) -> Oblique:
        """The same method, fitted on the other half of the rows alone."""
        transform = self.transform
        return _eraser(
            self.sums.halves[1 - half], transform.method, transform.width, len(self.cohort.group_names)
        )

    def distance(self, other: RecordTransform) -> float | None:
        """How far apart the two transforms put these rows, over their length, in root mean square."""
        if other.width != (width := self.transform.width):
            return None
        ours, total = self.transform.eraser, self.sums.total
        mean, covariance = total.mean[:width], total.covariance[:width, :width]
        change = ours.matrix - other.eraser.matrix
        apart = np.sum(covariance @ change * change) + np.square(ours(mean) - other.eraser(mean)).sum()
        return float(np.sqrt(max(apart, 0) / (np.trace(covariance) + mean @ mean or 1)))


def fit(table: Converted) -> Fit:
    columns, method, progress = Columns.of(table.spec.data), table.spec.method, progress_of("direction")
    records = columns.open(table.path)
    cohort, width = columns.cohort(records), records.vectors.width
    pa.default_memory_pool().release_unused()  # the columns' strings are no longer needed
    with connect(table.workspace.scheduler) as cluster:
        sums = sum_up(records, cohort, table.spec.seed, cluster, progress)
    if missing := int((cohort.groups >= 0).sum() - sums.cells.sum()):
        warn(f"Left out, rows without a vector: {missing:,}.")
    _require_enough(sums, method, records.origin)
    eraser = _eraser(sums.total, method, width, len(cohort.group_names))
    return Fit(
        cohort, sums, RecordTransform(method, records.vectors.name, eraser, Profile.of(*sums.halves, width))
    )


def _eraser(spread: Spread, method: str, width: int, groups: int) -> Oblique:
    """`spread` is of vectors, groups and labels, as `sum_up` gives it."""
    if method != WITHIN_LABEL:
        end = width + groups
        spread = Spread(spread.count, spread.mean[:end], spread.scatter[:end, :end])
    with threadpool_limits(1):  # so that the bits don't depend on the number of cores
        return from_spread(spread, width, groups)


def _require_enough(sums: Sums, method: str, origin: str) -> None:
    """Refuse a fit whose directions would be those of a few people."""
    if sums.cells.sum(axis=0).min() < MIN_GROUP:
        raise InputError(f"{origin}: a group has fewer than {MIN_GROUP} rows with a vector. Leave it out.")
    # Only the rows outside their label's largest group show how groups differ within a label.
    if method == WITHIN_LABEL and (sums.cells.sum() - sums.cells.max(axis=1).sum()) < _MIN_MIXED:
        raise InputError(
            f"{origin}: nearly all the rows of each label are of one group, so the group can't be told from "
            "the label.\nAdd rows, or check the two columns."
        )
