"""Checks the chain, the manifests and the files against each other."""

from dataclasses import dataclass, field
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.digests import names_under, typed_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local
from debiasflow.store.backend import children
from debiasflow.store.log import ENTRY_FILE, Log
from debiasflow.store.names import LOG, RUN_FOLDER, RUNS, Ref
from debiasflow.store.repository import committed_folders, has_log, require_store, version_in
from debiasflow.store.signing import check_signatures, is_signed
from debiasflow.store.version import VECTORS, Version, is_missing_vectors


@dataclass(frozen=True)
class Verification:
    """What `verify` found.

    Attributes:
        faults: a line for each thing that is changed, missing or added.
        notes: a line for each thing that is worth knowing, but is no fault.
        head: the digest of the newest log entry. Keep it outside the store, and pass it later as `expect`.
        entries: the number of log entries.
        runs: the number of run folders that were checked.
        signers: the proven signer of each entry that has one, by the entry's number.
        uncovered: the numbers of the entries that no signature covers. None if signatures were not checked.
        accepted: who accepted each entry whose own signature is lacking or wrong, by the entry's number.
    """

    faults: list[str]
    notes: list[str]
    head: str | None
    entries: int
    runs: int
    signers: dict[int, str] = field(default_factory=dict)
    uncovered: list[int] | None = None
    accepted: dict[int, str] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return not self.faults


def verify(
    root: Path,
    ref: str | None = None,
    expected_head: str | None = None,
    allowed_signers: Place | None = None,
) -> Verification:
    """The whole log, and the files of every run or of `ref` alone."""
    # A slip in copying must not be reported as tampering.
    message = "--expect takes a whole head digest: the 64 hexadecimal digits that verify prints."
    expected = None if expected_head is None else typed_sha256(expected_head, message)
    wanted = None if ref is None else Ref.parse(ref)
    # The folders are listed before the log is read, so a run that ends in between is already in the log.
    folders = [path.name for path in children(root / RUNS)]
    log = Log.read(root)
    faults, notes = log.faults + _strays(root, folders), []
    if not log.digests and _has_lost_its_log(root, folders, expected):
        faults.append("missing: log/")
        notes.append("the log is missing or empty, but runs/ is not; restore log/ from a backup")
    elif not log.faults:  # or a damaged entry's run would pass for an abandoned one
        logged = {entry.run for entry in log.entries}
        notes += [
            f"runs/{run} has no log entry: a run in progress or abandoned, or the log's end was cut off"
            for run in folders
            if run not in logged and RUN_FOLDER.fullmatch(run) and names_under(root / RUNS / run)
        ]
    if expected is not None and expected not in log.digests:
        faults.append(
            f"changed: no entry has the expected digest {expected}; the log's end was rewritten or cut off"
        )
    elif expected is not None and (newer := len(log.digests) - 1 - log.digests.index(expected)):
        notes.append(f"the expected head is in the chain; entries added since: {newer}")

    signers, uncovered, accepted = {}, None, {}
    if allowed_signers is not None:
        proofs = check_signatures(log, allowed_signers)
        signers, uncovered, accepted = proofs.signers, proofs.uncovered, proofs.accepted
        faults += proofs.faults
        notes += proofs.notes.values()
        if proofs.faults and signers and not log.faults:
            notes.append("if you know such an entry to be genuine, sign for it: `debiasflow accept NUMBER`")
        if log.faults:  # a signature covers earlier entries only through an unbroken chain
            uncovered = [entry.number for entry in log.entries if entry.number not in signers]
    elif any(map(is_signed, log.entries)):
        notes.append("the log has signatures, which were not checked; pass --allowed-signers FILE")

    # With a damaged log there is no telling which run `ref` means.
    is_ambiguous = log.faults or (faults and not log.entries)
    runs = [version_in(log, wanted).entry] if wanted and not is_ambiguous else log.runs()
    for entry in runs:
        run_faults, run_notes = _check_run(Version.of(entry, log), log)
        faults += run_faults
        notes += run_notes
    return Verification(faults, notes, log.head, len(log.digests), len(runs), signers, uncovered, accepted)


def _check_run(version: Version, log: Log) -> tuple[list[str], list[str]]:
    """The faults and the notes for one run's files."""
    entry, notes = version.entry, []
    label = f"{entry.name}@{entry.version or 'rejected'}"
    faults = [*version.faults(), *(f"added: {name}" for name in version.added())]
    if any(map(is_missing_vectors, faults)) and version.is_pruned_by_now():
        faults = [fault for fault in faults if not is_missing_vectors(fault)]
        notes.append(f"the vectors of {label} were pruned while this check ran")
    elif entry.version and log.aliases_of(entry) and version.pruned:
        faults.append(f"missing: {VECTORS}")  # they were copied back for the alias, and lost again
    by_file = sorted((fault.partition(": ") for fault in faults), key=lambda parts: parts[2])
    return [f"{change}: runs/{entry.run}/{name} ({label})" for change, _, name in by_file], notes


def _has_lost_its_log(root: Path, folders: list[str], expected: str | None) -> bool:
    """For a store whose log has no entry. Raises if the place is no store at all."""
    has_runs = any(map(RUN_FOLDER.fullmatch, folders))
    if not has_log(root):
        if not has_runs and expected is None:
            require_store(root)
            raise InputError(f"{root} is not a store: it has no log. Is --store right?")
        if has_runs and is_local(root):
            return True
    # The log is read again, since the first commit may have come in between.
    return bool(committed_folders(root)) and not Log.read(root).digests


def _strays(root: Path, folders: list[str]) -> list[str]:
    in_log = [path.name for path in children(root / LOG)]
    return [f"added: log/{name}" for name in in_log if not ENTRY_FILE.fullmatch(name)] + [
        f"added: runs/{name}" for name in folders if not RUN_FOLDER.fullmatch(name)
    ]
