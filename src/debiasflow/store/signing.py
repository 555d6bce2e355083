"""Signed log entries, and what their signatures prove. `ssh-keygen -Y` signs and checks, as it does for git.

The signature is a line of the entry's own file, so the two are committed by one write. It is kept in
`summary`, which every reader of format 1 accepts with any keys.
"""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.display import printable
from debiasflow.core.errors import InputError, IntegrityError
from debiasflow.core.parallel import thread_map
from debiasflow.core.text import decode, read_small
from debiasflow.core.warning import warn
from debiasflow.store.log import Log, LogEntry, entry_file

# A signature holds its namespace, so one that was made for git or for a file is not valid for an entry.
_NAMESPACE = "debiasflow"
# docs/store-format.md gives auditors these two patterns for grep.
_UNSIGNED_LINES = re.compile(rb'(?m)^(    "signature": "[A-Za-z0-9+/=]*",|  "checksum": "[0-9a-f]*")\n')
_SIGNER_LINE = re.compile(r"\S.*\s(ssh|ecdsa|sk)-\S+\s+AAAA")


@dataclass(frozen=True)
class Proofs:
    """What a log's signatures show, given a list of allowed signers. Each key is an entry's number."""

    signers: dict[int, str] = field(default_factory=dict)  # who is proven to have signed
    faults: list[str] = field(default_factory=list)
    uncovered: list[int] | None = None  # the entries that no proven signature covers
    accepted: dict[int, str] = field(default_factory=dict)  # who accepted what would otherwise be a fault
    notes: dict[int, str] = field(default_factory=dict)  # for each of those, the fault and its acceptance


def is_signed(entry: LogEntry) -> bool:
    return "signature" in entry.summary


def signed(entry: LogEntry, sign_key: Place, by_given: bool) -> LogEntry:
    """The unsigned `entry` with a signature. `by_given` is False when `by` is only the login name."""
    draft = replace(entry, summary={"signature": "", "by_given": by_given} | entry.summary)
    signature = _sign(_signed_bytes(draft), sign_key, _NAMESPACE)
    return replace(draft, summary=draft.summary | {"signature": signature})


def check_key(sign_key: Place) -> None:
    """Raises unless the key can sign."""
    _sign(b"", sign_key, f"{_NAMESPACE}-key-check")


def require_key_if_signed(log: Log, sign_key: Place | None) -> None:
    if sign_key is None and any(map(is_signed, log.entries)):
        raise InputError(
            f"The log of {log.root} is signed, so every new entry must be signed too.\n"
            "Give your SSH key with --sign-key FILE (in Python or a config file, sign_key)."
        )


def check_signatures(log: Log, allowed_signers: Place) -> Proofs:
    """Checks every entry's signature against a file in OpenSSH's ALLOWED SIGNERS format."""
    entries = list(dropwhile(lambda entry: not is_signed(entry), log.entries))
    with tempfile.TemporaryDirectory() as folder:
        allowed = Path(folder, "allowed_signers")
        allowed.write_bytes(_read_signers(Path(allowed_signers).expanduser()))
        results = list(thread_map(lambda entry: _check(entry, allowed), entries))
    signers, faults, accepted, notes = {}, {}, {}, {}
    for entry, (signer, fault) in zip(entries, results, strict=True):
        if signer is not None:
            signers[entry.number] = signer
        if fault:
            faults[entry.number] = fault
        elif signer is not None and entry.accepts in faults:
            accepted[entry.accepts] = signer
            acceptance = f"{signer} accepted it in entry {entry.number}: {entry.reason}"
            notes[entry.accepts] = f"{faults.pop(entry.accepts)}; {acceptance}"
    if log.entries and not entries:
        # Or stripping every signature and rebuilding the chain would pass.
        faults[0] = "unsigned: the log has no signed entry"
    # A signature covers earlier entries only through an unbroken chain.
    covered = signers if log.faults else range(max(signers, default=0) + 1)
    uncovered = [entry.number for entry in log.entries if entry.number not in covered]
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


def _signed_bytes(entry: LogEntry) -> bytes:
    return _UNSIGNED_LINES.sub(b"", entry.to_bytes())


