"""The model in a version of a sentence encoder, and its export as a folder."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any

from debiasflow.core.digests import bytes_sha256, describe_files, differences
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import atomic_folder, json_bytes
from debiasflow.core.warning import warn
from debiasflow.io.formats import stamps
from debiasflow.kinds.encoder import onnx_folder
from debiasflow.kinds.encoder.model import libraries
from debiasflow.kinds.encoder.model.folder import copy_file, on_disk
from debiasflow.kinds.encoder.model.layout import CARD
from debiasflow.store.outputs import empty_folder
from debiasflow.store.provenance import Provenance
from debiasflow.store.version import METRICS, MODEL, Version

FOLDER_FORMATS = ("model", "onnx")
SOURCE_CARD = "SOURCE_README.md"

_ONNX_PACKAGES = (*libraries.PACKAGES, "onnx", "onnxruntime", "onnxscript")


def model_digests(version: Version) -> dict[str, str]:
    """The SHA-256 of each file of the model, by its path in the model's folder."""
    return {
        name.removeprefix(f"{MODEL}/"): file["sha256"]
        for name, file in version.manifest["files"].items()
        if name.startswith(f"{MODEL}/")
    }


def _exported_name(name: str) -> str:
    return SOURCE_CARD if name == CARD else name


def stored_model(version: Version) -> Path:
    """The checked folder. Any added file may change what a library loads from it."""
    if added := [name for name in version.added(MODEL) if not name.rpartition("/")[2].startswith(".")]:
        raise IntegrityError(
            f"{version.entry.ref} has a file that it was not published with (added: {added[0]}).\n"
            "Move that file out of the store."
        )
    return version.checked(MODEL)


def export_folder(version: Version, out: str, format: str) -> tuple[dict[str, Any], str]:
    """Writes the model with a new card and a record. Returns what `--json` prints, and a sentence."""
    target = empty_folder(out)
    # No library loads a model without its weights, so they move last.
    with atomic_folder(target, last=("onnx", ".safetensors")) as scratch:
        if format == "onnx":
            usage, found = _write_onnx(version, scratch)
            sentence = (
                f"Wrote the model to {out}, for fastembed and ONNX Runtime; its README.md shows how. "
                f"On test texts, its vectors differ from the version's by {found['largest_difference']:.0e}."
            )
        else:
            usage, found = None, {}
            sentence = f"Wrote the model to {out}. SentenceTransformer loads that folder."
            _copy(version.checked(MODEL), {name: name for name in model_digests(version)}, scratch)
        digests = {name: file["sha256"] for name, file in describe_files(scratch).items()}
        card = _card(version, digests, scratch / SOURCE_CARD, usage).encode()
        (scratch / CARD).write_bytes(card)
        stamp = {
            "provenance": Provenance.of(version).to_dict(),
            "export": {"format": format, **found},
            "files": digests | {CARD: bytes_sha256(card)},
        }
        stamps.sidecar(scratch).write_bytes(json_bytes(stamp))
    names = sorted([*stamp["files"], stamps.sidecar(target).name])
    return {"files": [str(target / name) for name in names], **stamp["export"]}, sentence


def vouch(version: Version, folder: Path, stamp: stamps.Stamp) -> tuple[list[str], bool]:
    """How an export differs from the version, and whether its weights could be compared."""
    # The card is made at each export, and is no part of the version.
    files = {name: digest for name, digest in stamp["files"].items() if name != CARD}
    stored = model_digests(version)
    if stamp["export"]["format"] != "onnx":
        return differences({_exported_name(name): digest for name, digest in stored.items()}, files), True
    with on_disk(stored_model(version)) as model:
        copied = {_exported_name(new): stored[old] for new, old in onnx_folder.copied_files(model).items()}
        found = {name: digest for name, digest in files.items() if name not in onnx_folder.WRITTEN}
        # Other releases of the libraries may name the weights otherwise, and production has none of them.
        if (faults := differences(copied, found)) or stamp["export"].get("packages", {}) != _installed():
            return faults, False
        return onnx_folder.OnnxExport(model).faults(folder)[0], True


def _write_onnx(version: Version, folder: Path) -> tuple[str, dict[str, Any]]:
    """Returns the card's words on how to load it, and what the record says of its test."""
    libraries.require_libraries(_ONNX_PACKAGES, "An export as ONNX")
    with on_disk(stored_model(version)) as model:
        export = onnx_folder.OnnxExport(model)
        _copy(model.path, onnx_folder.copied_files(model), folder)
        export.write(folder)
        faults, difference = export.faults(folder)
    if faults:
        raise InputError(
            f"As ONNX, {version.entry.ref} would not be the same model ({faults[0]}).\n"
            "Nothing was written. Use --format model."
        )
    for caution in export.cautions():
        warn(caution)
    return export.usage(), {"largest_difference": difference, "packages": _installed()}


def _copy(source: Path, names: dict[str, str], folder: Path) -> None:
    for new, old in names.items():
        copy_file(source / old, folder / _exported_name(new))


def _card(version: Version, digests: dict[str, str], old: Path, usage: str | None) -> str:
    from debiasflow.kinds.encoder.card import USAGE, model_card
    from debiasflow.kinds.encoder.metrics import EncoderMetrics

    metrics = EncoderMetrics.from_json(json.loads(version.checked(METRICS).read_bytes()))
    old_card = old.read_bytes().decode("utf-8-sig", "replace") if old.exists() else ""
    entry = version.entry
    return model_card(
        metrics, version.manifest, entry.ref, entry.manifest_sha256, digests, old_card, usage or USAGE
    )


def _installed() -> dict[str, str] | None:
    """Without a build's suffix, such as +cpu."""
    try:
        return {name: metadata.version(name).partition("+")[0] for name in _ONNX_PACKAGES}
    except metadata.PackageNotFoundError:
        return None
