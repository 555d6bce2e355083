"""Says which version an exported file came from, and whether it is unchanged."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path

from debiasflow.core.digests import describe_named, differences, file_sha256
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.files import files_under, is_clutter
from debiasflow.core.parts import name_in, parts_of
from debiasflow.io.formats import stamps
from debiasflow.io.sources.paths import content_sha256
from debiasflow.store.fitness import main_use, uses_of
from debiasflow.store.repository import read_log
from debiasflow.store.version import Provenance, Version

# Compares a file with the version that its stamp names. Only the version's kind knows how.
ExportCheck = Callable[[Version, Path, stamps.Stamp], tuple[list[str], bool]]
_CHANGED_MODEL = (
    "A model that was fine-tuned or saved again is a changed model, and its bias may be back. "
    "`debiasflow check` tests it."
)
_CARDS = ("README.md", "SOURCE_README.md")


@dataclass(frozen=True)
class Identity:
    """`unchanged` means no `faults`. `compared` says whether the vectors were compared with the store's.

    `uses` are the version's, and `fit_for` is the first of them. A file that was changed has none.
    """

    ref: str
    unchanged: bool
    compared: bool
    faults: list[str]
    provenance: dict[str, str]
    fit_for: str | None
    uses: list[str]
    advice: str

    @classmethod
    def of(cls, claim: dict[str, str], compared: bool, faults: list[str], advice: str = "") -> "Identity":
        uses = [] if faults else uses_of(claim)
        return cls(claim["ref"], not faults, compared, faults, claim, main_use(uses), uses, advice)


def identify(path: Path, store: Path | None, check_export: ExportCheck) -> Identity:
    """The file's own record shows accidents. Only a comparison with the store shows a forged record."""
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    identity = _by_stamp(path, store, check_export) or _by_parts(path, store, check_export)
    return identity or _by_digest(path, store)


def _by_stamp(path: Path, store: Path | None, check_export: ExportCheck) -> Identity | None:
    if not (stamped := stamps.read_stamp(path)):
        return None
    stamp, digest = stamped
    recorded, present = {path.name: stamp.get("file_sha256")}, {path.name: digest or ""}
    if path.is_dir():
        recorded = stamp.get("files", {})
        present = _folder_digests(path, recorded)
        del present[stamps.sidecar(path).name]
    elif "vocabulary_sha256" in stamp:
        vocabulary = path.with_suffix(".vocab.txt")
        recorded[vocabulary.name] = stamp["vocabulary_sha256"]
        present |= {vocabulary.name: file_sha256(vocabulary)} if vocabulary.is_file() else {}
    faults, compared = differences(recorded, present), False
    advice = _CHANGED_MODEL if faults and _holds_model(path) else ""
    if store and not faults:
        faults, compared = _against_store(path, stamp, store, check_export)
    return Identity.of(stamp["provenance"], compared, faults, advice)


def _by_parts(folder: Path, store: Path | None, check_export: ExportCheck) -> Identity | None:
    """A folder in which each Parquet part has its own record. A part that is gone leaves no trace."""
    parts = {name_in(folder, part): _by_stamp(part, store, check_export) for part in parts_of(folder)}
    if not (first := next(filter(None, parts.values()), None)):
        return None
    faults = []
    for name, part in parts.items():
        if not part or part.ref != first.ref:
            faults.append(f"added: {name}")
        else:
            faults += [f"changed: {name}" if fault.startswith("changed") else fault for fault in part.faults]
    compared = all(part and part.compared for part in parts.values())
    return Identity.of(first.provenance, compared, list(dict.fromkeys(faults)))


def export_digests(path: Path, identity: Identity, ref: str) -> dict[str, str]:
    """For the evidence of `ref`: the digest of each file of an export, which must be that version's."""
    if identity.ref != ref:
        raise InputError(f"{path} is from {identity.ref}, so the evidence for {ref} can't cover it.")
    if identity.faults:
        raise IntegrityError(f"{path} is not as it was exported ({identity.faults[0]}). Export it again.")
    if not identity.compared:
        raise InputError(
            f"{path} can't be compared with {ref}, so the evidence can't cover it.\n"
            "That is so for the output of `apply` and for pruned vectors. An ONNX folder is compared "
            "only where the packages that exported it are installed, in the same versions."
        )
    if path.is_dir():
        return _folder_digests(path)
    stamp = (stamps.read_stamp(path) or ({},))[0]
    vocabulary = [path.with_suffix(".vocab.txt")] if "vocabulary_sha256" in stamp else []
    return {file.name: file_sha256(file) for file in [path, *vocabulary]}


def _holds_model(path: Path) -> bool:
    """Whether a folder has a model's settings and no Parquet parts."""
    return any((path / name).is_file() for name in ("config.json", "modules.json")) and not parts_of(path)


def _folder_digests(folder: Path, recorded: Container[str] = ()) -> dict[str, str]:
    names = (name_in(folder, file) for file in files_under(folder))
    described = describe_named(folder, [name for name in names if name in recorded or not is_clutter(name)])
    return {name: file["sha256"] for name, file in described.items()}


def _against_store(
    path: Path, stamp: stamps.Stamp, store: Path, check_export: ExportCheck
) -> tuple[list[str], bool]:
    """Returns the faults, and whether vectors were compared."""
    claim, log = stamp["provenance"], read_log(store)
    entry = next((entry for entry in log.versions() if entry.ref == claim["ref"]), None)
    version = entry and Version.of(entry, log)
    if not version or not Provenance.of(version).matches(claim):
        return [f"unknown: {store} has no {claim['ref']} with these digests. Is --store right?"], False
    if claim.get("log_head") not in log.digests:
        return ["changed: the store's log no longer has the head that it had at the export"], False
    return check_export(version, path, stamp)


def _by_digest(path: Path, store: Path | None) -> Identity:
    """A plain copy of a version's own files has no record, but the manifest has their digests."""
    is_model = _holds_model(path)
    if store:
        log = read_log(store)
        digests = _loaded(_folder_digests(path)) if is_model else content_sha256(path)
        for version in (Version.of(entry, log) for entry in reversed(log.versions())):
            if digests == (_loaded(version.model_digests()) if is_model else version.sha256):
                return Identity.of(Provenance.of(version).to_dict(), compared=True, faults=[])
    unknown = "no record of a version" + (", and is no copy of one in the store" if store else "")
    if is_model:
        raise InputError(f"{path} is a model with {unknown}.\n{_CHANGED_MODEL}")
    beside = stamps.sidecar(path).name
    raise InputError(f"{path} carries {unknown}.\nAn export's record is inside it, or beside it as {beside}.")


def _loaded(model: dict[str, str]) -> dict[str, str]:
    """Leaves out the files that no library loads, and that an export renames or adds."""
    return {name: digest for name, digest in model.items() if name not in _CARDS and not is_clutter(name)}
