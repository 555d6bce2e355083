"""Tables of records as a kind: each step of a run, and how they are measured."""

import os
import time
from pathlib import Path
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.files import write_file
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.sources.fetching import fetch, mirrors_of, require_known
from debiasflow.kinds.base import Kind
from debiasflow.kinds.experiments import Experiments
from debiasflow.kinds.records.checks import USUAL_MIN_NEIGHBOURS, users_min_neighbours
from debiasflow.kinds.records.comparing import compare_candidate
from debiasflow.kinds.records.fitting import RecordFit, fit_table
from debiasflow.kinds.records.measuring import measure_table, measure_version
from debiasflow.kinds.records.methods import LEACE, METHODS, WITHIN_LABEL
from debiasflow.kinds.records.metrics import RecordMetrics
from debiasflow.kinds.records.scores import RecordScores
from debiasflow.kinds.records.settings import Columns
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.kinds.targets import Target
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Candidate, Converted, Fitted, Ingredients, Inputs, Workspace
from debiasflow.store.version import TRANSFORM


class RecordsKind(Kind[RecordFit, RecordTransform]):
    noun = "records"
    takes = ()
    metrics = RecordMetrics

    def methods(self, spec: RunSpec) -> list[str]:
        return [WITHIN_LABEL, LEACE] if Columns.of(spec.data).label_column else [LEACE]

    def check_settings(self, target: Target, spec: RunSpec) -> None:
        columns = Columns.of(spec.data)
        if spec.method not in METHODS:
            raise InputError(
                f"There is no method {spec.method!r} for records. Choose {' or '.join(METHODS)}."
            )
        if not columns.label_column and (spec.method == WITHIN_LABEL or spec.gate.max_tpr_gap is not None):
            needs = f"The method {WITHIN_LABEL}" if spec.method == WITHIN_LABEL else "`max_tpr_gap`"
            raise InputError(f"{needs} needs labels. Name their column with --label-column.")
        if spec.method_options or spec.direction != type(spec.direction)():
            raise InputError("[method_options] and [direction] do not apply to records. Leave them out.")
        if spec.data and (spec.data.file or "text_column" in spec.data.model_fields_set):
            raise InputError("Records hold their own groups and labels. Leave out --data and --text-column.")
        if target.version:
            raise InputError(
                f"{target.name} is a transform, and holds no records. Give a table as the SOURCE."
            )
        _require_table_at(spec.source)
        # Path.exists raises on a name that is too long to exist.
        if os.path.exists(spec.source):  # noqa: PTH110
            columns.open(spec.source).parts[0].columns_for(columns.roles)

    def prepare(self, target: Target, spec: RunSpec) -> Inputs:
        settings: dict[str, Any] = spec.recipe({}) | {"direction": {}}
        unstored: dict[str, Any] = {"data": Columns.of(spec.data).record()}
        if users_min_neighbours(spec.gate) is None:
            settings["gate"]["min_neighbour_overlap"] = USUAL_MIN_NEIGHBOURS
        else:
            unstored["added_checks"] = ["neighbour_overlap"]  # a change, even if the limit is the usual one
        started = time.time()
        source = fetch(spec.source, sha256=spec.sha256)
        return Inputs(spec, target.kind, source, started, Ingredients(settings, unstored=unstored))

    def convert(self, inputs: Inputs, workspace: Workspace) -> Converted:
        """Nothing is converted, since a copy would outlive a run that is killed."""
        records = Columns.of(inputs.spec.data).open(inputs.source.path)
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
        if target.version:
            return measure_version(target.version, experiments)
        if target.place:
            _require_table_at(target.place)
        return measure_table(target, experiments)


def _require_table_at(place: str) -> None:
    if mirrors_of(place):
        raise InputError(
            "Records are read where they are, from a path or s3://, so that no copy is kept.\n"
            "Give the table as the SOURCE, and download it first if it is at a URL."
        )
    require_known(place)


KIND = RecordsKind()
