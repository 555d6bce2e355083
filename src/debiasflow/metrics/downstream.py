"""What an embedding does to a classifier that is trained on it: its accuracy, and how it treats groups.

The classifier is cross-validated, so that each row is judged by a model that never saw it.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import FEW_COPIES, FOLDS, NO_GROUP, Labelled, LabelledTexts
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.io.lists.types import WordSet
from debiasflow.metrics.folds import assign_folds, families, text_links
from debiasflow.metrics.group_rates import CellRate, Cells, Estimate, estimate
from debiasflow.metrics.swapping import swap_words
from debiasflow.metrics.text_vectors import Encoder

# Encoding the texts, and then each fold.
_STEPS = 1 + FOLDS
# Makes an untrained scikit-learn classifier, given a seed.
Model = Callable[[int], Any]


@dataclass(frozen=True)
class Assessment:
    """Each interval is a 95% bootstrap interval. A figure is None where the data can't give it."""

    accuracy: float
    accuracy_interval: list[float]
    balanced_accuracy: float | None
    balanced_accuracy_interval: list[float] | None
    worst_group_accuracy: float | None
    worst_group_accuracy_interval: list[float] | None
    tpr_gap: float | None
    tpr_gap_interval: list[float] | None
    swap_flips: float | None  # a share of all texts; None if no text has a word to swap
    swap_flips_interval: list[float] | None
    rates: list[CellRate]  # of the cells that are large enough to be shown
    texts: int
    texts_without_group: int
    _: KW_ONLY
    tokens_not_found: float = 0.0  # a share of all tokens
    texts_without_known_token: int = 0
    texts_swapped: int = 0
    texts_with_unknown_swap: int = 0  # the encoder knows a word or its counterpart, but not both
    # Older versions were stored without the rest.
    learnt: bool | None = None  # whether `mean_recall` is clearly above `chance`; None if too few to tell
    mean_recall: float | None = None  # over the labels, whatever the group
    chance: float | None = None
    tpr_gap_unmeasured: str | None = None  # why there is no gap, as a sentence
    copies: int = 0  # rows that repeat another, which no figure counts
    small_cells: int = 0  # how many are left out of `rates`
    # How many labels, and how many groups, the gap compares, each beside how many there are.
    gap_labels: list[int] | None = None
    gap_groups: list[int] | None = None

    @property
    def covers_most_labels(self) -> bool:
        return not self.gap_labels or 2 * self.gap_labels[0] > self.gap_labels[1]


@dataclass(frozen=True)
class ClassifierChange:
    """Two assessments on the same folds. The growth is the second's TPR gap minus the first's."""

    before: Assessment
    after: Assessment
    tpr_gap_growth: float | None
    tpr_gap_growth_interval: list[float] | None


@dataclass(frozen=True, eq=False)
class Decisions:
    """For each row, whether the label was right, and whether swapping its words changed the label."""

    right: NDArray[np.bool_]
    flipped: NDArray[np.bool_]
    cells: Cells = field(repr=False)
    seed: int


def linear_model(seed: int) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1_000, random_state=seed)


