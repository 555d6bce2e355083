"""Says which version an exported file came from, and whether it is unchanged."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from debiasflow.core.digests import describe_files, differences, file_sha256
from debiasflow.core.errors import InputError
from debiasflow.io.formats import stamps
from debiasflow.io.sources.paths import content_sha256
from debiasflow.store.provenance import Provenance
from debiasflow.store.repository import Store
from debiasflow.store.version import Version

# Compares a file with the version that its stamp names. Only the version's kind knows how.
Vouch = Callable[[Version, Path, stamps.Stamp], tuple[list[str], bool]]


@dataclass(frozen=True)
class Identity:
    """`unchanged` means no `faults`. `compared` says whether the store vouches for the vectors."""

    ref: str
    unchanged: bool
    compared: bool
    faults: list[str]
    provenance: dict[str, str]


def identify(path: Path, store: Store | None, vouch: Vouch) -> Identity:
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
        faults, compared = _against_store(path, stamp, store, vouch)
    return Identity(claim["ref"], not faults, compared, faults, claim)


def _against_store(path: Path, stamp: stamps.Stamp, store: Store, vouch: Vouch) -> tuple[list[str], bool]:
    """Returns the faults, and whether vectors were compared."""
    claim, log = stamp["provenance"], store.log()
    entry = next((each for each in log.versions() if each.ref == claim["ref"]), None)
    version = entry and store.version(entry, log)
    if not version or not Provenance.of(version).matches(claim):
        return [f"unknown: {store.root} has no {claim['ref']} with these digests. Is --store right?"], False
    if claim.get("log_head") not in log.digests:
        return ["changed: the store's log no longer has the head that it had at the export"], False
    return vouch(version, path, stamp)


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
