"""Tells whether new rows come from the model that a transform was fitted on.

The fitted rows vary mostly along a few main axes. What those axes leave of a row is its residual. Other
people's vectors from the same model have residuals of the usual size, which average out. Another model's
residuals are larger, or lie to one side. benchmarks/records.md gives the false alarms and the detections.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.warning import warn
from debiasflow.methods.moments import Spread

# The axes are stored with a version. Each sums up many rows, so that none gives a record away.
_MAX_AXES, _ROWS_PER_AXIS = 32, 100
# Fewer different rows than this are not judged, since one odd text would look like another model.
_MIN_ROWS = 10
_MAX_ROWS, _MAX_VALUES = 4_096, 2_000_000
# The median squared residual of a batch, over the usual one, lies between these.
_MIN_SIZE, _MAX_SIZE = 0.2, 2.5
# Any model gives a few outliers. It is a sign of another when they exceed this share, or come in a run.
_MAX_OUTLIERS, _RUN = 0.02, 20
# As a share of the mean's squared length. Storing vectors with fewer digits adds less than this.
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Profile:
    """The fitted rows' mean and main axes, and the mean square of their residuals."""

    mean: Matrix
    axes: Matrix
    remainder: float
    # The limits are multiplied by this, so that a batch of one label or one group stays within them.
    allowance: float = 1.0

    @classmethod
    def of(cls, spread: Spread, width: int, subsets: Iterable[Matrix]) -> "Profile":
        """The vector comes first in `spread`. Each of the `subsets` is a batch that must be accepted."""
        covariance = spread.covariance[:width, :width]
        count = min(_MAX_AXES, width // 2, spread.count // _ROWS_PER_AXIS)
        variances, axes = np.linalg.eigh(covariance)
        profile = cls(spread.mean[:width], axes[:, width - count :], float(variances[: width - count].sum()))
        departures = [profile._departure(*profile._standardized(vectors)) for vectors in subsets]
        return replace(profile, allowance=max(1.0, 1.5 * max(departures, default=0)))

    def unlike_share(self, vectors: Matrix) -> float:
        """About what share of these rows, in their table's order, comes from another model."""
        points, residuals = self._standardized(vectors)
        if len(points) < _MIN_ROWS:
            return 0.0
        unlike = self._outliers(residuals)
        in_a_run = np.convolve(unlike, np.ones(_RUN)).max() > 0.6 * _RUN
        if not in_a_run and unlike.sum() < _MAX_OUTLIERS * len(unlike) + 5:
            unlike[:] = False
        # A provider that changes its model changes the rows from some day on, so parts are judged too.
        for parts in 4, 2, 1:
            if unlike.any():
                break
            for rows in np.array_split(np.arange(len(points)), parts):
                unlike[rows] = self._departure(points[rows], residuals[rows]) > self.allowance
        return float(unlike.mean())

    @property
    def _usual_size(self) -> float:
        """Of a squared residual. If the axes hold all that varies, this leaves room for rounding."""
        return max(self.remainder, _ROUNDING * float(self.mean @ self.mean)) or 1.0

    def _standardized(self, vectors: Matrix) -> tuple[Matrix, Matrix]:
        """Each different row once, centred and scaled, and its residual, whose usual length is then 1."""
        points = (vectors - self.mean) / np.sqrt(self._usual_size)
        summaries = np.column_stack([np.square(points).sum(axis=1), points[:, :4]]).round(3)
        points = points[np.sort(np.unique(summaries, return_index=True, axis=0)[1])]
        return points, self._residuals(points)

    def _residuals(self, points: Matrix) -> Matrix:
        return points - points @ self.axes @ self.axes.T

    def _departure(self, points: Matrix, residuals: Matrix) -> float:
        """Over 1 if the residuals are too large, too small, or too far to one side."""
        count, axes = len(points), self.axes.shape[1]
        if count < _MIN_ROWS:
            return 0.0
        size, centre = max(np.median(np.square(residuals).sum(axis=1)), 1e-9), residuals.mean(axis=0)
        # Few rows vary by chance. With few axes, the residuals still hold the differences between groups.
        slack, max_shift = 1 + 2 / count**0.5, 0.06 + 0.4 / (1 + axes) + 4 / count
        departures = [size / (_MAX_SIZE * slack), centre @ centre / max_shift]
        if self.remainder == self._usual_size:  # otherwise the fitted rows' own residuals are smaller
            departures.append(_MIN_SIZE / (size * slack))
        if count >= 100 and axes >= 3:
            # Two models' rows, mixed, spread along the line between them. One model's rows spread less along
            # any residual direction than along the weakest axes.
            along_centre = np.square(residuals @ unit(centre[None])[0]).mean()
            along_weakest = np.square(points @ self.axes[:, :3]).mean()
            departures.append(along_centre / max(3 * along_weakest, 0.06 + 3 / count))
        return float(max(departures))

    def _outliers(self, residuals: Matrix) -> NDArray[np.bool_]:
        """The rows that are very far off, or are far off and lack what all the fitted rows share."""
        shared = self._residuals(self.mean) / np.sqrt(self._usual_size)
        sizes, strength = np.square(residuals).sum(axis=1) / self.allowance, shared @ shared
        # Centred vectors share too little for its absence to be told from chance.
        lacks_shared = (residuals @ shared < -0.7 * strength) & (strength * len(shared) > 40)
        return (sizes > 10) | ((sizes > 1.8) & lacks_shared)


class Judge:
    """Keeps a random sample of the rows that stream past, and judges them at the end.

    So the time, the memory and the chance of a false alarm don't grow with the table.
    """

    def __init__(self, profile: Profile, part: str = "") -> None:
        """The judges of a folder's parts must draw different keys, so each is seeded by its part's name."""
        self._profile, self._random = profile, np.random.default_rng(crc32(part.encode()))
        self._capacity = min(_MAX_ROWS, max(_MAX_ROWS // 8, _MAX_VALUES // len(profile.mean)))
        # Each row gets a random key. Those with the lowest keys are kept, in their order.
        self._pieces: list[Matrix] = []
        self._keys, self._highest_key = np.zeros(0), 1.0
        self.rows = 0

    def add(self, vectors: Matrix) -> None:
        """Rows of zeros are skipped, since a failed call to a provider leaves them."""
        rows = np.flatnonzero(vectors.any(axis=1))
        keys = self._random.random(len(rows))
        entering = keys < self._highest_key
        self._keep([vectors[rows[entering]]], keys[entering], len(rows))

    def merge(self, later: "Judge") -> None:
        """Take over what the judge of a folder's next part has seen."""
        self._keep(later._pieces, later._keys, later.rows)

    def finish(self, origin: str, ref: str, allow_unlike: bool) -> int:
        """About how many rows seem to be another model's. Any are refused or, if allowed, warned of."""
        unlike = round(self.rows * self._profile.unlike_share(self._thin())) if self.rows else 0
        problem = (
            f"{origin}: about {unlike:,} of {self.rows:,} vectors don't look like those that {ref} was "
            "fitted on, so it does not debias them. They may be from another model, or another sort of text."
        )
        if unlike and not allow_unlike:
            raise InputError(
                f"{problem}\nFit a new version on such vectors. To transform them anyway, pass "
                "--allow-unlike, or `allow_unlike=True` to `apply` or a loaded version's `set_params`."
            )
        if unlike:
            warn(problem)
        return unlike

    def _keep(self, pieces: list[Matrix], keys: np.ndarray, rows: int) -> None:
        self._pieces += pieces
        self._keys = np.concatenate([self._keys, keys])
        self.rows += rows
        if len(self._keys) > 1.5 * self._capacity:  # not at once, since thinning copies the sample
            self._thin()

    def _thin(self) -> Matrix:
        if len(self._keys) > self._capacity:
            self._highest_key = np.partition(self._keys, self._capacity)[self._capacity]
        kept = self._keys < self._highest_key
        self._pieces, self._keys = [np.concatenate(self._pieces)[kept]], self._keys[kept]
        return self._pieces[0]
