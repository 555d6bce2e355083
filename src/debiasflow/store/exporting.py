"""Writes a version for other tools, and later says which version such a file came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from debiasflow.core.cache import scratch_folder
from debiasflow.core.digests import describe_files, differences, file_sha256
from debiasflow.core.errors import InputError
from debiasflow.io.formats import stamps
from debiasflow.io.formats.writing import WriteNotes, write
from debiasflow.io.sources.paths import content_sha256
from debiasflow.kinds.encoder.exporting import exported_digests
from debiasflow.kinds.encoder.model.layout import CARD
from debiasflow.methods.lengths import Restored
from debiasflow.store.content import vectors_sha256
from debiasflow.store.parts import stored_transform
from debiasflow.store.provenance import Provenance
from debiasflow.store.repository import Store
from debiasflow.store.version import PrunedError, Version


@dataclass(frozen=True)
class Identity:
    """`unchanged` means no `faults`. `compared` says whether the store vouches for the vectors."""

    ref: str
    unchanged: bool
    compared: bool
    faults: list[str]
    provenance: dict[str, str]


def export(
    version: Version,
    path: Path,
    restore_lengths: bool = False,
    provenance: dict[str, str] | None = None,
    **options: Any,
) -> WriteNotes:
    """`options` are those of `write`."""
    with version.reading():
        vectors = version.vectors()
        restored = restore_lengths and Restored(vectors, stored_transform(version))
        provenance = provenance or Provenance.of(version).to_dict()
        return write(restored or vectors, path, provenance=provenance, restored=restore_lengths, **options)


def identify(path: Path, store: Store | None) -> Identity:
    """The file's own record shows accidents. Only a comparison with the store shows a forged record."""
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    if not (found := stamps.read_stamp(path)):
        return _by_digest(path, store)
    stamp, digest = found
    recorded, present = {path.name: stamp.get("file_sha256")}, {path.name: digest}
    if path.is_dir():
        recorded = stamp.get("files", {})
        present = {
            name: file["sha256"]
            for name, file in describe_files(path).items()
            if name != stamps.sidecar(path).name
        }
    elif "vocabulary_sha256" in stamp:
        vocabulary = path.with_suffix(".vocab.txt")
        recorded[vocabulary.name] = stamp["vocabulary_sha256"]
        present |= {vocabulary.name: file_sha256(vocabulary)} if vocabulary.is_file() else {}
    faults = differences(recorded, present)
    claim, compared = stamp["provenance"], False
    if store and not faults:
        faults, compared = _against_store(path, stamp, store)
    return Identity(claim["ref"], not faults, compared, faults, claim)


def _against_store(path: Path, stamp: stamps.Stamp, store: Store) -> tuple[list[str], bool]:
    """Exports the version again in the same way. Returns the faults, and whether vectors were compared."""
    claim, log = stamp["provenance"], store.log()
    entry = next((each for each in log.versions() if each.ref == claim["ref"]), None)
    version = entry and store.version(entry, log)
    if not version or not Provenance.of(version).matches(claim):
        return [f"unknown: {store.root} has no {claim['ref']} with these digests. Is --store right?"], False
    if claim.get("log_head") not in log.digests:
        return ["changed: the store's log no longer has the head that it had at the export"], False
    if path.is_dir():  # the card is made at each export, and is no part of the version
        files = {name: digest for name, digest in stamp["files"].items() if name != CARD}
        return differences(exported_digests(version), files), True
    options = {key: stamp["export"].get(key) for key in ("format", "limit", "bad_tokens", "restore_lengths")}
    with scratch_folder() as folder:
        try:
            again = export(version, folder / "export", provenance=claim, **options)
        except PrunedError:
            return [], False
        if options["format"] == "parquet":  # another release of pyarrow writes other bytes
            same = vectors_sha256(Path(again.files[0])) == vectors_sha256(path)
        else:
            same = again.stamp == stamp
    return [] if same else [f"changed: the vectors are not those of {claim['ref']}"], True


def _by_digest(path: Path, store: Store | None) -> Identity:
    """A plain copy of a version's own file has no record, but the manifest has its digest."""
    if store:
        digest, log = content_sha256(path), store.log()
        for version in (store.version(entry, log) for entry in reversed(log.versions())):
            if version.sha256 == digest:
                return Identity(version.entry.ref, True, True, [], Provenance.of(version).to_dict())
    raise InputError(
        f"{path} carries no record of a version, and is no copy of one in the store.\n"
        f"An export's record is inside it, or beside it as {stamps.sidecar(path).name}."
    )
