"""The record that an export carries: inside the file where the format has metadata, otherwise beside it."""

import json
import struct
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from debiasflow.core.digests import file_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import BLOCK_BYTES
from debiasflow.core.text import MAX_BYTES, read_small

KEY = "debiasflow.provenance"
# A file can't hold its own digest, so the digest is that of the file with this in its place.
BLANK = "0" * 64
_SEARCHED_BYTES = 1 << 20

Stamp = dict[str, Any]


def sidecar(path: Path) -> Path:
    return path / "provenance.json" if path.is_dir() else path.with_name(f"{path.name}.provenance.json")


def seal(path: Path, at_end: bool) -> str:
    """Replace the `BLANK` in a local file's header or footer with the file's digest, and return that."""
    digest, offset = file_sha256(path), _offset_of(BLANK, path, at_end)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(digest.encode())
    return digest


def read_stamp(path: Path) -> tuple[Stamp, str | None] | None:
    """The record, if there is one, and the file's present digest, taken as the recorded one was."""
    if path.is_file() and (inside := _inside(path)):
        text, at_end = inside
        stamp = _parsed(text, path)
        return stamp, _unsealed_sha256(path, _offset_of(stamp.get("file_sha256", BLANK), path, at_end))
    if (beside := sidecar(path)).is_file():
        return _parsed(read_small(beside), beside), file_sha256(path) if path.is_file() else None
    return None


def _inside(path: Path) -> tuple[bytes | str, bool] | None:
    """The record's text in a Parquet or safetensors file, and whether it is near the file's end."""
    with (
        path.open("rb") as file,
        suppress(pa.ArrowException, OSError, ValueError, LookupError, TypeError, struct.error),
    ):
        start = file.read(8)
        if start.startswith(b"PAR1"):
            return pq.read_metadata(file).metadata[KEY.encode()], True
        if (size := struct.unpack("<Q", start)[0]) < MAX_BYTES:
            return json.loads(file.read(size))["__metadata__"][KEY], False
    return None


def _parsed(text: bytes | str, place: Path) -> Stamp:
    with suppress(ValueError, LookupError, TypeError):
        stamp: Stamp = json.loads(text)
        texts = [*stamp["provenance"].values(), stamp["provenance"]["ref"], stamp.get("file_sha256", "")]
        if (
            all(isinstance(value, str) for value in [*texts, *dict(stamp.get("files", {})).values()])
            and stamp["export"]["format"]
        ):
            return stamp
    raise InputError(f"{place}: its record of provenance is damaged, so the file can't be identified.")


def _offset_of(digest: str, path: Path, at_end: bool) -> int:
    start = max(0, path.stat().st_size - _SEARCHED_BYTES) if at_end else 0
    with path.open("rb") as file:
        file.seek(start)
        block = file.read(_SEARCHED_BYTES)
    return start + (block.rfind if at_end else block.find)(str(digest).encode())


def _unsealed_sha256(path: Path, offset: int) -> str:
    digest = sha256()
    with path.open("rb") as file:
        while (left := offset - file.tell()) > 0:
            digest.update(file.read(min(left, BLOCK_BYTES)))
        file.seek(len(BLANK), 1)
        digest.update(BLANK.encode())
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()
