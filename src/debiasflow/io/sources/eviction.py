"""Keeps the download cache bounded, while other processes use it."""

import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from debiasflow.core.files import files_under, remove
from debiasflow.io.sources.cache import LOCK, RECORD, downloads_folder

MAX_BYTES = 20 * 10**9
MAX_UNUSED_SECONDS = 30 * 24 * 3600
# A run reads its download without a lock, so an entry counts as in use for this long after each use.
IN_USE_SECONDS = 24 * 3600


def evict_downloads() -> None:
    """Delete entries that are long unused, and the least recently used of those beyond `MAX_BYTES`."""
    last_uses = {}
    for folder in downloads_folder().iterdir():
        with suppress(OSError):
            last_uses[folder] = _last_use(folder)
    sizes: dict[int, int] = {}  # by inode, so that hard links count once
    for folder in sorted(last_uses, key=last_uses.__getitem__, reverse=True):
        # Skip an entry that is locked (filelock's Timeout is an OSError), just deleted, or another user's.
        with suppress(OSError):
            sizes |= {state.st_ino: state.st_size for state in map(Path.stat, files_under(folder))}
            unused = time.time() - last_uses[folder]
            if unused > (IN_USE_SECONDS if sum(sizes.values()) > MAX_BYTES else MAX_UNUSED_SECONDS):
                _evict(folder, last_uses[folder])


def _last_use(folder: Path) -> float:
    files = [file for file in folder.iterdir() if file.is_file() and file.name != LOCK]
    return max((file.stat().st_mtime for file in files), default=0)


def _evict(folder: Path, last_use: float) -> None:
    record, hidden = folder / RECORD, folder / "evicted.json"
    with FileLock(folder / LOCK, timeout=0):
        # A reader touches the record before it uses the file. So once the record is renamed, either its
        # time shows that reader, or the reader finds no record and waits for the lock.
        with suppress(FileNotFoundError):
            record.replace(hidden)
        if _last_use(folder) > last_use:
            hidden.replace(record)
            return
        # The lock file goes last, since another process can start a download as soon as it is gone.
        for item in sorted(folder.iterdir(), key=lambda item: item.name == LOCK):
            remove(item)
    folder.rmdir()
