"""Compares a candidate with its source, on rows that its fit didn't see.

The published eraser is fitted on every row. So the method is fitted again without each half of the
sample, and judged on that half. With fewer rows to learn from, those erasers do a little worse than it does.
"""

from collections.abc import Sequence

import numpy as np

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.progress import progress_of
from debiasflow.gate.results import AttributeFigures, MethodInfo
from debiasflow.io.lists.types import Attribute
from debiasflow.kinds.records.classifiers import RecordSample, classify_labels
from debiasflow.kinds.records.fitting import RecordFit
from debiasflow.kinds.records.measuring import score
from debiasflow.kinds.records.methods import LEACE, METHODS, WITHIN_LABEL
from debiasflow.kinds.records.metrics import RecordMetrics
from debiasflow.kinds.records.results import Counts, Probe
from debiasflow.kinds.records.settings import Columns
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.metrics.downstream import Change, gap_growth
from debiasflow.metrics.folds import assign_folds
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.runs.values import Candidate
from debiasflow.store.version import TRANSFORM

_NEIGHBOURS, _QUERIES, _POOL = 10, 500, 5_000


def compare_candidate(candidate: Candidate[RecordFit]) -> RecordMetrics:
    table, spec, progress = candidate.table, candidate.spec, progress_of("validate")
    fit, columns, cohort = candidate.subspace, Columns.of(spec.data), candidate.subspace.cohort
    sample = RecordSample.of(fit.drawn, cohort)
    stored = RecordTransform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
    metrics = RecordMetrics(
        method=MethodInfo(
            name=spec.method,
            summary=METHODS[spec.method],
            zeroes_projection=False,
            for_training=spec.method == WITHIN_LABEL,
        ),
        source=table.notes,
        attributes=[
            AttributeFigures(attribute=Attribute(columns.topic, cohort.group_names, [], "records", []))
        ],
        label_column=columns.label_column,
        directions=len(stored.eraser.directions),
        counts=Counts(fitted=fit.total.count, measured=len(sample.data), **cohort.left_out),
        integrity=_integrity(fit, stored),
        length_ratio=_length_ratio(sample.vectors[:_POOL], stored.eraser(sample.vectors[:_POOL])),
    )
    data, halves = sample.data, assign_folds(sample.data, spec.seed, 2)
    pools = [np.flatnonzero(halves == half) for half in (0, 1)]
    if min(map(len, pools)) < MIN_CELL:
        return metrics.updated(scores=score(sample, stored.eraser(sample.vectors), columns, spec.seed))

    erased = fit.erase_unseen(sample, halves)
    before = score(sample, sample.vectors, columns, spec.seed, halves=halves)
    progress(1, 3)
    after = score(sample, erased, columns, spec.seed, halves=halves)
    progress(2, 3)
    on_fitted_rows, _ = classify_labels(data, stored.eraser(sample.vectors), spec.seed)
    if before.downstream and after.downstream:
        growth = gap_growth(before.decisions, after.decisions)
        metrics = metrics.updated(downstream=Change(before.downstream, after.downstream, *growth))
    group_pools = [rows[data.groups[rows] == group] for rows in pools for group in np.unique(data.groups)]
    return metrics.updated(
        scores=after.updated(on_fitted_rows=on_fitted_rows),
        probes={
            key: Probe(
                before=before.probes[key], after=after.probes[key], chance=before.chance, learnt=learnt
            )
            for key, learnt in before.probes_learnt.items()
        },
        neighbour_overlap=_overlap(sample.vectors, erased, pools),
        own_group_overlap=_overlap(sample.vectors, erased, group_pools),
    )


def _integrity(fit: RecordFit, stored: RecordTransform) -> dict[str, int | float | None]:
    """Of the file as written, over all the fitted rows."""
    errors: dict[str, int | float | None] = {"transform_error": fit.distance(stored)}
    if stored.method == LEACE:
        width, joint = stored.width, fit.total.covariance
        groups = slice(width, width + len(fit.cohort.group_names))
        left = np.linalg.norm(joint[groups, :width] @ stored.eraser.matrix)
        errors["covariance_left"] = float(left / (np.sqrt(np.trace(joint[:width, :width])) or 1))
    return errors


def _length_ratio(before: Matrix, after: Matrix) -> list[float] | None:
    """The range that holds nine rows in ten, rounded so that it is no single row's figure."""
    old, new = (np.linalg.norm(side[before.any(axis=1)], axis=1) for side in (before, after))
    return (
        np.quantile(new / old, [0.05, 0.95]).astype(float).round(2).tolist() if len(old) >= MIN_CELL else None
    )


def _overlap(before: Matrix, after: Matrix, pools: Sequence[Rows]) -> float | None:
    """The share of its nearest neighbours that a record keeps, among the rows of its pool."""

    def nearest(vectors: Matrix) -> Rows:
        pool = unit(vectors)
        cosines = pool[:_QUERIES] @ pool.T
        np.fill_diagonal(cosines, -np.inf)
        return np.argpartition(-cosines, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]

    kept = [
        (nearest(before[rows[:_POOL]])[:, :, None] == nearest(after[rows[:_POOL]])[:, None]).any(axis=2)
        for rows in pools
        if len(rows) >= MIN_CELL
    ]
    return float(np.concatenate(kept).mean()) if kept else None