def _sign(message: bytes, key: Place, namespace: str) -> str:
    """The signature as one line of base64. `key` is a private key, or the public key of one in an agent."""
    if "PRIVATE KEY" in str(key) or "\n" in str(key):  # not quoted, since it is the secret itself
        raise InputError("Give the path of the signing key's file, not its content.")
    if not os.path.isfile(path := os.path.expanduser(key)):  # noqa: PTH111, PTH113  # Path's forms can raise
        raise InputError(f"There is no signing key at {path}. Give an SSH key, such as ~/.ssh/id_ed25519.")
    with tempfile.TemporaryDirectory() as folder:
        # The message goes in a file, which leaves the terminal free for a passphrase.
        (file := Path(folder, "entry")).write_bytes(message)
        done = _ssh_keygen("sign", "-f", path, "-n", namespace, file, stdin=None if os.isatty(0) else b"")
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(
                f"ssh-keygen could not sign with {path}: {cause}\n"
                "Give a private key that only you can read. If it has a passphrase, or you gave a public "
                "key, load the private key with `ssh-add` first."
            )
        return "".join(file.with_suffix(".sig").read_text(encoding="ascii").splitlines()[1:-1])


def _check(entry: LogEntry, allowed: Path) -> tuple[str | None, str | None]:
    """The entry's proven signer, if it has one, and its fault, if it has one."""
    file = f"log/{entry_file(entry.number)}"
    if not is_signed(entry):
        return None, f"unsigned: {file} comes after a signed entry"
    armoured = f"-----BEGIN SSH SIGNATURE-----\n{entry.summary['signature']}\n-----END SSH SIGNATURE-----\n"
    signature = allowed.with_name(f"{entry.number}.sig")
    signature.write_bytes(armoured.encode(errors="replace"))
    # Without the final Z, which OpenSSH takes only from 9.1.
    time = "-Overify-time=" + re.sub("[^0-9]", "", str(entry.time))[:14]

    def ask(action: str, *options: str | Path) -> str:
        """What ssh-keygen says of the signature. Empty if it finds a fault."""
        done = _ssh_keygen(action, "-s", signature, *options, stdin=_signed_bytes(entry))
        return "" if done.returncode else done.stdout.decode(errors="replace")

    def is_by(name: str) -> bool:
        is_argument = name.isprintable() and len(name) < 1000
        return is_argument and bool(ask("verify", "-n", _NAMESPACE, "-f", allowed, "-I", name, time))

    by_given = entry.summary.get("by_given") is not False
    if by_given and is_by(str(entry.by)):
        return entry.by, None
    for signer in ask("find-principals", "-f", allowed, time).splitlines():
        if is_by(signer):
            fault = f"wrong signer: {file} says it is by {entry.by!r}, but {signer} signed it"
            return signer, fault if by_given else None
    if answer := ask("check-novalidate", "-n", _NAMESPACE):
        key = answer.split()[-1]
        return None, f"unknown signer: {file} is signed by {key}, which is not an allowed key at {entry.time}"
    return None, f"bad signature: {file}"


def _read_signers(path: Path) -> bytes:
    """The file as ssh-keygen needs it. It would report a wrong file as unknown signers."""
    lines = [line.strip() for line in decode(read_small(path), str(path)).splitlines()]
    signers = {number: line for number, line in enumerate(lines, 1) if line and not line.startswith("#")}
    advice = "Each line is a name and a public key, like `ana@example.com ssh-ed25519 AAAA...`."
    if not signers:
        raise InputError(f"{path} lists no signer. {advice}")
    for number, line in signers.items():
        if not _SIGNER_LINE.match(line):
            raise InputError(f"{path}, line {number}: not an allowed signer. {advice}")
    return "\n".join([*signers.values(), ""]).encode()


def _ssh_keygen(*arguments: str | Path, stdin: bytes | None) -> subprocess.CompletedProcess[bytes]:
    # Or a key's `valid-before` would depend on where, and in which season, it is checked.
    in_utc = os.environ | {"TZ": "UTC0"}
    with suppress(FileNotFoundError):
        done = subprocess.run(["ssh-keygen", "-Y", *arguments], input=stdin, capture_output=True, env=in_utc)
        if b"usage: ssh-keygen" not in done.stderr:  # an older one doesn't know the options
            return done
    raise InputError("Signatures need `ssh-keygen` on the PATH. Install the OpenSSH client, 8.8 or later.")
