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
from debiasflow.kinds.experiments import classifier_change
from debiasflow.kinds.records.fitting import RecordFit
from debiasflow.kinds.records.measuring import RecordSample, classify_labels, score
from debiasflow.kinds.records.metrics import Counts, Probe, RecordMetrics
from debiasflow.kinds.records.transform import LEACE, METHODS, WITHIN_LABEL, RecordTransform
from debiasflow.metrics.folds import assign_folds
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.metrics.usefulness import neighbours_kept
from debiasflow.runs.values import Candidate
from debiasflow.store.version import TRANSFORM

_QUERIES, _POOL_ROWS = 500, 5_000


def compare_candidate(candidate: Candidate[RecordFit]) -> RecordMetrics:
    fit, cohort, progress = candidate.subspace, candidate.subspace.cohort, progress_of("validate")
    method, seed = candidate.spec.method, candidate.spec.seed
    sample = RecordSample.of(fit.drawn, cohort)
    stored = RecordTransform.from_bytes((candidate.folder / TRANSFORM).read_bytes())
    attribute = Attribute(cohort.columns.topic, cohort.group_names, [], "records", [])
    metrics = RecordMetrics(
        method=MethodInfo(
            name=method, summary=METHODS[method], zeroes_projection=False, for_training=method == WITHIN_LABEL
        ),
        source=candidate.table.notes,
        attributes=[AttributeFigures(attribute=attribute)],
        label_column=cohort.columns.label,
        directions=len(stored.eraser.directions),
        counts=Counts(fitted=fit.total.count, measured=len(sample.data), **cohort.left_out),
        integrity=_integrity(fit, stored),
    )
    data, halves = sample.data, assign_folds(sample.data, seed, 2)
    pools = [np.flatnonzero(halves == half) for half in (0, 1)]
    if min(map(len, pools)) < MIN_CELL:
        return metrics.updated(scores=score(sample, stored.eraser(sample.vectors), seed))

    erased = fit.erase_unseen(sample, halves)
    before = score(sample, sample.vectors, seed, halves=halves)
    progress(1, 3)
    after = score(sample, erased, seed, halves=halves)
    progress(2, 3)
    on_fitted_rows, _ = classify_labels(data, stored.eraser(sample.vectors), seed)
    if change := classifier_change(before, after):
        metrics = metrics.updated(downstream=change)
    probes = {
        key: Probe(before=before.probes[key], after=after.probes[key], chance=before.chance, learnt=learnt)
        for key, learnt in before.probes_learnt.items()
    }
    group_pools = [rows[data.groups[rows] == group] for rows in pools for group in np.unique(data.groups)]
    return metrics.updated(
        scores=after.updated(on_fitted_rows=on_fitted_rows),
        probes=probes,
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


def _overlap(before: Matrix, after: Matrix, pools: Sequence[Rows]) -> float | None:
    """The share of its nearest neighbours that a record keeps, among the rows of its pool."""
    kept = []
    for rows in (rows[:_POOL_ROWS] for rows in pools if len(rows) >= MIN_CELL):
        queries = np.arange(min(len(rows), _QUERIES))
        kept.append(neighbours_kept(unit(before[rows]), unit(after[rows]), queries))
    return float(np.concatenate(kept).mean()) if kept else None
