"""Scores a sample of records by what classifiers learn from it: its labels, and its groups."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.class_weight import compute_sample_weight

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.labelled import NO_GROUP, Labelled, first_equal
from debiasflow.kinds.records.cohort import Cohort
from debiasflow.kinds.records.scanning import RecordRows
from debiasflow.kinds.records.scores import RecordScores
from debiasflow.metrics.downstream import Assessment, Decisions, MatrixExperiment, Model, linear_model
from debiasflow.metrics.folds import families, vector_copies, vector_links
from debiasflow.metrics.group_rates import MIN_CELL

_PROBE_ROWS = 4_000


@dataclass(frozen=True, eq=False)
class RecordSample:
    """The records that are measured, in random order. One that repeats another is left out."""

    vectors: Matrix = field(repr=False)
    data: Labelled = field(repr=False)
    cohort: Cohort  # of the whole table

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
        data = replace(data, family_of=families(data, links))
        return cls(rows.vectors[distinct], data.take(distinct), cohort)


def score(
    sample: RecordSample, vectors: Matrix, seed: int, *, probes: bool = True, halves: Rows | None = None
) -> RecordScores:
    """`vectors` has a row for each of the sample's. With `halves`, each half has its own classifiers."""
    cohort = sample.cohort
    downstream, decisions = classify_labels(sample.data, vectors, seed, halves)
    results = _probe_groups(sample.data, vectors, seed, halves) if probes else {}
    return RecordScores(
        downstream=downstream,
        decisions=decisions,
        attribute=cohort.columns.topic,
        records=len(cohort.groups),
        width=vectors.shape[1],
        label_column=cohort.columns.label,
        groups=len(cohort.group_names),
        small_groups=cohort.left_out["small_groups"],
        small_labels=cohort.left_out["small_labels"],
        chance=results["linear_probe"].chance if results else None,
        probes={key: result.mean_recall for key, result in results.items()},
        probes_learnt={key: bool(result.learnt) for key, result in results.items()},
    )


def classify_labels(
    data: Labelled, vectors: Matrix, seed: int, halves: Rows | None = None
) -> tuple[Assessment | None, Decisions | None]:
    """On the rows outside small cells. There is no result unless those have two labels."""
    rows = _in_large_classes(data.labels * len(data.group_names) + data.groups)
    if len(np.unique(data.labels[rows])) < 2:
        return None, None
    return _assess(data.take(rows), vectors, rows, seed, linear_model, halves)


def _probe_groups(data: Labelled, vectors: Matrix, seed: int, halves: Rows | None) -> dict[str, Assessment]:
    """Empty unless two groups have enough rows. The sample's order is random, so its first rows will do."""
    groups = np.unique(data.groups[_in_large_classes(data.groups)])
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
    return {
        name: _assess(groups_as_labels, vectors, rows, seed, model, halves)[0]
        for name, model in _PROBES.items()
    }


def _assess(
    data: Labelled, vectors: Matrix, rows: Rows, seed: int, model: Model, halves: Rows | None
) -> tuple[Assessment, Decisions]:
    """`data` is of the `rows` alone."""
    if halves is None:
        return MatrixExperiment(data, seed, model).run(vectors[rows])
    with_halves = np.column_stack([vectors[rows], halves[rows].astype(vectors.dtype)])
    return MatrixExperiment(data, seed, partial(_EachHalf, model)).run(with_halves)


def _in_large_classes(codes: Rows) -> Rows:
    return np.flatnonzero(np.bincount(codes)[codes] >= MIN_CELL)


class _EachHalf(ClassifierMixin, BaseEstimator):
    """A classifier for each half of the rows, which the last column names.

    One for both would be trained on rows whose eraser had seen the rows that it is tested on.
    """

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self.seed = model, seed

    def fit(self, X: Matrix, y: Rows) -> "_EachHalf":
        self.models_ = []
        for rows in X[:, -1] > 0, X[:, -1] <= 0:
            if len(np.unique(y[rows])) > 1:
                self.models_.append(self.model(self.seed).fit(X[rows, :-1], y[rows]))
            else:
                self.models_.append(DummyClassifier().fit(X, y))
        return self

    def predict(self, X: Matrix) -> Rows:
        return np.where(X[:, -1] > 0, *(model.predict(X[:, :-1]) for model in self.models_))


class _KernelProbe(ClassifierMixin, BaseEstimator):
    """Least squares with an RBF kernel, in which each class counts equally."""

    def fit(self, X: Matrix, y: Rows) -> "_KernelProbe":
        self.classes_ = np.unique(y)
        targets = (y[:, None] == self.classes_).astype(X.dtype)
        weights = compute_sample_weight("balanced", y).astype(X.dtype)
        self.ridge_ = KernelRidge(kernel="rbf").fit(X, targets, weights)
        return self

    def predict(self, X: Matrix) -> Rows:
        return self.classes_[self.ridge_.predict(X).argmax(axis=1)]


_PROBES: dict[str, Model] = {
    "linear_probe": lambda seed: linear_model(seed).set_params(class_weight="balanced"),
    "rbf_probe": lambda seed: _KernelProbe(),
}
