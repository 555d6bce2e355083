"""Scores a table's vectors, as they stand or as a version makes them."""

import json
from typing import Any

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.parallel import no_progress
from debiasflow.core.warning import warn
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.records.classifiers import RecordSample, classify_labels, probe_groups
from debiasflow.kinds.records.metrics import RecordMetrics
from debiasflow.kinds.records.scanning import scan
from debiasflow.kinds.records.scores import RecordScores
from debiasflow.kinds.records.settings import Columns
from debiasflow.kinds.records.transform import RecordTransform, recorded_columns
from debiasflow.kinds.targets import Target
from debiasflow.store.version import METRICS, Version


def score(
    sample: RecordSample,
    vectors: Matrix,
    columns: Columns,
    seed: int,
    *,
    probes: bool = True,
    halves: Rows | None = None,
) -> RecordScores:
    """`vectors` has a row for each of the sample's. With `halves`, each half has its own classifiers."""
    downstream, decisions = classify_labels(sample.data, vectors, seed, halves)
    results = probe_groups(sample.data, vectors, seed, halves) if probes else {}
    return RecordScores(
        downstream=downstream,
        decisions=decisions,
        attribute=columns.topic,
        records=sample.table_rows,
        width=vectors.shape[1],
        label_column=columns.label_column,
        groups=len(sample.data.group_names),
        small_groups=sample.left_out["small_groups"],
        small_labels=sample.left_out["small_labels"],
        chance=results["linear_probe"].chance if results else None,
        probes={key: result.mean_recall for key, result in results.items()},
        probes_learnt={key: bool(result.learnt) for key, result in results.items()},
    )


def measure_table(target: Target, experiments: Experiments) -> RecordScores:
    spec, table = experiments.spec, target.place or target.memory
    if spec.data and spec.data.file and experiments.probes:
        raise InputError("Records hold their own groups and labels. Leave out --data.")
    columns = Columns.of(spec.data)
    sample = _sample(table, columns, spec.seed)
    return score(sample, sample.vectors, columns, spec.seed, probes=experiments.probes)


def measure_version(version: Version, experiments: Experiments) -> RecordScores:
    spec, table, ref = experiments.spec, experiments.table, version.entry.ref
    if table is None:
        warn(f"{ref} holds no records, so these figures are its run's. --data gives it new ones.")
        return _scores_of_its_run(version)
    transform = RecordTransform.of(version)
    columns = Columns.of(spec.data, recorded_columns(version) | {"vector_column": None})
    sample = _sample(table, columns, spec.seed, transform.vector_column)
    transform.require_width(sample.vectors.shape[1], "The table", ref)
    if isinstance(table, str) and content_sha256(locate(table)) == version.manifest["source"]["sha256"]:
        warn(f"{ref} was fitted on these records, which flatters it. Its report is of unseen ones.")
    judge = transform.judge(ref, "The table", allow_unlike=True)
    judge.add(sample.vectors)
    judge.finish()
    if judge.unlike:
        warn(f"The records don't look like those that {ref} was fitted on.")
    return score(sample, transform.eraser(sample.vectors), columns, spec.seed, probes=experiments.probes)


def _sample(table: Any, columns: Columns, seed: int, usual_vector_column: str | None = None) -> RecordSample:
    records = columns.open(table, usual_vector_column)
    cohort = columns.cohort(records)
    drawn, _ = scan(records, cohort, seed, None, no_progress, sum_up=False)
    return RecordSample.of(drawn, cohort)


def _scores_of_its_run(version: Version) -> RecordScores:
    metrics = RecordMetrics.from_json(json.loads(version.checked(METRICS).read_bytes()))
    return RecordScores(
        downstream=metrics.downstream.after if metrics.downstream else None,
        attribute=metrics.topic,
        records=metrics.source.rows,
        width=metrics.source.width,
        label_column=metrics.label_column,
        groups=len(metrics.attributes[0].attribute.groups),
        small_groups=metrics.counts.small_groups,
        small_labels=metrics.counts.small_labels,
        figures_from_run=version.manifest["created"],
        chance=metrics.probes["linear_probe"].chance if metrics.probes else None,
        probes={key: probe.after for key, probe in metrics.probes.items()},
    )
