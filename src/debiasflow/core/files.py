"""Paths on disk or on S3, and atomic writes."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from debiasflow.core.display import printable
from debiasflow.core.errors import InputError, missing_extra

_BUCKET = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
# What file managers, archivers and version control leave in a folder. No library loads a model from it.
CLUTTER = (
    r"(^|/)(\.DS_Store|\._[^/]*|\.directory|\.gitattributes|\.gitignore|[Tt]humbs\.db|[Dd]esktop\.ini"
    r"|(__MACOSX|@eaDir|\.git|\.cache|\.ipynb_checkpoints)/.*)$"
)
# The size of one read, and of one part of an upload. The S3 client's own 50 MiB is many times a row group.
BLOCK_BYTES = 8 << 20
# A listing shows such a name, but pyarrow and Spark don't take it for data.
_PARTIAL_PREFIX = "_debiasflow-"


def locate(place: str | os.PathLike[str]) -> Path:
    """A path object for a local path or an `s3://` URL; both have pathlib's methods."""
    text = str(place)
    if not text.startswith("s3://"):
        return Path(text).expanduser()
    bucket, *parts = text.removeprefix("s3://").split("/")
    # The message omits the URL: a secret key may hold slashes, so it can't be cut out reliably.
    if not _BUCKET.fullmatch(bucket) or "?" in text or ".." in parts:
        raise InputError(
            "Write an S3 place as s3://BUCKET/PATH. It can't hold credentials, a query or `..`; "
            "credentials go in the usual AWS settings."
        )
    if re.search("[\ud800-\udfff]", text):  # how Python holds the bytes of a name that isn't UTF-8
        raise InputError(f"{printable(text)}: a name on S3 must be UTF-8 text.")
    text = f"s3://{bucket}/" + "/".join(part for part in parts if part not in ("", "."))
    try:
        import s3fs  # noqa: F401  # UPath would only miss it at the first request
        from upath import UPath
    except ImportError:
        raise missing_extra("s3://", "s3") from None
    path = UPath(
        text,
        use_listings_cache=False,  # other processes write to the same prefix
        default_block_size=BLOCK_BYTES,
        fixed_upload_size=True,  # Cloudflare R2 refuses parts of unequal size
    )
    return cast(Path, path)


def is_local(path: Path) -> bool:
    return isinstance(path, Path)


def s3_client(path: Path) -> tuple[Any, str]:
    """The s3fs client behind an S3 path, and the path as `bucket/key`."""
    remote: Any = path
    return remote.fs, remote.path.rstrip("/")


def is_clutter(name: str) -> bool:
    """`name` is a file's path from its folder."""
    return bool(re.search(CLUTTER, name))


def json_bytes(value: Any) -> bytes:
    """Strict JSON: NaN and infinity are errors."""
    return (json.dumps(value, indent=2, allow_nan=False) + "\n").encode()


def files_under(path: Path) -> list[Path]:
    """The file itself, or every file below the folder, in order of name."""
    if path.is_file():
        return [path]
    if is_local(path):
        return sorted((file for file in path.rglob("*") if file.is_file()), key=str)
    # One listing, which raises if the server fails; `is_file` and `rglob` would report nothing there.
    client, key = s3_client(path)
    names = sorted(name.removeprefix(key) for name in client.find(key) if not name.endswith("/"))
    return [path / name.lstrip("/") if name else path for name in names]


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if not is_local(path):
        for file in files_under(path):
            client, key = s3_client(file)
            client.rm_file(key)  # `unlink` would read brackets and stars in the name as a pattern
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def require_replaceable(path: Path) -> None:
    """Refuse a folder, pipe or device. A finished file is renamed into place, which would destroy it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder.\nGive the name of the file to write.")
    if is_local(path) and path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device.\nGive the name of an ordinary file to write.")


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a local scratch path, which becomes `path` only if the block succeeds.

    A file that is replaced keeps its owner, group and permissions.
    """
    if not is_local(path):
        with _private_scratch(Path(tempfile.gettempdir())) as scratch:
            yield scratch
            _upload(scratch, path)
        return
    require_replaceable(path)
    path = path.resolve()  # a symbolic link stays, and its target is replaced
    with _private_scratch(path.parent) as scratch:
        with suppress(FileNotFoundError):
            scratch.touch(path.stat().st_mode & 0o777 | 0o600)
        yield scratch
        with suppress(FileNotFoundError):
            _copy_permissions(path, scratch)
        scratch.replace(path)


