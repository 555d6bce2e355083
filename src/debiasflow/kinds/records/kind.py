"""Tables of records as a kind: each step of a run, and how they are measured."""

import os
import time
from pathlib import Path
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate, write_file
from debiasflow.core.parallel import no_progress
from debiasflow.core.warning import warn
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.sources.fetching import fetch, mirrors_of, require_known
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.base import Kind
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.records import published
from debiasflow.kinds.records.cohort import NamedColumns, read_cohort
from debiasflow.kinds.records.comparing import compare_candidate
from debiasflow.kinds.records.fitting import RecordFit, fit_table
from debiasflow.kinds.records.measuring import RecordSample, score
from debiasflow.kinds.records.metrics import USUAL_MIN_NEIGHBOURS, RecordMetrics, users_min_neighbours
from debiasflow.kinds.records.profile import Judge
from debiasflow.kinds.records.scanning import scan
from debiasflow.kinds.records.scores import RecordScores
from debiasflow.kinds.records.transform import LEACE, METHODS, WITHIN_LABEL, RecordTransform
from debiasflow.kinds.targets import Target
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Candidate, Converted, Fitted, Ingredients, Inputs, Workspace
from debiasflow.store.version import TRANSFORM, Version


class RecordsKind(Kind[RecordFit, RecordTransform]):
    noun = "records"
    takes = ()
    metrics = RecordMetrics

    def methods(self, spec: RunSpec) -> list[str]:
        return [WITHIN_LABEL, LEACE] if NamedColumns.of(spec.data).label else [LEACE]

    def check_settings(self, target: Target, spec: RunSpec) -> None:
        columns = NamedColumns.of(spec.data)
        if spec.method not in METHODS:
            raise InputError(f"There is no method {spec.method!r} for records, only {' and '.join(METHODS)}.")
        if not columns.label and (spec.method == WITHIN_LABEL or spec.gate.max_tpr_gap is not None):
            needs = f"The method {WITHIN_LABEL}" if spec.method == WITHIN_LABEL else "`max_tpr_gap`"
            raise InputError(f"{needs} needs labels. Name their column with --label-column.")
        if spec.method_options or spec.direction != type(spec.direction)():
            raise InputError("[method_options] and [direction] do not apply to records. Leave them out.")
        if spec.data and (spec.data.file or "text_column" in spec.data.model_fields_set):
            raise InputError("Records hold their own groups and labels. Leave out --data and --text-column.")
        if target.version:
            raise InputError(f"{target.name} is a transform, and holds no records. The SOURCE is a table.")
        _require_table_at(spec.source)
        # Path.exists raises on a name that is too long to exist.
        if os.path.exists(spec.source):  # noqa: PTH110
            columns.open(spec.source).parts[0].columns_for(columns.roles)

    def prepare(self, target: Target, spec: RunSpec) -> Inputs:
        settings: dict[str, Any] = spec.recipe({}) | {"direction": {}}
        digests: dict[str, Any] = {"data": NamedColumns.of(spec.data).for_manifest()}
        if users_min_neighbours(spec.gate) is None:
            settings["gate"]["min_neighbour_overlap"] = USUAL_MIN_NEIGHBOURS
        else:
            digests["added_checks"] = ["neighbour_overlap"]  # a change, even if the limit is the usual one
        started = time.time()
        source = fetch(spec.source, sha256=spec.sha256)
        return Inputs(spec, target.kind, source, started, Ingredients(settings, digests=digests))

    def convert(self, inputs: Inputs, workspace: Workspace) -> Converted:
        """Nothing is converted, since a copy would outlive a run that is killed."""
        records = NamedColumns.of(inputs.spec.data).open(inputs.source.path)
        notes = ReadNotes(records.parts[0].open().format, records.count(), records.vectors.width, 0, [], 0)
        return Converted(inputs, workspace, inputs.source.path, notes)

    def direction(self, table: Converted) -> RecordFit:
        return fit_table(table)

    def fit(self, table: Converted, subspace: RecordFit) -> RecordTransform:
        return subspace.transform

    def write(self, fitted: Fitted[RecordFit, RecordTransform], folder: Path) -> None:
        write_file(folder / TRANSFORM, fitted.transform.to_bytes())

    def compare(self, candidate: Candidate[RecordFit]) -> tuple[RecordMetrics, None]:
        return compare_candidate(candidate), None

    def measure(self, target: Target, experiments: Experiments) -> RecordScores:
        spec = experiments.spec
        if target.version:
            return _measure_version(target.version, experiments)
        if target.place:
            _require_table_at(target.place)
        if spec.data and spec.data.file and experiments.probes:
            raise InputError("Records hold their own groups and labels. Leave out --data.")
        sample = _sample(target.place or target.memory, NamedColumns.of(spec.data), spec.seed)
        return score(sample, sample.vectors, spec.seed, probes=experiments.probes)


def _measure_version(version: Version, experiments: Experiments) -> RecordScores:
    spec, table, ref = experiments.spec, experiments.table, version.entry.ref
    if table is None:
        warn(f"{ref} holds no records, so these figures are its run's. --data gives it new ones.")
        return _scores_of_its_run(version)
    transform = RecordTransform.of(version)
    columns = NamedColumns.of(spec.data, published.settings(version)["data"] | {"vector_column": None})
    sample = _sample(table, columns, spec.seed, transform.vector_column)
    transform.require_width(sample.vectors.shape[1], "The table", ref)
    if isinstance(table, str) and content_sha256(locate(table)) == version.manifest["source"]["sha256"]:
        warn(f"{ref} was fitted on these records, which flatters it. Its report is of unseen ones.")
    judge = Judge(transform.profile)
    judge.add(sample.vectors)
    judge.finish("The table", ref, allow_unlike=True)
    return score(sample, transform.eraser(sample.vectors), spec.seed, probes=experiments.probes)


def _sample(table: Any, columns: NamedColumns, seed: int, usual_vectors: str | None = None) -> RecordSample:
    records = columns.open(table, usual_vectors)
    cohort = read_cohort(records, columns)
    return RecordSample.of(scan(records, cohort, seed, None, no_progress, sum_up=False).drawn, cohort)


def _scores_of_its_run(version: Version) -> RecordScores:
    metrics = RecordMetrics.from_json(version.metrics())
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


def _require_table_at(place: str) -> None:
    if mirrors_of(place):
        raise InputError(
            "Records are read where they are, from a path or s3://, so that no copy is kept.\n"
            "Give the table as the SOURCE, and download it first if it is at a URL."
        )
    require_known(place)


KIND = RecordsKind()
