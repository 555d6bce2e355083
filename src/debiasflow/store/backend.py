"""What differs between a store on disk and one on S3."""

import errno
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from http import HTTPStatus
from pathlib import Path

from debiasflow.core.errors import InputError
from debiasflow.core.files import files_under, is_local, remove, s3_client, write_file
from debiasflow.core.parallel import thread_map

# What no lock protects counts as in use for this long after its last write. S3 has no locks.
GRACE_SECONDS = 24 * 3600
_NO_CONDITIONAL_PUTS = (
    "The store's server doesn't honour conditional puts (If-None-Match), so two publishers could overwrite "
    "each other's log entries. Use a server that does."
)


def create_if_absent(path: Path, content: bytes, scratch: Path) -> bool:
    """Atomically make `path` with `content`. False if another writer was there first."""
    if is_local(path):
        return _link(path, content, scratch)
    if _conditional_put(path, content):
        return True
    try:
        # The client repeats a put whose answer was lost, and then collides with itself.
        return path.read_bytes() == content
    except FileNotFoundError:  # the other writer's put is still under way
        return False


def require_atomic_create(scratch: Path) -> None:
    """Check that the storage can create a file only if it is absent, before any work depends on that."""
    probe = scratch / f"{secrets.token_hex(8)}.probe"
    create_if_absent(probe, b"first", scratch)
    try:
        overwritten = create_if_absent(probe, b"second", scratch)
    finally:
        remove(probe)
    if overwritten:
        raise InputError(_NO_CONDITIONAL_PUTS)


def exists(file: Path) -> bool:
    """Unlike `Path.exists` on S3, this raises when the server fails."""
    try:
        file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def mark(file: Path) -> None:
    """Create an empty file, which reaches the disk before whatever is written next."""
    write_file(file, b"")
    if is_local(file):
        _sync(file.parent)


def make_durable(path: Path) -> None:
    """Sync a file or a folder, if it is there. A log entry must never reach the disk before what it names."""
    if is_local(path) and path.exists():
        for item in [*path.rglob("*"), path, path.parent, path.parent.parent]:
            _sync(item)


@contextmanager
def hold(lock_file: Path) -> Iterator[None]:
    """Mark a run as in progress until the block ends. On disk, the mark also ends when the process dies."""
    from filelock import FileLock  # slow to import

    if not is_local(lock_file):
        mark(lock_file)
    try:
        with FileLock(lock_file) if is_local(lock_file) else nullcontext():
            yield
    finally:
        with suppress(Exception):  # what stays is left to `prune`
            remove(lock_file)


def is_held(lock_file: Path) -> bool:
    """Whether a `hold` on the file is open, in any process."""
    from filelock import FileLock, Timeout

    if not is_local(lock_file):
        return exists(lock_file)
    if not lock_file.exists():
        return False
    try:
        with FileLock(lock_file, timeout=0):
            return False
    except Timeout:
        return True


def is_in_progress(lock_file: Path, folder: Path) -> bool:
    """Whether a run may still be writing to `folder`. On S3, a killed run leaves its lock file."""
    return is_held(lock_file) if is_local(lock_file) else is_recent(folder) or is_recent(lock_file)


def is_recent(path: Path) -> bool:
    try:
        return any(time.time() - file.stat().st_mtime < GRACE_SECONDS for file in files_under(path))
    except FileNotFoundError:  # someone is removing files right now
        return True


def read_files(folder: Path, names: list[str]) -> list[bytes]:
    """On S3, threads hide the latency. On disk, they only add time."""
    if is_local(folder):
        return [(folder / name).read_bytes() for name in names]
    return list(thread_map(lambda name: (folder / name).read_bytes(), names))


def child_names(folder: Path) -> list[str]:
    """Empty if the folder is absent. Any other failure raises: an unreadable log is not an empty one."""
    try:
        if is_local(folder):
            return sorted(os.listdir(folder))  # noqa: PTH208
        client, key = s3_client(folder)
        return sorted({name.removeprefix(key).strip("/") for name in client.ls(key)} - {""})
    except (FileNotFoundError, NotADirectoryError):
        if not is_local(folder):
            _require_bucket(folder)
        return []


def _require_bucket(path: Path) -> None:
    client, key = s3_client(path)
    bucket, _, prefix = key.partition("/")
    try:
        # A listing under the prefix, since a policy may allow no more than that.
        client.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{prefix}/", MaxKeys=1)
    except FileNotFoundError:
        raise InputError(
            f"There is no bucket {bucket!r}. Create it, or check its name and the endpoint."
        ) from None


def _link(path: Path, content: bytes, scratch: Path) -> bool:
    for folder in (scratch, path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    draft = scratch / f"{secrets.token_hex(8)}.entry"
    try:
        draft.write_bytes(content)
        _sync(draft)
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        raise InputError(
            f"{scratch.parent} is on a file system that allows no hard links, which a safe commit needs. "
            "Put the store on another disk, or on S3."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
    _sync(path.parent)
    return True


def _conditional_put(path: Path, content: bytes) -> bool:
    client, key = s3_client(path)
    try:
        client.pipe_file(key, content, mode="create")
    except OSError as error:
        # By status, because the client makes FileExistsError only of Amazon's own wording.
        answer = getattr(error.__cause__, "response", None) or {}
        status = answer.get("ResponseMetadata", {}).get("HTTPStatusCode")
        code = answer.get("Error", {}).get("Code")
        if status == HTTPStatus.PRECONDITION_FAILED or code == "ConditionalRequestConflict":
            return False
        if status == HTTPStatus.NOT_IMPLEMENTED:
            raise InputError(_NO_CONDITIONAL_PUTS) from error
        raise
    return True


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return  # Windows can't open a folder, and has no need to
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
