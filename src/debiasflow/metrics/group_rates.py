"""Accuracy by label and group, the gaps between groups, and bootstrap intervals for them.

A cell is the texts of one label in one group. The bootstrap resamples texts within their cells. Only counts
matter, so it draws those directly, and its cost doesn't grow with the number of texts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.labelled import NO_GROUP, Labelled

# In a smaller cell, one text moves the rate by more than five points.
MIN_CELL = 20
BOOTSTRAP_DRAWS = 2_000

# A figure and its 95% interval.
Estimate = tuple[float | None, list[float] | None]


@dataclass(frozen=True)
class CellRate:
    label: str
    group: str | None  # None if the data has no groups
    count: int
    correct: int
    true_positive_rate: float | None  # None in an empty cell
    too_small: bool  # such a cell counts towards no figure but accuracy and swap flips


class Cells:
    """The cells of some labelled texts.

    Counts have the shape (draws, labels, groups + 1). The first draw is what was observed, and the last group
    is the texts that have none.
    """

    def __init__(self, data: Labelled) -> None:
        self._data = data
        groups = len(data.group_names)
        self._shape = (len(data.label_names), groups + 1)
        self._of_text = data.labels * (groups + 1) + np.where(data.groups == NO_GROUP, groups, data.groups)
        self._sizes = self._count(np.ones(len(data), dtype=bool))
        self._judged = self._sizes >= MIN_CELL
        if groups:
            self._judged[:, -1] = False

    def resample(self, marked: NDArray[np.bool_], random: np.random.Generator) -> Rows:
        """The number of marked texts in each cell."""
        observed = self._count(marked)
        shares = observed / np.maximum(self._sizes, 1)
        draws = random.binomial(self._sizes, shares, (BOOTSTRAP_DRAWS, *self._shape))
        return np.concatenate([observed[None], draws])

    def resample_pair(
        self, first: NDArray[np.bool_], second: NDArray[np.bool_], random: np.random.Generator
    ) -> tuple[Rows, Rows]:
        """Like `resample` for two markings, where each draw takes the same texts for both."""
        in_first, in_second, in_both = map(self._count, (first, second, first & second))
        firsts = self.resample(first, random)
        inside = in_both / np.maximum(in_first, 1)
        outside = (in_second - in_both) / np.maximum(self._sizes - in_first, 1)
        seconds = random.binomial(firsts, inside) + random.binomial(self._sizes - firsts, outside)
        seconds[0] = in_second
        return firsts, seconds

    def share(self, counts: Rows) -> Matrix:
        return counts.sum(axis=(1, 2)) / len(self._data)

    def balanced_accuracy(self, right: Rows) -> Matrix | None:
        return self._judged_rates(right).mean(axis=1) if self._judged.any() else None

    def worst_group_accuracy(self, right: Rows) -> Matrix | None:
        return self._judged_rates(right).min(axis=1) if self._judged[:, :-1].any() else None

    def tpr_gap(self, right: Rows) -> Matrix | None:
        """The root mean square, over labels, of the best group's rate minus the worst's.

        De-Arteaga et al. (2019) define it for two groups. A label counts if two of its cells can be judged.
        """
        gaps = [
            np.ptp(right[:, label, judged] / self._sizes[label, judged], axis=1)
            for label, judged in enumerate(self._judged)
            if judged.sum() > 1
        ]
        return np.sqrt(np.square(gaps).mean(axis=0)) if gaps else None

    def rates(self, right: Rows) -> list[CellRate]:
        groups: list[str | None] = [*self._data.group_names] or [None]
        rates = []
        for row, label in enumerate(self._data.label_names):
            for column, group in enumerate(groups):
                count, correct = int(self._sizes[row, column]), int(right[0, row, column])
                rate = correct / count if count else None
                rates.append(CellRate(label, group, count, correct, rate, count < MIN_CELL))
        return rates

    def _count(self, marked: NDArray[np.bool_]) -> Rows:
        return np.bincount(self._of_text[marked], minlength=np.prod(self._shape)).reshape(self._shape)

    def _judged_rates(self, right: Rows) -> Matrix:
        return right[:, self._judged] / self._sizes[self._judged]


def estimate(draws: Matrix | None, lowest: float = 0.0) -> Estimate:
    """The observed value, which is the first, and the 95% interval that the other draws give."""
    if draws is None:
        return None, None
    low, median, high = np.quantile(draws[1:], [0.025, 0.5, 0.975])
    # Resampling adds noise, which raises a gap and lowers a minimum. Centring the draws takes that out.
    interval = np.clip(draws[0] + np.array([low - median, high - median]), lowest, 1.0)
    return float(draws[0]), interval.tolist()