@contextmanager
def atomic_folder(path: Path, last: tuple[str, ...] = ()) -> Iterator[Path]:
    """Yield a scratch folder, whose content goes to the new or empty local `path` if the block succeeds.

    An existing folder is filled, not replaced: it may be a shell's working folder, or a mounted volume.
    Names that end in one of `last` are then moved last.
    """
    path = path.resolve()
    is_new = not path.exists()
    with _private_scratch(path.parent if is_new else path) as scratch:
        scratch.mkdir()
        yield scratch
        if is_new:
            scratch.rename(path)
            return
        if list(path.iterdir()) != [scratch.parent]:
            raise OSError(f"{path} is no longer empty")
        with ExitStack() as undo:
            for item in sorted(scratch.iterdir(), key=lambda item: item.name.endswith(last)):
                undo.callback(remove, item.rename(path / item.name))
            undo.pop_all()


@contextmanager
def _private_scratch(parent: Path) -> Iterator[Path]:
    """A free path in a temporary folder that only its owner can open, and that is locked while in use."""
    from filelock import FileLock

    make_folder(parent)
    remove_partial_files(parent)
    folder = Path(tempfile.mkdtemp(".partial", _PARTIAL_PREFIX, parent))
    try:
        with FileLock(folder / "lock"):
            yield folder / "content"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_partial_files(parent: Path) -> None:
    """Delete the temporary folders of writers that were killed. A live writer holds its folder's lock."""
    from filelock import FileLock

    for folder in parent.glob(f"{_PARTIAL_PREFIX}*.partial"):
        with suppress(OSError):  # which includes a lock that is held, and another user's folder
            # A writer makes its folder, then takes the lock, and only then writes.
            is_starting = time.time() - folder.stat().st_mtime < 60 and not (folder / "content").exists()
            if not (is_starting or folder.is_symlink()):
                with FileLock(folder / "lock", timeout=0):
                    pass
                shutil.rmtree(folder)


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    with suppress(PermissionError):  # some mounts have no permissions
        shutil.copystat(old, new)  # unlike copymode, this includes an access control list
        os.utime(new)
    if (new.stat().st_uid, new.stat().st_gid) == (status.st_uid, status.st_gid):
        return
    try:
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    except OSError:  # the rights of the old group must not pass to another
        with suppress(PermissionError):
            new.chmod(status.st_mode & 0o707)


def _upload(file: Path, path: Path) -> None:
    client, key = s3_client(path)
    if file.stat().st_size <= BLOCK_BYTES:
        client.pipe_file(key, file.read_bytes())
        return
    # With autocommit, closing the file would replace the object with what was sent so far, even on an error.
    target = client.open(key, "wb", autocommit=False)
    try:
        with file.open("rb") as source:
            shutil.copyfileobj(source, target, BLOCK_BYTES)
        target.close()
        target.commit()
    except BaseException:
        target.closed = True  # or the garbage collector would send the buffered part
        with suppress(Exception):  # report the first failure, not that of the clean-up
            target.discard()
        raise


def write_file(path: Path, content: bytes) -> None:
    """Write a small file, making its folder. On S3 the object is replaced whole or not at all."""
    if is_local(path):
        make_folder(path.parent)
        path.write_bytes(content)
    else:
        client, key = s3_client(path)
        client.pipe_file(key, content)


def make_folder(path: Path) -> None:
    if is_local(path):  # S3 has no folders, and its client would try to create the bucket
        path.mkdir(parents=True, exist_ok=True)


def write_page(path: Path, html: str) -> None:
    page = html.encode(errors="backslashreplace")  # it may name a path that isn't UTF-8
    with atomic_write(path) as scratch:
        scratch.write_bytes(page + seal_for(page))


def seal_for(content: bytes) -> bytes:
    """The last line of a page or a zip of ours. It shows later that nobody has edited the file."""
    return f"\n<!-- debiasflow {hashlib.sha256(content).hexdigest()} -->\n".encode()
