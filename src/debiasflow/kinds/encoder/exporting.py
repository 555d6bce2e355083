"""The model in a version of a sentence encoder, and its export as a folder."""

import json
import secrets
from pathlib import Path
from typing import Any

from debiasflow.core.digests import bytes_sha256, differences
from debiasflow.core.errors import IntegrityError
from debiasflow.core.files import json_bytes, remove
from debiasflow.io.formats import stamps
from debiasflow.kinds.encoder.model.folder import copy_file
from debiasflow.kinds.encoder.model.layout import CARD
from debiasflow.store.outputs import empty_folder
from debiasflow.store.provenance import Provenance
from debiasflow.store.version import METRICS, MODEL, Version

FOLDER_FORMATS = ("model",)
SOURCE_CARD = "SOURCE_README.md"


def model_digests(version: Version) -> dict[str, str]:
    """The SHA-256 of each file of the model, by its path in the model's folder."""
    return {
        name.removeprefix(f"{MODEL}/"): file["sha256"]
        for name, file in version.manifest["files"].items()
        if name.startswith(f"{MODEL}/")
    }


def exported_digests(version: Version) -> dict[str, str]:
    """The same, by the files' names in an export."""
    return {_exported_name(name): digest for name, digest in model_digests(version).items()}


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


def vouch(version: Version, folder: Path, stamp: stamps.Stamp) -> tuple[list[str], bool]:
    # The card is made at each export, and is no part of the version.
    files = {name: digest for name, digest in stamp["files"].items() if name != CARD}
    return differences(exported_digests(version), files), True


def export_folder(version: Version, out: str, format: str) -> tuple[dict[str, Any], str]:
    record = {"files": list(map(str, export_model(version, out))), "format": format}
    return record, f"Wrote the model to {out}. SentenceTransformer loads that folder."


def export_model(version: Version, out: str) -> list[Path]:
    """Writes the model with a new card, and returns its files. The folder appears whole or not at all."""
    from debiasflow.kinds.encoder.card import model_card
    from debiasflow.kinds.encoder.metrics import EncoderMetrics

    names = list(model_digests(version))
    target = empty_folder(out)
    folder = version.checked(MODEL)
    metrics = EncoderMetrics.from_json(json.loads(version.checked(METRICS).read_bytes()))
    old_card = (folder / CARD).read_bytes().decode("utf-8-sig", "replace") if CARD in names else ""
    exported, digests = {_exported_name(name): name for name in names}, exported_digests(version)
    card = model_card(
        metrics, version.manifest, version.entry.ref, version.entry.manifest_sha256, digests, old_card
    )
    scratch = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        for new, old in exported.items():
            copy_file(folder / old, scratch / new)
        (scratch / CARD).write_bytes(card.encode())
        stamp = {
            "provenance": Provenance.of(version).to_dict(),
            "export": {"format": "model"},
            "files": digests | {CARD: bytes_sha256(card.encode())},
        }
        stamps.sidecar(scratch).write_bytes(json_bytes(stamp))
        if target.exists():
            target.rmdir()  # fails if it is no longer empty
        scratch.rename(target)
    finally:
        remove(scratch)
    return [target / name for name in sorted([*exported, CARD, stamps.sidecar(target).name])]
