"""Tells whether new rows look like those that an eraser was fitted on. Another model's vectors don't."""

from dataclasses import dataclass

import numpy as np

from debiasflow.core.batch import Matrix
from debiasflow.methods.moments import Spread

# The axes are stored with a version. Each sums up many rows, so that none gives a record away.
_MAX_AXES, _ROWS_AN_AXIS = 32, 50
_ROWS_JUDGED = 512
# Other people's vectors from the same model move mostly along the axes, and stay within these limits.
_MAX_RATIO, _MAX_SHIFT = 1.5, 0.15


@dataclass(frozen=True, eq=False)
class Profile:
    """The rows' mean and main axes, and the mean square of what those leave of a row that they didn't see."""

    mean: Matrix
    axes: Matrix
    remainder: float

    @classmethod
    def of(cls, first: Spread, second: Spread, width: int) -> "Profile":
        """From the two halves of the rows, in which the vector comes first."""
        mean = (first + second).mean[:width]
        count = min(_MAX_AXES, width // 2, first.count // _ROWS_AN_AXIS)
        axes = np.linalg.eigh(first.covariance[:width, :width])[1][:, width - count :]
        unseen = (second if count else first + second).covariance[:width, :width]
        return cls(mean, axes, float(np.trace(unseen) - np.trace(axes.T @ unseen @ axes)))

    def is_unlike(self, vectors: Matrix) -> bool:
        """Whether a block of rows lies too far from the axes, too near, or to one side of them."""
        centred = vectors[:: len(vectors) // _ROWS_JUDGED + 1] - self.mean
        left = centred - centred @ self.axes @ self.axes.T
        if not len(left) or self.remainder <= 1e-9 * (self.mean @ self.mean):
            return False
        ratio = np.square(left).sum() / len(left) / self.remainder
        shift = np.square(left.mean(axis=0)).sum() / self.remainder
        # A few rows vary more than many do, and without axes the groups' own differences count as a shift.
        slack = 1 + 2 / len(left) ** 0.5
        too_shifted = shift > (_MAX_SHIFT if self.axes.size else 1) + 5 / len(left)
        return bool(too_shifted or not 1 / (_MAX_RATIO * slack**2) < ratio < _MAX_RATIO * slack)
