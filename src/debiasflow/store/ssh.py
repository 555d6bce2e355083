"""SSH signatures, made and checked by `ssh-keygen -Y` as git does."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import InputError
from debiasflow.core.text import decode, read_small, refuse_if_any

# A signature holds its namespace, so one that was made for git or for a file is not valid for an entry.
NAMESPACE = "debiasflow"
_SIGNER_LINE = re.compile(r"\S.*\s(ssh|ecdsa|sk)-\S+\s+AAAA")


def sign(message: bytes, key: Place, namespace: str = NAMESPACE) -> str:
    """The signature as one line of base64. `key` is a private key, or the public key of one in an agent."""
    if "PRIVATE KEY" in str(key) or "\n" in str(key):  # not quoted, since it is the secret itself
        raise InputError("Give the path of the signing key's file, not its content.")
    if not os.path.isfile(path := os.path.expanduser(key)):  # noqa: PTH111, PTH113  # Path's forms can raise
        raise InputError(f"There is no signing key at {path}. Give an SSH key, such as ~/.ssh/id_ed25519.")
    with tempfile.TemporaryDirectory() as folder:
        # The message goes in a file, which leaves the terminal free for a passphrase.
        (file := Path(folder, "entry")).write_bytes(message)
        done = _ssh_keygen("sign", "-f", path, "-n", namespace, file, message=None if os.isatty(0) else b"")
        if done.returncode:
            cause = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
            raise InputError(
                f"ssh-keygen could not sign with {path}: {cause}\n"
                "Give a private key that only you can read. If it has a passphrase, or you gave a public "
                "key, load the private key with `ssh-add` first."
            )
        return "".join(file.with_suffix(".sig").read_text(encoding="ascii").splitlines()[1:-1])


@dataclass(frozen=True)
class Signature:
    """A signature in a file, with the message that it is said to sign."""

    file: Path
    message: bytes
    time: datetime  # in UTC

    def key(self) -> str | None:
        """The fingerprint of the key that signed the message. None if the signature doesn't match it."""
        done = _ssh_keygen("check-novalidate", "-n", NAMESPACE, "-s", self.file, message=self.message)
        return None if done.returncode else done.stdout.decode().split()[-1]

    def principals(self, allowed_signers: Path) -> list[str]:
        """The names that `allowed_signers` has for the key. This doesn't check the message."""
        done = _ssh_keygen("find-principals", "-f", allowed_signers, "-s", self.file, self._time_option)
        return [] if done.returncode else done.stdout.decode(errors="replace").splitlines()

    def is_by(self, principal: str, allowed_signers: Path) -> bool:
        options = ("-f", allowed_signers, "-I", principal, "-n", NAMESPACE, "-s", self.file)
        is_name = principal.isprintable() and len(principal) < 1000  # or it can't be passed as an argument
        return (
            is_name
            and not _ssh_keygen("verify", *options, self._time_option, message=self.message).returncode
        )

    @property
    def _time_option(self) -> str:
        # No final Z, which OpenSSH takes only from 9.1. Its own time zone is set to UTC.
        return f"-Overify-time={self.time:%Y%m%d%H%M%S}"


def write_signature(file: Path, line: str) -> Path:
    """Writes the result of `sign` in the form that ssh-keygen reads."""
    file.write_bytes(f"-----BEGIN SSH SIGNATURE-----\n{line}\n-----END SSH SIGNATURE-----\n".encode())
    return file


@contextmanager
def allowed_signers_copy(place: Place) -> Iterator[Path]:
    """A checked copy in a temporary folder. ssh-keygen would report a wrong file as unknown signers."""
    path = Path(place).expanduser()
    lines = [line.strip() for line in decode(read_small(path), str(path)).splitlines()]
    signers = {number: line for number, line in enumerate(lines, 1) if line and not line.startswith("#")}
    advice = "Each line is a name and a public key, like `ana@example.com ssh-ed25519 AAAA...`."
    if not signers:
        raise InputError(f"{path} lists no signer. {advice}")
    wrong = [number for number, line in signers.items() if not _SIGNER_LINE.match(line)]
    refuse_if_any([f"{path}, line {number}: not an allowed signer. {advice}" for number in wrong[:1]])
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "allowed_signers")).write_bytes("\n".join([*lines, ""]).encode())
        yield copy


def _ssh_keygen(*arguments: str | Path, message: bytes | None = b"") -> subprocess.CompletedProcess[bytes]:
    needed = "Signatures need `ssh-keygen` from OpenSSH 8.8 or later on the PATH."
    # Or a key's `valid-before` would depend on where, and in which season, it is checked.
    in_utc = os.environ | {"TZ": "UTC0"}
    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=message, capture_output=True, env=in_utc
        )
    except FileNotFoundError:
        raise InputError(f"{needed} Install the OpenSSH client.") from None
    if done.returncode and b"usage: ssh-keygen" in done.stderr:
        raise InputError(f"{needed} The one that is there is too old.")
    return done
