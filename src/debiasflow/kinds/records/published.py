"""What can be done with a published version of records. `kinds.versions` describes each function."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from debiasflow.core.digests import file_sha256, remember_outputs
from debiasflow.core.errors import InputError
from debiasflow.core.files import atomic_write, json_bytes, locate
from debiasflow.io.formats import stamps
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.kinds.versions import Comparison
from debiasflow.store.outputs import output_path
from debiasflow.store.version import Provenance, Version

if TYPE_CHECKING:
    from debiasflow.kinds.records.estimator import PublishedEraser
    from debiasflow.runs.values import Candidate

_FORMATS = ("safetensors", "npz")
_FORMULA = "vectors @ matrix + offset"


def load(version: Version, restore_lengths: bool) -> "PublishedEraser":
    from debiasflow.kinds.records.estimator import PublishedEraser  # scikit-learn is slow to import

    if restore_lengths:
        raise InputError("`restore_lengths` does not apply to records. Leave it out.")
    return PublishedEraser(RecordTransform.of(version), Provenance.of(version))


def export(version: Version, out: str, **options: Any) -> tuple[dict[str, Any], str]:
    if options["limit"] or options["restore_lengths"]:
        raise InputError("--limit and --restore-lengths do not apply to records. Leave them out.")
    files = _write(RecordTransform.of(version), out, options["format"], Provenance.of(version).to_dict())
    sentence = f"Wrote the transform to {' and '.join(files)}. It is {_FORMULA}."
    return {"files": files, "formula": _FORMULA}, sentence


def check_export(version: Version, path: Path, stamp: dict[str, Any]) -> tuple[list[str], bool]:
    if (format := stamp["export"]["format"]) not in _FORMATS:
        return [], False  # `apply` wrote it, from records that the store never had
    arrays = _arrays(RecordTransform.of(version))
    with path.open("rb") as file, suppress(ValueError, KeyError, TypeError, safetensors.SafetensorError):
        stored = dict(np.load(file)) if format == "npz" else safetensors.numpy.load(file.read())
        # Another machine may round the arrays' product otherwise.
        if all(np.allclose(stored[name], arrays[name], rtol=1e-6, atol=1e-9) for name in arrays):
            return [], True
    return [f"changed: the transform is not that of {version.entry.ref}"], True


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
    named = {key: column for key, column in version.manifest["data"].items() if column}
    return {**version.manifest["settings"], "data": {"label_column": "none"} | named}


def compare(version: Version, candidate: "Candidate[Any]", copy: str | None = None) -> Comparison:
    fit, stored = candidate.subspace, RecordTransform.of(version)
    if copy:
        _write(fit.transform, copy, None, None)
    identical = all(map(np.array_equal, vars(stored.eraser).values(), vars(fit.transform.eraser).values()))
    return Comparison(identical, mean_distance=fit.distance(stored))


def _write(
    transform: RecordTransform, out: str, format: str | None, provenance: dict[str, str] | None
) -> list[str]:
    """As a matrix and an offset, for use without debiasflow. Returns the files that it wrote."""
    if (format := (format or locate(out).suffix[1:]).lower()) not in _FORMATS:
        raise InputError(
            "A version of records holds a transform, and no vectors. Write it as .safetensors or .npz.\n"
            "`debiasflow apply` writes transformed records."
        )
    path, arrays = output_path(out), _arrays(transform)
    stamp = {"provenance": provenance, "export": {"format": format}, "file_sha256": stamps.BLANK}
    beside = stamps.sidecar(path) if provenance and format == "npz" else None
    with atomic_write(path) as scratch:
        if format == "npz":
            with scratch.open("wb") as file:
                np.savez(file, **arrays)
        else:
            metadata = {"formula": _FORMULA} | ({stamps.KEY: json.dumps(stamp)} if provenance else {})
            scratch.write_bytes(safetensors.numpy.save(arrays, metadata))
            if provenance:
                stamps.seal(scratch, at_end=False)
        if beside:
            with atomic_write(beside) as sidecar:
                sidecar.write_bytes(json_bytes(stamp | {"file_sha256": file_sha256(scratch)}))
    if not provenance:
        remember_outputs(path)
    return [str(file) for file in (path, beside) if file]


def _arrays(transform: RecordTransform) -> dict[str, Any]:
    matrix, offset = transform.eraser.matrix, transform.eraser.offset
    return {"matrix": matrix.astype(np.float32, order="C"), "offset": offset.astype(np.float32)}
