"""Checks the chain, the manifests and the files against each other."""

from dataclasses import dataclass
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.digests import names_under, typed_sha256
from debiasflow.store.backend import child_names
from debiasflow.store.log import ENTRY_FILE, Log, LogEntry
from debiasflow.store.names import LOG, RUN_FOLDER, RUNS, Ref
from debiasflow.store.repository import is_lost, require_store, run_folders, version_in
from debiasflow.store.signing import Proofs, check_signatures, is_signed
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
    signers: dict[int, str]
    uncovered: list[int] | None
    accepted: dict[int, str]

    @property
    def ok(self) -> bool:
        return not self.faults


def verify(
    root: Path, ref: str | None = None, expect: str | None = None, allowed_signers: Place | None = None
) -> Verification:
    """The whole log, and the files of every run or of `ref` alone."""
    wanted = None if ref is None else Ref.parse(ref)
    if expect is None:
        require_store(root, may_be_unused=False)
    else:  # a slip in copying must not be reported as tampering
        expect = typed_sha256(expect, "--expect takes all the 64 hexadecimal digits that verify prints.")
    # The folders are listed before the log is read, so a run that ends in between is already in the log.
    folders = run_folders(root)
    log = Log.read(root)
    log_faults = ["missing: log/"] if is_lost(log) else log.faults
    if expect and expect not in log.digests:
        log_faults = [*log_faults, f"changed: no entry has {expect}; the log's end was rewritten or cut off"]
    proofs = Proofs() if allowed_signers is None else check_signatures(log, allowed_signers)
    # With a damaged log there is no telling which run `ref` means, or which folders are abandoned.
    is_damaged = log.faults or (log_faults and not log.entries)
    runs = [version_in(log, wanted).entry] if wanted and not is_damaged else log.runs()
    notes = [*([] if is_damaged else _unlogged(log, folders)), *proofs.notes.values()]
    faults = log_faults + _strays(root) + proofs.faults
    for run in runs:
        run_faults, run_notes = _check_run(run, log)
        faults += run_faults
        notes += run_notes
    if allowed_signers is None and any(map(is_signed, log.entries)):
        notes.append("the log has signatures, which were not checked; pass --allowed-signers FILE")
    if proofs.faults and proofs.signers and not is_damaged:
        notes.append("if you know such an entry to be genuine, sign for it: `debiasflow accept NUMBER`")
    return Verification(
        faults=faults,
        notes=notes,
        head=log.head,
        entries=len(log.digests),
        runs=len(runs),
        signers=proofs.signers,
        uncovered=proofs.uncovered,
        accepted=proofs.accepted,
    )


def _check_run(run: LogEntry, log: Log) -> tuple[list[str], list[str]]:
    """The faults and the notes for one run's files."""
    version, label = Version.of(run, log), f"{run.name}@{run.version or 'rejected'}"
    faults, notes = version.faults(), []
    if any(map(is_missing_vectors, faults)) and Version.of(run, Log.read(log.root)).pruned:
        faults = [fault for fault in faults if not is_missing_vectors(fault)]
        notes.append(f"the vectors of {label} were pruned while this check ran")
    if run.version and log.aliases_of(run) and version.pruned:
        faults.append(f"missing: {VECTORS}")  # they were copied back for the alias, and lost again
    faults += [f"added: {name}" for name in version.added()]
    return [fault.replace(": ", f": runs/{run.run}/", 1) + f" ({label})" for fault in faults], notes


def _unlogged(log: Log, folders: list[str]) -> list[str]:
    logged = {entry.run for entry in log.entries}
    return [
        f"runs/{run} has no log entry: a run in progress or abandoned, or the log's end was cut off"
        for run in folders
        if run not in logged and names_under(log.root / RUNS / run)
    ]


def _strays(root: Path) -> list[str]:
    return [
        f"added: {folder}/{name}"
        for folder, pattern in ((LOG, ENTRY_FILE), (RUNS, RUN_FOLDER))
        for name in child_names(root / folder)
        if not pattern.fullmatch(name)
    ]