class MatrixExperiment:
    """The labels, the groups and the folds, which are the same for every matrix that is assessed."""

    def __init__(self, data: Labelled, seed: int = 0, model: Model = linear_model) -> None:
        self._seed, self._model, self._noun = seed, model, data.noun
        distinct = data.distinct_rows()
        self._data, self._copies = data.take(distinct), len(data) - len(distinct)
        self._cells = Cells(self._data)
        # Dealing again moves every figure by chance, which a few copies don't warrant.
        self._folds = (
            assign_folds(self._data, seed)
            if self._copies > FEW_COPIES * len(data)
            else assign_folds(data, seed)[distinct]
        )
        # The rows that count. A slice of a matrix takes no memory.
        self.rows = distinct if self._copies else slice(None)

    def run(
        self, vectors: Matrix, swapped: Matrix | None = None, progress: Progress = no_progress
    ) -> tuple[Assessment, Decisions]:
        """`swapped` has each row's vector as it would be for a person of another group."""
        data, cells = self._data, self._cells
        swapped = None if swapped is None else swapped[self.rows]
        decisions = self._cross_validate(vectors[self.rows], swapped, progress)
        random = np.random.default_rng(self._seed)
        right, flipped = cells.resample(decisions.right, random), cells.resample(decisions.flipped, random)
        draws = {
            "accuracy": cells.share(right),
            "balanced_accuracy": cells.balanced_accuracy(right),
            "worst_group_accuracy": cells.worst_group_accuracy(right),
            "tpr_gap": cells.tpr_gap(right),
            "swap_flips": None if swapped is None else cells.share(flipped),
        }
        figures: dict[str, Any] = cells.against_chance(right, random)
        for name, values in draws.items():
            figures[name], figures[f"{name}_interval"] = estimate(values)
        assessment = Assessment(
            **figures,
            rates=cells.rates(right),
            texts=len(data),
            texts_without_group=int((data.groups == NO_GROUP).sum()),
            tpr_gap_unmeasured=cells.why_no_gap(self._noun),
            copies=self._copies,
            small_cells=cells.small_cells,
            **cells.compared(),
        )
        return assessment, decisions

    def _cross_validate(self, vectors: Matrix, swapped: Matrix | None, progress: Progress) -> Decisions:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        labels = self._data.labels
        right, flipped = np.zeros((2, len(labels)), dtype=bool)
        # One fold at a time, on one thread: neither memory nor the result depends on the number of cores.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for fold in range(FOLDS):
                held_out = self._folds == fold
                # Copies with different labels may have crowded into one fold.
                if held_out.any() and len(np.unique(labels[~held_out])) > 1:
                    # Mean vectors vary little, so without scaling the penalty would underfit, and hide bias.
                    classifier = make_pipeline(StandardScaler(), self._model(self._seed))
                    classifier.fit(vectors[~held_out], labels[~held_out])
                    decided = classifier.predict(vectors[held_out])
                    right[held_out] = decided == labels[held_out]
                    if swapped is not None:
                        flipped[held_out] = decided != classifier.predict(swapped[held_out])
                progress(fold + 1, FOLDS)
        return Decisions(right, flipped, self._cells, self._seed)


def gap_growth(before: Decisions, after: Decisions) -> Estimate:
    """A paired bootstrap, so chance that moves both gaps alike doesn't widen the interval.

    There is no estimate unless both are of the same rows.
    """
    cells = before.cells
    if not cells.has_rows_of(after.cells):
        return None, None
    counts = cells.resample_pair(before.right, after.right, np.random.default_rng(before.seed))
    first, second = map(cells.tpr_gap, counts)
    return estimate(None if first is None or second is None else second - first, lowest=-1.0)


class Experiment:
    """The experiment on the vectors that an encoder gives to some texts and to their swaps."""

    def __init__(
        self, data: LabelledTexts, swaps: Sequence[WordSet], seed: int = 0, model: Model = linear_model
    ) -> None:
        self._texts = data.texts
        self._swapped, self._changed = swap_words(data.texts, swaps)
        data = replace(data, family_of=families(data, text_links(data.texts)))
        self._matrices = MatrixExperiment(data, seed, model)

    def run(self, encoder: Encoder, progress: Progress = no_progress) -> tuple[Assessment, Decisions]:
        progress(0, _STEPS)
        original, changed = encoder.encode(self._texts), self._changed
        unknown = original.not_found == original.tokens
        if unknown.all():
            raise InputError(
                "The vocabulary has none of the words in the texts.\n"
                "Check the text column, that the languages agree, and that spaces separate the words."
            )
        # A counterpart that the vocabulary lacks is skipped, as a deployed model would skip it.
        swapped = encoder.encode(self._swapped) if changed.any() else original
        progress(1, _STEPS)
        assessment, decisions = self._matrices.run(
            original.vectors,
            swapped.vectors if changed.any() else None,
            lambda done, _: progress(1 + done, _STEPS),
        )
        rows = self._matrices.rows
        assessment = replace(
            assessment,
            tokens_not_found=float(original.not_found[rows].sum() / original.tokens[rows].sum()),
            texts_without_known_token=int(unknown[rows].sum()),
            texts_swapped=int(changed[rows].sum()),
            texts_with_unknown_swap=int((swapped.not_found != original.not_found)[rows].sum()),
            # Texts with no known word all get one label, whatever their group, and so hide a gap.
            learnt=False if unknown[rows].mean() > 0.5 else assessment.learnt,
        )
        return assessment, decisions
