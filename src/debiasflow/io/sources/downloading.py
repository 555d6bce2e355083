"""Fills the cache from one mirror, one process at a time. Only a verified file enters it."""

import gzip
import io
import os
import struct
import zipfile
import zlib
from collections.abc import Callable
from typing import IO

import httpx
from filelock import FileLock

from debiasflow.core.digests import file_sha256
from debiasflow.core.http import http_client
from debiasflow.core.parallel import Progress
from debiasflow.io.sources.cache import CachedFile, UrlCache
from debiasflow.io.sources.catalogue import Mirror
from debiasflow.io.sources.transfer import DownloadError, read_tail, refuse_web_page, transfer

# Embeddings as text expand about threefold.
_MAX_EXPANSION = 100
# Holds the longest comment that a zip can end in, and the directory of hundreds of members.
_ZIP_TAIL = 1 << 17

# Given what was received, opens the content inside it.
Unpacker = Callable[[IO[bytes]], IO[bytes] | io.BufferedIOBase]


class WrongDigest(DownloadError):
    def __init__(self, actual: str, pin: str) -> None:
        super().__init__(f"its SHA-256 is {actual}, but {pin} is pinned")
        self.actual = actual


def download(mirror: Mirror, progress: Progress) -> CachedFile:
    """A file without a pin is downloaded only if the server's has changed."""
    cache = UrlCache(mirror.url, mirror.pinned_member)
    cache.folder.mkdir(parents=True, exist_ok=True)
    os.utime(cache.folder)  # so that no other process evicts it
    with FileLock(cache.lock), http_client() as client:
        copy = cache.find(mirror.digest)
        if copy and mirror.digest:  # another process fetched it while this one waited
            return copy
        try:
            if mirror.pinned_member:
                unpack = _transfer_member(client, mirror.url, mirror.pinned_member, cache, progress)
                return _keep(cache, mirror.digest, unpack)
            changed = transfer(client, mirror.url, cache, progress, unless=copy.revision if copy else None)
            if copy and not changed:
                return copy
            # Some servers label a .gz file as encoded, though the compressed file is what was published.
            if cache.partial_revision().gzipped and not cache.name.lower().endswith(".gz"):
                return _keep(cache, mirror.digest, lambda file: gzip.GzipFile(fileobj=file))
            return _keep(cache, mirror.digest)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, KeyError) as error:
            cache.discard_partial()
            raise DownloadError(f"the server sent an archive that can't be read ({error})") from None


def _transfer_member(
    client: httpx.Client, url: str, member: str, cache: UrlCache, progress: Progress
) -> Unpacker:
    """Fetch only the member's part of a zip, if the server allows that."""
    if not (tail := read_tail(client, url, _ZIP_TAIL)):
        transfer(client, url, cache, progress)
        return lambda file: zipfile.ZipFile(file).open(member)
    tail_start, tail_bytes = tail
    # zipfile needs only the directory at the end, and counts its offsets from the first byte that it has.
    # That holds for a zip of under 4 GB, which all those with pinned members are.
    directory = zipfile.ZipFile(io.BytesIO(tail_bytes))
    info = directory.getinfo(member)
    later = [
        other.header_offset for other in directory.infolist() if other.header_offset > info.header_offset
    ]
    span = range(tail_start + info.header_offset, tail_start + min(later, default=len(tail_bytes)))
    transfer(client, url, cache, progress, span)

    def unpack(file: IO[bytes]) -> io.BufferedIOBase:
        # The member's header ends with the lengths of the two fields that lie between it and the content.
        file.seek(sum(struct.unpack("<26xHH", file.read(30))), os.SEEK_CUR)
        return zipfile.ZipExtFile(file, "r", info)

    return unpack


def _keep(cache: UrlCache, pin: str | None, unpack: Unpacker | None = None) -> CachedFile:
    """The partial file goes once it is cached or refused. It stays after Ctrl-C or a full disk."""
    unpacked = cache.folder / "unpacked"
    file = unpacked if unpack else cache.partial
    try:
        if unpack:
            with cache.partial.open("rb") as packed, unpack(packed) as content, unpacked.open("wb") as target:
                while chunk := content.read(1 << 20):
                    if target.tell() > _MAX_EXPANSION * cache.partial_size():
                        raise DownloadError(f"what the server sent expands more than {_MAX_EXPANSION} times")
                    target.write(chunk)
        with file.open("rb") as content:
            if not (beginning := content.read(1024)):
                raise DownloadError("the server sent an empty file")
        refuse_web_page(beginning)
        digest = file_sha256(file)
        if pin and digest != pin:
            raise WrongDigest(digest, pin)
        copy = cache.keep(file, digest, cache.partial_revision())
    except DownloadError:
        cache.discard_partial()
        raise
    finally:
        unpacked.unlink(missing_ok=True)
    cache.discard_partial()
    return copy
