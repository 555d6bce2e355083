"""What classifiers learn from a sample of records: its labels, and its groups."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.class_weight import compute_sample_weight

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.labelled import NO_GROUP, Labelled, first_equal
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.scanning import RecordRows
from debiasflow.metrics.classifier import Decisions, linear_model
from debiasflow.metrics.downstream import Assessment, MatrixExperiment
from debiasflow.metrics.folds import families, vector_copies, vector_links
from debiasflow.metrics.group_rates import MIN_CELL

_PROBE_ROWS = 4_000
NO_GAP = f"No label has {MIN_CELL} different records in each of two groups."
Model = Callable[[int], Any]


@dataclass(frozen=True, eq=False)
class RecordSample:
    """The records that are measured, in random order. One that repeats another is left out."""

    vectors: Matrix = field(repr=False)
    data: Labelled = field(repr=False)

    @classmethod
    def of(cls, rows: RecordRows, cohort: Cohort) -> "RecordSample":
        links = vector_links(rows.vectors)
        data = Labelled(
            rows.labels,
            rows.groups,
            cohort.label_names,
            cohort.group_names,
            vector_copies(links, len(rows.vectors)),
            persons=None if cohort.persons is None else first_equal(cohort.persons[rows.places]),
        )
        distinct = data.distinct_rows()
        return cls(rows.vectors[distinct], replace(data, family_of=families(data, links)).take(distinct))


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

    def __init__(self, rows: Rows, data: Labelled, seed: int, model: Model, halves: Rows | None) -> None:
        self._rows, self._halves = rows, None if halves is None else halves[rows].astype(np.float32)
        self._experiment = MatrixExperiment(
            data, seed, model if halves is None else lambda seed: _EachHalf(model, seed)
        )
        self.gap_growth = self._experiment.gap_growth

    def run(self, vectors: Matrix) -> tuple[Assessment, Decisions]:
        """`vectors` has a row for each of the sample's."""
        vectors = vectors[self._rows]
        if self._halves is not None:
            vectors = np.column_stack([vectors, self._halves])
        assessment, decisions = self._experiment.run(vectors)
        reason = NO_GAP if assessment.tpr_gap is None else None
        return replace(assessment, tpr_gap_unmeasured=reason), decisions


def labelled_rows(data: Labelled) -> Rows | None:
    """The rows outside small cells. None unless they have two labels."""
    rows = _common(data.labels * len(data.group_names) + data.groups)
    return rows if len(np.unique(data.labels[rows])) > 1 else None


def label_task(data: Labelled, seed: int, halves: Rows | None = None) -> Task | None:
    rows = labelled_rows(data)
    return None if rows is None else Task(rows, data.take(rows), seed, linear_model, halves)


def probe_tasks(data: Labelled, seed: int, halves: Rows | None = None) -> dict[str, Task]:
    """Empty unless two groups have enough rows. The sample's order is random, so its first rows will do."""
    groups = np.unique(data.groups[_common(data.groups)])
    if len(groups) < 2:
        return {}
    per_group = max(MIN_CELL, _PROBE_ROWS // len(groups))
    rows = np.concatenate([np.flatnonzero(data.groups == group)[:per_group] for group in groups])
    groups_as_labels = replace(
        data.take(rows),
        labels=data.groups[rows],
        groups=np.full(len(rows), NO_GROUP),
        label_names=data.group_names,
        group_names=[],
        copy_of=None,
    )
    return {name: Task(rows, groups_as_labels, seed, model, halves) for name, model in PROBES.items()}


def _common(codes: Rows) -> Rows:
    return np.flatnonzero(np.bincount(codes)[codes] >= MIN_CELL)
