"""Tables of records as a kind. The steps' modules are imported late, so that `load` stays quick."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from debiasflow.core.errors import InputError
from debiasflow.core.files import remove, write_file
from debiasflow.io.formats.notes import ReadNotes
from debiasflow.io.sources.fetching import Source, mirrors_of
from debiasflow.kinds.base import Comparison, Found, Kind
from debiasflow.kinds.records import exporting
from debiasflow.kinds.records.methods import LEACE, METHODS, WITHIN_LABEL
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.store.provenance import Provenance
from debiasflow.store.version import TRANSFORM, Version

if TYPE_CHECKING:
    from debiasflow.core.batch import Matrix
    from debiasflow.core.labelled import Labelled
    from debiasflow.gate.results import Metrics, Standing
    from debiasflow.kinds.records.estimator import Eraser
    from debiasflow.kinds.records.fitting import Fit
    from debiasflow.kinds.records.settings import Columns
    from debiasflow.runs.config import DataSettings, RunSpec
    from debiasflow.runs.values import Candidate, Converted, Fitted, Ingredients, Inputs, Workspace


def _columns(spec: RunSpec) -> Columns:
    from debiasflow.kinds.records.settings import Columns

    return Columns.of(spec.data)


class Records(Kind):
    name, noun, method_names, has_labels = "records", "records", tuple(METHODS), True

    @property
    def metrics(self) -> type[Metrics]:
        from debiasflow.kinds.records.metrics import RecordMetrics

        return RecordMetrics

    def recognizes(self, source: object) -> bool:
        return hasattr(source, "iloc") and hasattr(source, "columns")

    def refuse_unnamed(self, source: Source) -> None:
        from debiasflow.kinds.records.reading import looks_like_records

        if not source.member and looks_like_records(source.path):
            if source.served_by:
                remove(source.path)  # the rows are people, so the download isn't kept
            raise InputError(
                f"{source.origin} looks like a table of records, not like word vectors.\n"
                "Add --kind records --group-column COLUMN, and --label-column COLUMN if it has labels. "
                "If it does hold words, add --kind words."
            )

    def spill(self, memory: Any, folder: Path) -> Path:
        from debiasflow.kinds.records.reading import hold

        if not self.recognizes(memory):
            raise InputError(f"Records must be a path or a pandas DataFrame, not a {type(memory).__name__}.")
        return hold(memory, folder)

    def require_known(self, place: str) -> None:
        if mirrors_of(place):
            raise InputError(
                "Records are read where they are, from a path or s3://, so that no copy is kept.\n"
                "Give the table as the SOURCE, and download it first if it is at a URL."
            )
        super().require_known(place)

    def default_method(self, spec: RunSpec) -> str:
        return self.methods(spec)[0]

    def methods(self, spec: RunSpec) -> list[str]:
        return [WITHIN_LABEL, LEACE] if _columns(spec).label_column else [LEACE]

    def check_settings(self, spec: RunSpec) -> None:
        if spec.method not in METHODS:
            raise InputError(
                f"There is no method {spec.method!r} for records. Choose {' or '.join(METHODS)}."
            )
        if not _columns(spec).label_column and (
            spec.method == WITHIN_LABEL or spec.gate.max_tpr_gap is not None
        ):
            needs = f"The method {WITHIN_LABEL}" if spec.method == WITHIN_LABEL else "`max_tpr_gap`"
            raise InputError(f"{needs} needs labels. Name their column with --label-column.")
        if spec.method_options or spec.direction != type(spec.direction)():
            raise InputError("[method_options] and [direction] do not apply to records. Leave them out.")
        if spec.data and (spec.data.file or "text_column" in spec.data.model_fields_set):
            raise InputError("Records hold their own groups and labels. Leave out --data and --text-column.")
        # An error about the header may quote a record. Raised before a run starts, it isn't kept in Prefect.
        if os.path.exists(spec.source):  # noqa: PTH110
            columns = _columns(spec)
            columns.require_in(columns.open(spec.source))

    def fetch(self, found: Found, spec: RunSpec) -> Source:
        if found.version:
            raise InputError(
                f"{found.name} is a transform, and holds no records. Give a table as the SOURCE."
            )
        self.require_known(spec.source)
        return super().fetch(found, spec)

    def ingredients(self, spec: RunSpec) -> Ingredients:
        from debiasflow.kinds.records.checks import min_neighbours
        from debiasflow.runs.values import Ingredients

        settings: dict[str, Any] = spec.recipe({}) | {"direction": {}}
        settings["gate"]["min_neighbour_overlap"] = min_neighbours(spec.gate)
        unstored: dict[str, Any] = {"data": _columns(spec).record()}
        if "min_neighbour_overlap" in spec.gate.model_fields_set:
            unstored["added_checks"] = ["neighbour_overlap"]  # even if the limit is the usual one
        return Ingredients(settings, unstored=unstored)

    def convert(self, inputs: Inputs, workspace: Workspace) -> tuple[Path, ReadNotes]:
        """Nothing is converted, since a copy would outlive a run that is killed."""
        records = _columns(inputs.spec).open(inputs.source.path)
        return inputs.source.path, ReadNotes(
            records.parts[0].open().format, records.count(), records.vectors.width, 0, [], 0
        )

    def direction(self, table: Converted) -> Fit:
        from debiasflow.kinds.records.fitting import fit

        return fit(table)

    def about_direction(self, table: Converted, subspace: Fit) -> Iterator[str]:
        yield f"Directions to remove: {len(subspace.basis)}, from {subspace.total.count:,} records."

    def neutralize(self, table: Converted, subspace: Fit) -> RecordTransform:
        return subspace.transform

    def equalize(self, fitted: Fitted, folder: Path) -> None:
        write_file(folder / TRANSFORM, fitted.transform.to_bytes())

    def measure(self, candidate: Candidate) -> tuple[Metrics, None]:
        from debiasflow.kinds.records.measuring import measure

        return measure(candidate), None

    def distance(self, version: Version, candidate: Candidate) -> float | None:
        fit: Fit = candidate.subspace
        return (
            fit.distance(RecordTransform.of(version)) if version.manifest.get("kind") == self.name else None
        )

    def load(self, version: Version, restore_lengths: bool = False) -> Eraser:
        from debiasflow.kinds.records.estimator import PublishedEraser

        if restore_lengths:
            raise InputError("`restore_lengths` does not apply to records. Leave it out.")
        return PublishedEraser(RecordTransform.of(version), Provenance.of(version))

    def export(self, version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
        if options["limit"] or options["restore_lengths"]:
            raise InputError("--limit and --restore-lengths do not apply to records. Leave them out.")
        files = exporting.export(
            RecordTransform.of(version), out, options["format"], Provenance.of(version).to_dict()
        )
        return {
            "files": files,
            "formula": exporting.FORMULA,
        }, f"Wrote the transform to {' and '.join(files)}. It is {exporting.FORMULA}."

    def apply(
        self, version: Version, source: Any, out: str | None, column: str | None, dask: str | None
    ) -> Any:
        from debiasflow.kinds.records.applying import apply

        return apply(version, source, out, column, dask)

    def vouch(self, version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
        if (format := stamp["export"]["format"]) not in exporting.FORMATS:
            return [], False  # `apply` wrote it, from records that the store never had
        same = exporting.holds(path, format, RecordTransform.of(version))
        return [] if same else [f"changed: the transform is not that of {version.entry.ref}"], True

    def changes(self, old: Version, new: Version, count: int) -> dict[str, Any]:
        from scipy.linalg import subspace_angles

        both = [
            RecordTransform.of(each).eraser.directions
            for each in (old, new)
            if each.manifest.get("kind") == self.name
        ]
        if len({each.shape[1] for each in both}) > 1 or len(both) < 2 or not all(map(len, both)):
            return {"transform": None, "summary": "The two transforms can't be compared."}
        angle, counts = float(np.degrees(subspace_angles(both[0].T, both[1].T).max())), list(map(len, both))
        summary = (
            f"Directions removed: {counts[0]}, then {counts[1]}. They turned by at most {angle:.1f} degrees."
        )
        return {"transform": {"directions": counts, "largest_angle": angle}, "summary": summary}

    def recorded_settings(self, version: Version) -> Mapping[str, Any]:
        from debiasflow.kinds.records.settings import Columns

        return {**version.manifest["settings"], "data": Columns.recorded(version.manifest["data"])}

    def compare(self, version: Version, rebuilt: Candidate, copy: Path | None) -> Comparison:
        fit: Fit = rebuilt.subspace
        stored = RecordTransform.of(version)
        if copy:
            exporting.export(fit.transform, copy, None, None)
        identical = all(
            map(np.array_equal, vars(stored.eraser).values(), vars(fit.transform.eraser).values())
        )
        return Comparison(identical, mean_distance=fit.distance(stored))

    def standing(self, found: Found, spec: RunSpec) -> Standing:
        from debiasflow.kinds.records.standing import standing

        return standing(found, spec)

    def labelled(
        self, found: Found, data: DataSettings, seed: int, beside: Sequence[Found] = ()
    ) -> tuple[Labelled, Matrix, str]:
        from debiasflow.kinds.records.standing import labelled

        return labelled(found, data, seed, beside)


KIND = Records()
