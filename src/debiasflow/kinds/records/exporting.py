"""Writes the transform as a matrix and an offset, for use without debiasflow."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from debiasflow.core.digests import file_sha256, remember_outputs
from debiasflow.core.errors import InputError
from debiasflow.core.files import atomic_write, json_bytes, locate
from debiasflow.io.formats import stamps
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.store.outputs import output_path

FORMATS = ("safetensors", "npz")
FORMULA = "vectors @ matrix + offset"


def export(
    transform: RecordTransform, out: str | Path, format: str | None, provenance: dict[str, str] | None
) -> list[str]:
    """Returns the files that it wrote."""
    if (format := (format or locate(out).suffix[1:]).lower()) not in FORMATS:
        raise InputError(
            "A version of records holds a transform, and no vectors. Write it as .safetensors or .npz.\n"
            "`debiasflow apply` writes transformed records."
        )
    path, arrays = output_path(out), _arrays(transform)
    stamp: dict[str, Any] = {
        "provenance": provenance,
        "export": {"format": format},
        "file_sha256": stamps.BLANK,
    }
    beside = stamps.sidecar(path) if provenance and format == "npz" else None
    with atomic_write(path) as scratch:
        if format == "npz":
            with scratch.open("wb") as file:
                np.savez(file, **arrays)
        else:
            metadata = {"formula": FORMULA} | ({stamps.KEY: json.dumps(stamp)} if provenance else {})
            scratch.write_bytes(safetensors.numpy.save(arrays, metadata))
            if provenance:
                stamps.seal(scratch, at_end=False)
        if beside:
            with atomic_write(beside) as sidecar:
                sidecar.write_bytes(json_bytes(stamp | {"file_sha256": file_sha256(scratch)}))
    if not provenance:
        remember_outputs(path)
    return [str(file) for file in (path, beside) if file]


def holds(path: Path, format: str, transform: RecordTransform) -> bool:
    """Whether an export has this transform's arrays. Another machine may round their product otherwise."""
    with path.open("rb") as file:
        try:
            stored = dict(np.load(file)) if format == "npz" else safetensors.numpy.load(file.read())
            return all(
                np.allclose(stored[name], array, rtol=1e-6, atol=1e-9)
                for name, array in _arrays(transform).items()
            )
        except (ValueError, KeyError, TypeError, safetensors.SafetensorError):
            return False


def _arrays(transform: RecordTransform) -> dict[str, Any]:
    return {
        name: getattr(transform.eraser, name).astype(np.float32, order="C") for name in ("matrix", "offset")
    }
