"""Expanding what a server sent, within bounds."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from debiasflow.io.sources.errors import DownloadError

# Embeddings as text expand about threefold.
MAX_EXPANSION = 100
_CHUNK = 1 << 20


@contextmanager
def archive_errors() -> Iterator[None]:
    try:
        yield
    # zipfile raises RuntimeError for encryption, and ValueError for a garbled name or offset.
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise DownloadError(f"the server sent an archive that can't be read ({error})") from None


def find_member(archive: zipfile.ZipFile, member: str) -> zipfile.ZipInfo:
    if member not in archive.namelist():
        raise DownloadError(f"the zip has no member {member}")
    info = archive.getinfo(member)
    # zipfile expands the other methods without a limit on memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DownloadError(f"{member} is compressed by another method than deflate")
    return info


def unzip(file: IO[bytes] | io.RawIOBase, member: str, target: Path) -> None:
    with (
        archive_errors(),
        zipfile.ZipFile(file) as archive,
        archive.open(find_member(archive, member)) as stream,
    ):
        _expand(stream, file.tell, target)


def gunzip(path: Path, target: Path) -> None:
    with archive_errors(), path.open("rb") as file, gzip.open(file) as stream:
        _expand(stream, file.tell, target)


def _expand(stream: IO[bytes] | io.BufferedIOBase, packed_position: Callable[[], int], target: Path) -> None:
    # By the bytes really read, since the sizes in an archive's headers are only claims.
    start = packed_position()
    with target.open("wb") as file:
        while chunk := stream.read(_CHUNK):
            if file.tell() > (packed_position() - start) * MAX_EXPANSION + _CHUNK:
                raise DownloadError(
                    f"what the server sent expands more than {MAX_EXPANSION} times, the limit"
                )
            file.write(chunk)
