"""What classifiers learn from a sample of records: its labels, and its groups."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.class_weight import compute_sample_weight

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.labelled import NO_GROUP, Labelled
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.scanning import Sample
from debiasflow.metrics.classifier import Decisions, linear_model
from debiasflow.metrics.downstream import Assessment, MatrixExperiment
from debiasflow.metrics.group_rates import MIN_CELL

_PROBE_ROWS = 4_000
NO_GAP = f"No label has {MIN_CELL} different records in each of two groups."
Model = Callable[[int], Any]


class _EachHalf(ClassifierMixin, BaseEstimator):
    """A classifier for each half of the rows, which the last column names.

    One for both would be trained on rows whose eraser had seen the rows that it is tested on.
    """

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self.seed = model, seed

    def fit(self, X: Matrix, y: Rows) -> "_EachHalf":
        self.models_ = []
        for rows in X[:, -1] > 0, X[:, -1] <= 0:
            varied = len(np.unique(y[rows])) > 1
            self.models_.append(
                self.model(self.seed).fit(X[rows, :-1], y[rows]) if varied else DummyClassifier().fit(X, y)
            )
        return self

    def predict(self, X: Matrix) -> Rows:
        return np.where(X[:, -1] > 0, *(model.predict(X[:, :-1]) for model in self.models_))


class _KernelProbe(ClassifierMixin, BaseEstimator):
    """Least squares with an RBF kernel, in which each class counts equally."""

    def fit(self, X: Matrix, y: Rows) -> "_KernelProbe":
        self.classes_ = np.unique(y)
        targets = (y[:, None] == self.classes_).astype(X.dtype)
        self.ridge_ = KernelRidge(kernel="rbf").fit(
            X, targets, compute_sample_weight("balanced", y).astype(X.dtype)
        )
        return self

    def predict(self, X: Matrix) -> Rows:
        return self.classes_[self.ridge_.predict(X).argmax(axis=1)]


PROBES: dict[str, Model] = {
    "linear_probe": lambda seed: linear_model(seed).set_params(class_weight="balanced"),
    "rbf_probe": lambda seed: _KernelProbe(),
}


class Task:
    """One thing to learn from some of a sample's rows. With `halves`, each half has its own classifiers."""

    def __init__(
        self, sample: Sample, rows: Rows, data: Labelled, seed: int, model: Model, halves: bool
    ) -> None:
        self._rows, self._halves = rows, (sample.hashes[rows] % 2).astype(np.float32) if halves else None
        self._experiment = MatrixExperiment(
            data, seed, (lambda seed: _EachHalf(model, seed)) if halves else model
        )
        self.gap_growth = self._experiment.gap_growth

    def run(self, vectors: Matrix) -> tuple[Assessment, Decisions]:
        """`vectors` has a row for each of the sample's. The result says nothing of a small cell."""
        vectors = vectors[self._rows]
        found, decisions = self._experiment.run(
            vectors if self._halves is None else np.column_stack([vectors, self._halves])
        )
        rates = [cell for cell in found.rates if not cell.too_small]
        return replace(
            found, rates=rates, tpr_gap_unmeasured=NO_GAP if found.tpr_gap is None else None
        ), decisions


def labelled_rows(sample: Sample, cohort: Cohort) -> tuple[Rows, Labelled] | None:
    """The rows outside small cells. None unless they have two labels."""
    rows = _common(sample.labels * len(cohort.group_names) + sample.groups)
    data = Labelled(sample.labels[rows], sample.groups[rows], cohort.label_names, cohort.group_names)
    return (rows, data) if len(np.unique(data.labels)) > 1 else None


def label_task(sample: Sample, cohort: Cohort, seed: int, halves: bool = False) -> Task | None:
    chosen = labelled_rows(sample, cohort)
    return Task(sample, *chosen, seed, linear_model, halves) if chosen else None


def probe_tasks(sample: Sample, cohort: Cohort, seed: int, halves: bool = False) -> dict[str, Task]:
    """Empty unless two groups have enough rows. The sample's order is random, so its first rows will do."""
    groups = np.unique(sample.groups[_common(sample.groups)])
    if len(groups) < 2:
        return {}
    each = max(MIN_CELL, _PROBE_ROWS // len(groups))
    rows = np.concatenate([np.flatnonzero(sample.groups == group)[:each] for group in groups])
    data = Labelled(sample.groups[rows], np.full(len(rows), NO_GROUP), cohort.group_names, [])
    return {name: Task(sample, rows, data, seed, model, halves) for name, model in PROBES.items()}


def _common(codes: Rows) -> Rows:
    return np.flatnonzero(np.bincount(codes)[codes] >= MIN_CELL)
