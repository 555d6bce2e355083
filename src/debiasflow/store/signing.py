"""Signed log entries, and what their signatures prove.

The signature is a line of the entry's own file, so the two are committed by one write. It is kept in
`summary`, which every reader of format 1 accepts with any keys.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import dropwhile
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.display import printable
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.parallel import thread_map
from debiasflow.core.warning import warn
from debiasflow.store import ssh
from debiasflow.store.log import Log, LogEntry, entry_file

SIGNATURE, BY_GIVEN = "signature", "by_given"
# docs/store-format.md gives auditors these two patterns for grep.
_UNSIGNED_LINES = re.compile(
    rb'^(    "signature": "[A-Za-z0-9+/=]*",|  "checksum": "[0-9a-f]*")\n', re.MULTILINE
)


@dataclass(frozen=True)
class Proofs:
    """What a log's signatures show, given a list of allowed signers. Each key is an entry's number."""

    signers: dict[int, str] = field(default_factory=dict)  # who is proven to have signed
    faults: list[str] = field(default_factory=list)
    uncovered: list[int] = field(default_factory=list)  # the entries after the newest proven one
    accepted: dict[int, str] = field(default_factory=dict)  # who accepted what would otherwise be a fault
    notes: dict[int, str] = field(default_factory=dict)  # for each of those, the fault and its acceptance


def check_key(sign_key: Place) -> None:
    """Raises `InputError` unless the key can sign."""
    ssh.sign(b"", sign_key, f"{ssh.NAMESPACE}-key-check")


def is_signed(entry: LogEntry) -> bool:
    return SIGNATURE in entry.summary


def without_signature(entry: LogEntry) -> LogEntry:
    summary = {key: value for key, value in entry.summary.items() if key not in (SIGNATURE, BY_GIVEN)}
    return replace(entry, summary=summary)


def signed(entry: LogEntry, sign_key: Place, by_given: bool) -> LogEntry:
    """The unsigned `entry` with a signature. `by_given` is False when `by` is only the login name."""
    draft = replace(entry, summary={SIGNATURE: "", BY_GIVEN: by_given} | entry.summary)
    return replace(draft, summary=draft.summary | {SIGNATURE: ssh.sign(signed_bytes(draft), sign_key)})


def signed_bytes(entry: LogEntry) -> bytes:
    """What the signature covers: the entry's file without its signature and checksum lines."""
    return _UNSIGNED_LINES.sub(b"", entry.to_bytes())


def check_signatures(log: Log, allowed_signers: Place) -> Proofs:
    """Checks every entry's signature against a file in OpenSSH's ALLOWED SIGNERS format."""
    entries = list(dropwhile(lambda entry: not is_signed(entry), log.entries))
    with ssh.allowed_signers_copy(allowed_signers) as allowed:
        results = list(thread_map(lambda entry: _check(entry, allowed), entries))
    signers, faults, accepted, notes = {}, {}, {}, {}
    for entry, (signer, fault) in zip(entries, results, strict=True):
        if signer is not None:
            signers[entry.number] = signer
        if fault:
            faults[entry.number] = fault
        elif signer is not None and entry.accepts in faults:
            accepted[entry.accepts] = signer
            notes[entry.accepts] = (
                f"{faults.pop(entry.accepts)}; {signer} accepted it in entry {entry.number}: {entry.reason}"
            )
    if log.entries and not entries:
        # Or stripping every signature and rebuilding the chain would pass.
        faults[0] = "unsigned: the log has no signed entry"
    newest = max(signers, default=0)
    uncovered = [entry.number for entry in log.entries if entry.number > newest]
    return Proofs(signers, list(faults.values()), uncovered, accepted, notes)


def require_signatures(log: Log, allowed_signers: Place, run: str) -> None:
    """Raises if `verify` would fault the signatures. Warns if an entry about `run` was only accepted."""
    proofs = check_signatures(log, allowed_signers)
    if proofs.faults:
        raise IntegrityError(
            f"The store's log is not signed as {allowed_signers} demands ({proofs.faults[0]}).\n"
            "Run `debiasflow verify --allowed-signers FILE` for the full list."
        )
    for number, note in proofs.notes.items():
        if log.entries[number - 1].run == run:
            warn(printable(note))


def require_key_if_signed(log: Log, sign_key: Place | None) -> None:
    if sign_key is None and any(map(is_signed, log.entries)):
        raise InputError(
            f"The log of {log.root} is signed, so every new entry must be signed too.\n"
            "Give your SSH key with --sign-key FILE (in Python or a config file, sign_key)."
        )


def _check(entry: LogEntry, allowed: Path) -> tuple[str | None, str | None]:
    """The entry's proven signer, if it has one, and its fault, if it has one."""
    file = f"log/{entry_file(entry.number)}"
    if not is_signed(entry):
        return None, f"unsigned: {file} comes after a signed entry"
    if not (signature := _signature(entry, allowed.parent)):
        return None, f"bad signature: {file}"
    by_given = entry.summary.get(BY_GIVEN) is not False
    if by_given and signature.is_by(str(entry.by), allowed):
        return entry.by, None
    for principal in signature.principals(allowed):
        if signature.is_by(principal, allowed):
            fault = f"wrong signer: {file} says it is by {entry.by!r}, but {principal} signed it"
            return principal, fault if by_given else None
    if key := signature.key():
        return None, f"unknown signer: {file} is signed by {key}, which is not an allowed key at {entry.time}"
    return None, f"bad signature: {file}"


def _signature(entry: LogEntry, folder: Path) -> ssh.Signature | None:
    """None if the signature or the time is malformed."""
    line = entry.summary[SIGNATURE]
    try:
        time = datetime.strptime(entry.time, "%Y-%m-%dT%H:%M:%S%z").astimezone(UTC)
        if not re.fullmatch("[A-Za-z0-9+/=]+", line):
            return None
    except (TypeError, ValueError, OverflowError):
        return None
    return ssh.Signature(ssh.write_signature(folder / f"{entry.number}.sig", line), signed_bytes(entry), time)
