"""Writes a folder that appears whole or not at all."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from debiasflow.core.files import is_local, locate, remove
from debiasflow.store.outputs import empty_folder

_PARTIAL = re.compile(r"\.[0-9a-f]{16}\.partial")
_LOCK = "lock"
_SECONDS_TO_LOCK = 60
# No library loads a model without these, so they move last.
_LAST = ("onnx", ".safetensors")


@contextmanager
def whole_folder(place: str) -> Iterator[tuple[Path, Path]]:
    """Yields a scratch folder to fill, and the new or empty folder that then gets its files."""
    if is_local(given := locate(place)):
        for folder in (given, given.resolve().parent):
            _remove_abandoned(folder)
    target = empty_folder(place)
    # An existing folder is filled, not replaced: it may be a shell's working folder, or a mounted volume.
    exists = target.exists()
    holder = (target if exists else target.parent) / f".{secrets.token_hex(8)}.partial"
    scratch = holder / "files"
    scratch.mkdir(parents=True)
    moved = []
    try:
        with FileLock(holder / _LOCK):
            yield scratch, target
            if not exists:
                scratch.rename(target)
            elif list(target.iterdir()) != [holder]:
                raise OSError(f"{target} is no longer empty")
            else:
                for entry in sorted(scratch.iterdir(), key=lambda each: each.name.endswith(_LAST)):
                    moved.append(entry.rename(target / entry.name))
    except BaseException:
        for entry in moved:
            remove(entry)
        raise
    finally:
        remove(holder)


def _remove_abandoned(folder: Path) -> None:
    """An export holds its lock for as long as its process lives."""
    for partial in folder.glob(".*.partial"):
        with suppress(OSError):  # which includes a lock that is held
            is_ours = _PARTIAL.fullmatch(partial.name) and partial.is_dir() and not partial.is_symlink()
            is_starting = time.time() - partial.stat().st_mtime < _SECONDS_TO_LOCK
            if is_ours and ((partial / _LOCK).exists() or not is_starting):
                with FileLock(partial / _LOCK, timeout=0):
                    pass
                remove(partial)
