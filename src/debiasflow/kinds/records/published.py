"""What can be done with a published version of records. `kinds.versions` describes each function."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from debiasflow.core.errors import InputError
from debiasflow.kinds.records import exporting
from debiasflow.kinds.records.transform import RecordTransform, recorded_columns
from debiasflow.kinds.versions import Comparison
from debiasflow.store.version import Provenance, Version

if TYPE_CHECKING:
    from debiasflow.kinds.records.estimator import PublishedEraser
    from debiasflow.runs.values import Candidate


def load(version: Version, restore_lengths: bool) -> "PublishedEraser":
    from debiasflow.kinds.records.estimator import PublishedEraser  # scikit-learn is slow to import

    if restore_lengths:
        raise InputError("`restore_lengths` does not apply to records. Leave it out.")
    return PublishedEraser(RecordTransform.of(version), Provenance.of(version))


def export(version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
    if options["limit"] or options["restore_lengths"]:
        raise InputError("--limit and --restore-lengths do not apply to records. Leave them out.")
    provenance = Provenance.of(version).to_dict()
    files = exporting.export(RecordTransform.of(version), out, options["format"], provenance)
    sentence = f"Wrote the transform to {' and '.join(files)}. It is {exporting.FORMULA}."
    return {"files": files, "formula": exporting.FORMULA}, sentence


def check_export(version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
    if (format := stamp["export"]["format"]) not in exporting.FORMATS:
        return [], False  # `apply` wrote it, from records that the store never had
    same = exporting.holds(path, format, RecordTransform.of(version))
    return [] if same else [f"changed: the transform is not that of {version.entry.ref}"], True


def changes(old: Version, new: Version, count: int) -> dict[str, Any]:
    from scipy.linalg import subspace_angles

    if old.manifest.get("kind") == new.manifest.get("kind"):
        first, second = (RecordTransform.of(version).eraser.directions for version in (old, new))
        if first.size and second.size and first.shape[1] == second.shape[1]:
            angle = float(np.degrees(subspace_angles(first.T, second.T).max()))
            return {
                "transform": {"directions": [len(first), len(second)], "largest_angle": angle},
                "summary": f"Directions removed: {len(first)}, then {len(second)}. "
                f"They turned by at most {angle:.1f} degrees.",
            }
    return {"transform": None, "summary": "The two transforms can't be compared."}


def settings(version: Version) -> dict[str, Any]:
    return {**version.manifest["settings"], "data": recorded_columns(version)}


def compare(version: Version, candidate: "Candidate[Any]", copy: str | None = None) -> Comparison:
    fit, stored = candidate.subspace, RecordTransform.of(version)
    if copy:
        exporting.export(fit.transform, copy, None, None)
    identical = all(map(np.array_equal, vars(stored.eraser).values(), vars(fit.transform.eraser).values()))
    return Comparison(identical, mean_distance=fit.distance(stored))
