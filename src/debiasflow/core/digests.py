"""SHA-256 of bytes, files and folders, and what differs between two records of them."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from debiasflow.core.cache import cache_folder
from debiasflow.core.errors import InputError
from debiasflow.core.files import BLOCK_BYTES, files_under, is_local, write_file
from debiasflow.core.parallel import thread_map
from debiasflow.core.parts import name_in


def file_sha256(path: Path) -> str:
    # `hashlib.file_digest` reads small blocks, and waits for the GIL after each when other threads are busy.
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def bytes_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def listing_sha256(digests: Mapping[str, str]) -> str:
    """The digest of several files: that of what `sha256sum` prints for them, in this order."""
    return bytes_sha256(os.fsencode("".join(f"{digest}  {name}\n" for name, digest in digests.items())))


def typed_sha256(text: str, refusal: str) -> str:
    """A digest that someone typed or pasted, in the form that we record."""
    if not re.fullmatch("[0-9a-f]{64}", digest := text.strip().lower()):
        raise InputError(refusal)
    return digest


def describe_files(folder: Path, item: str = "") -> dict[str, dict[str, Any]]:
    """The digest and size of each file in `folder`, or in its `item`, by path from the folder."""
    files = files_under(folder / item if item else folder)
    return describe_named(folder, [name_in(folder, file) for file in files])


def describe_named(folder: Path, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Like `describe_files`, for those of `names` that exist. No other file is opened."""

    def describe(name: str) -> dict[str, dict[str, Any]]:
        file = folder / name
        if name.startswith("/") or ".." in name.split("/") or (is_local(file) and not file.is_file()):
            return {}
        try:
            return {name: {"sha256": file_sha256(file), "bytes": file.stat().st_size}}
        except FileNotFoundError:
            return {}

    return {name: file for result in thread_map(describe, names) for name, file in result.items()}


def names_under(folder: Path, item: str = "") -> set[str]:
    """The path from `folder` of each file and link in it, or in its `item`. Links inside are not followed."""
    top = folder / item if item else folder
    if not (is_local(top) and top.is_dir()):
        return {name_in(folder, file) for file in files_under(top)}
    return {
        name_in(folder, Path(parent, name))
        for parent, folders, files in os.walk(top)
        for name in [*files, *(name for name in folders if Path(parent, name).is_symlink())]
    }


def sizes_under(folder: Path) -> dict[str, int]:
    return {name_in(folder, file): file.stat().st_size for file in files_under(folder)}


def differences(recorded: dict[str, Any], present: dict[str, Any]) -> list[str]:
    """Between two results of `describe_files`."""
    faults = []
    for name in sorted(recorded.keys() | present.keys()):
        if name not in recorded:
            faults.append(f"added: {name}")
        elif name not in present:
            faults.append(f"missing: {name}")
        elif recorded[name] != present[name]:
            faults.append(f"changed: {name}")
    return faults


def remember_outputs(*files: Path, sort: str = "") -> None:
    """Note in the cache that we wrote these files, which carry no digest, so that they may be replaced."""
    with suppress(OSError):  # the cache may be read-only
        for file in files:
            write_file(*_output_note(file, sort))


def is_remembered_output(file: Path, sort: str = "") -> bool:
    """Whether the file has the size and time that `remember_outputs` saw."""
    note, state = _output_note(file, sort)
    try:
        return note.read_bytes() == state
    except OSError:
        return False


def _output_note(file: Path, sort: str) -> tuple[Path, bytes]:
    place, status = str(file.resolve() if is_local(file) else file), file.stat()
    note = cache_folder() / "outputs" / bytes_sha256(os.fsencode(place))
    return note, f"{status.st_size} {status.st_mtime}{sort}".encode()
