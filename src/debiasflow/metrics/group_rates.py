"""Accuracy by label and group, the gaps between groups, and bootstrap intervals for them.

A cell is the texts of one label in one group. The bootstrap resamples texts within their cells. Only counts
matter, so it draws those directly, and its cost doesn't grow with the number of texts.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.labelled import FOLDS, NO_GROUP, Labelled, first_in_each

# In a smaller cell, one text moves the rate by more than five points, and the rate says too much about it.
MIN_CELL = 20
BOOTSTRAP_DRAWS = 2_000
# How often a classifier that only guesses may seem to have learnt. It is strict, because the folds' models
# share most of their rows, so their decisions vary more than independent ones would.
_FALSE_ALARMS = 0.001
# With many rows, a negligible gain is significant too. This is the least share of the way from chance to 1.
_MIN_GAIN = 0.1

# A figure and its 95% interval.
Estimate = tuple[float | None, list[float] | None]


@dataclass(frozen=True)
class CellRate:
    label: str
    group: str | None  # None if the data has no groups
    count: int
    correct: int
    true_positive_rate: float | None
    too_small: bool = False  # only early versions list such cells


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
        # Many texts about a few people are a small cell too.
        self._people = self._count(first_in_each(self._of_text, data.persons))
        self._judged = self._people >= MIN_CELL
        if groups:
            self._judged[:, -1] = False

    def has_rows_of(self, other: "Cells") -> bool:
        return np.array_equal(self._of_text, other._of_text)

    def resample(self, marked: NDArray[np.bool_], random: np.random.Generator) -> Rows:
        """The number of marked texts in each cell."""
        observed = self._count(marked)
        shares = observed / np.maximum(self._sizes, 1)
        draws = random.binomial(self._sizes, shares, (BOOTSTRAP_DRAWS, *self._shape))
        return np.concatenate([observed[None], draws])

    def resample_pair(
        self, first: NDArray[np.bool_], second: NDArray[np.bool_], random: np.random.Generator
    ) -> tuple[Rows, Rows]:
        """Like `resample` for two markings, where each draw takes the same texts for both.

        A cell in which the markings happen to agree would agree in every draw, and then one changed text
        elsewhere would look certain. So each way of agreeing or differing gets half a text more, unless the
        markings are the same throughout.
        """
        in_first, in_second, in_both = map(self._count, (first, second, first & second))
        firsts = self.resample(first, random)
        added = 0.0 if np.array_equal(first, second) else 0.5
        inside = (in_both + added) / np.maximum(in_first + 2 * added, 1)
        outside = (in_second - in_both + added) / np.maximum(self._sizes - in_first + 2 * added, 1)
        seconds = random.binomial(firsts, inside) + random.binomial(self._sizes - firsts, outside)
        seconds[0] = in_second
        return firsts, seconds

    def share(self, counts: Rows) -> Matrix:
        return counts.sum(axis=(1, 2)) / len(self._data)

    def balanced_accuracy(self, right: Rows) -> Matrix | None:
        return self._judged_rates(right).mean(axis=1) if self._judged.sum() > 1 else None

    def worst_group_accuracy(self, right: Rows) -> Matrix | None:
        """One group can't be the worst."""
        return self._judged_rates(right).min(axis=1) if self._judged.any(axis=0).sum() > 1 else None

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

    def why_no_gap(self, noun: str) -> str | None:
        if (self._judged.sum(axis=1) > 1).any():
            return None
        if len(self._data.group_names) < 2:
            return f"The {noun} have {'only one group' if self._data.group_names else 'no groups'}."
        if self._data.persons is not None:
            noun = "people"
        return f"No label has {MIN_CELL} different {noun} in each of two groups."

    def against_chance(self, right: Rows, random: np.random.Generator) -> dict[str, float | bool | None]:
        """Whether the mean of the labels' recalls is clearly above what any guess gets: 1 / labels.

        Plain accuracy would reward always naming the commonest label.
        """
        sizes, hits = self._sizes.sum(axis=1), right[0].sum(axis=1)
        counted = sizes >= (MIN_CELL if (sizes >= MIN_CELL).sum() > 1 else FOLDS)
        if counted.sum() < 2:
            return {}
        sizes, hits, chance = sizes[counted], hits[counted], 1 / int(counted.sum())

        def beats_chance(hits: Rows) -> bool:
            # For one label, a quantile of these draws is the Clopper-Pearson lower limit.
            draws = random.beta(hits + 1e-9, sizes - hits + 1, (5 * BOOTSTRAP_DRAWS, len(sizes)))
            return bool(np.quantile(draws.mean(axis=1), _FALSE_ALARMS) > chance)

        recall = float((hits / sizes).mean())
        learnt = recall - chance >= min(_MIN_GAIN * (1 - chance), chance) and beats_chance(hits)
        # With too few rows, even a faultless classifier would not pass.
        return {
            "learnt": learnt or (False if beats_chance(sizes) else None),
            "mean_recall": recall,
            "chance": chance,
        }

    def compared(self) -> dict[str, Any]:
        """How many of the labels, and of the groups, the TPR gap compares."""
        cells = self._judged[self._judged.sum(axis=1) > 1]
        return {
            "gap_labels": [len(cells), self._shape[0]],
            "gap_groups": [int(cells.any(axis=0).sum()), self._shape[1] - 1],
        }

    @property
    def small_cells(self) -> int:
        named = self._people[:, : len(self._data.group_names) or 1]
        return int(((named > 0) & (named < MIN_CELL)).sum())

    def rates(self, right: Rows) -> list[CellRate]:
        """A small cell is left out, since its label, group and result could be one person's."""
        groups: list[str | None] = [*self._data.group_names, None]
        rates = []
        for label, group in np.argwhere(self._judged):
            count, correct = int(self._sizes[label, group]), int(right[0, label, group])
            rates.append(
                CellRate(self._data.label_names[label], groups[group], count, correct, correct / count)
            )
        return rates

    def _count(self, marked: NDArray[np.bool_] | Rows) -> Rows:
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
