"""Checks the chain, the manifests and the files against each other."""

from dataclasses import dataclass, field

from debiasflow.core.arguments import Place
from debiasflow.core.digests import names_under, typed_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local
from debiasflow.store.backend import children
from debiasflow.store.log import ENTRY_FILE, RUN_FOLDER, Log, NewerFormatError
from debiasflow.store.names import Ref
from debiasflow.store.repository import Store
from debiasflow.store.signing import check_signatures, is_signed
from debiasflow.store.version import VECTORS, is_missing_vectors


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
    store: Store,
    ref: str | None = None,
    expected_head: str | None = None,
    allowed_signers: Place | None = None,
) -> Verification:
    """The whole log, and the files of every run or of `ref` alone."""
    # A slip in copying must not be reported as tampering.
    slip = "--expect takes a whole head digest: the 64 hexadecimal digits that verify prints."
    expected = None if expected_head is None else typed_sha256(expected_head, slip)
    wanted = None if ref is None else Ref.parse(ref)
    # The folders are listed before the log is read, so a run that ends in between is already in the log.
    folders = [path.name for path in children(store.runs)]
    log = _read_damaged_too(store, expected)
    faults, notes = log.faults + _strays(store, folders), []
    if not log.digests and _has_lost_its_log(store, folders, expected):
        faults.append("missing: log/")
        notes.append("the log is missing or empty, but runs/ is not; restore log/ from a backup")
    elif not log.faults:  # or a damaged entry's run would pass for an abandoned one
        logged = {entry.run for entry in log.entries}
        notes += [
            f"runs/{run} has no log entry: a run in progress or abandoned, or the log's end was cut off"
            for run in folders
            if run not in logged and RUN_FOLDER.fullmatch(run) and names_under(store.runs / run)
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
    runs = [store.resolve(wanted, log)] if wanted and not is_ambiguous else log.runs()
    for entry in runs:
        version, label = store.version(entry, log), f"{entry.name}@{entry.version or 'rejected'}"
        found = [*version.faults(), *(f"added: {name}" for name in version.added())]
        if any(map(is_missing_vectors, found)) and version.is_pruned_by_now():
            found = [fault for fault in found if not is_missing_vectors(fault)]
            notes.append(f"the vectors of {label} were pruned while this check ran")
        elif entry.version and log.aliases_of(entry) and version.pruned:
            found.append(f"missing: {VECTORS}")  # they were copied back for the alias, and lost again
        for kind, _, name in sorted((fault.partition(": ") for fault in found), key=lambda parts: parts[2]):
            faults.append(f"{kind}: runs/{entry.run}/{name} ({label})")
    return Verification(faults, notes, log.head, len(log.digests), len(runs), signers, uncovered, accepted)


def _has_lost_its_log(store: Store, folders: list[str], expected: str | None) -> bool:
    """For a store whose log has no entry. Raises if the place is no store at all."""
    has_runs = any(map(RUN_FOLDER.fullmatch, folders))
    if not store.has_log():
        if not has_runs and expected is None:
            store.require_exists()
            raise InputError(f"{store.root} is not a store: it has no log. Is --store right?")
        if has_runs and is_local(store.root):
            return True
    # The log is read again, since the first commit may have come in between.
    return bool(store.committed_folders()) and not Log.read(store.log_folder).digests


def _read_damaged_too(store: Store, expected: str | None) -> Log:
    try:
        return Log.read(store.log_folder)
    except NewerFormatError as error:
        # An edited format number is damage, and must not pass for a newer release's work.
        if not error.log.faults and expected in (None, *error.log.digests):
            raise
        return error.log


def _strays(store: Store, folders: list[str]) -> list[str]:
    in_log = [path.name for path in children(store.log_folder)]
    return [f"added: log/{name}" for name in in_log if not ENTRY_FILE.fullmatch(name)] + [
        f"added: runs/{name}" for name in folders if not RUN_FOLDER.fullmatch(name)
    ]
