"""Fills the cache from one mirror, one process at a time. Only a verified file enters it."""

import gzip
import io
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable
from typing import IO

import httpx
from filelock import FileLock

from debiasflow.core.digests import file_sha256
from debiasflow.core.errors import OutsideError, TransientError
from debiasflow.core.http import http_client
from debiasflow.core.parallel import Progress
from debiasflow.io.sources.cache import CachedFile, UrlCache
from debiasflow.io.sources.catalogue import Mirror
from debiasflow.io.sources.transfer import read_tail, transfer

# Embeddings as text expand about threefold.
_MAX_EXPANSION = 100
# Holds the longest comment that a zip can end in, and the directory of hundreds of members.
_ZIP_TAIL = 1 << 17
# A tag followed by numbers is not HTML: it is the first word of an embedding file.
_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?!\S+[ \t]+-?\d)<(?:!doctype|!--|\?xml|html|head|body|meta|script|title)", re.I
)

# Given what was received, opens the content inside it.
Unpacker = Callable[[IO[bytes]], IO[bytes] | io.BufferedIOBase]


class WrongDigestError(OutsideError):
    """The server sent a whole file, but not the pinned one."""


def download(mirror: Mirror, progress: Progress) -> CachedFile:
    """A file without a pin is downloaded only if the server's has changed. Errors are as in `transfer`."""
    cache = UrlCache(mirror.url, mirror.extracted)
    cache.folder.mkdir(parents=True, exist_ok=True)
    os.utime(cache.folder)  # so that no other process evicts it
    with FileLock(cache.lock), http_client() as client:
        while True:
            received = cache.partial_size()
            try:
                return _fill(cache, client, mirror, progress)
            except TransientError:
                if cache.partial_size() <= received:  # a download that gets further goes on
                    raise
            except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, KeyError) as error:
                cache.discard_partial()
                raise OutsideError(f"the server sent an archive that can't be read ({error})") from None


def _fill(cache: UrlCache, client: httpx.Client, mirror: Mirror, progress: Progress) -> CachedFile:
    copy = cache.find(mirror.sha256)
    if copy and mirror.sha256:  # another process fetched it while this one waited
        return copy
    if mirror.extracted:
        unpack = _transfer_member(client, mirror.url, mirror.extracted, cache, progress)
        return _keep(cache, mirror.sha256, unpack)
    changed = transfer(client, mirror.url, cache, progress, unless=copy.revision if copy else None)
    if copy and not changed:
        return copy
    # Some servers label a .gz file as encoded, though the compressed file is what was published.
    if cache.partial_revision().gzipped and not cache.name.lower().endswith(".gz"):
        return _keep(cache, mirror.sha256, lambda file: gzip.GzipFile(fileobj=file))
    return _keep(cache, mirror.sha256)


def _transfer_member(
    client: httpx.Client, url: str, member: str, cache: UrlCache, progress: Progress
) -> Unpacker:
    """Fetch only the member's part of a zip, if the server allows that."""
    if not (tail := read_tail(client, url, _ZIP_TAIL)):
        transfer(client, url, cache, progress)
        return lambda file: zipfile.ZipFile(file).open(member)
    tail_start, tail_bytes = tail
    # zipfile needs only the directory at the end, and counts its offsets from the first byte that it has.
    # That holds for a zip of under 4 GB, which all those with extracted members are.
    directory = zipfile.ZipFile(io.BytesIO(tail_bytes))
    info = directory.getinfo(member)
    offsets = [other.header_offset for other in directory.infolist()]
    end = min((offset for offset in offsets if offset > info.header_offset), default=len(tail_bytes))
    transfer(client, url, cache, progress, range(tail_start + info.header_offset, tail_start + end))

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
                        raise OutsideError(f"what the server sent expands more than {_MAX_EXPANSION} times")
                    target.write(chunk)
        with file.open("rb") as content:
            beginning = content.read(1024)
        if not beginning or _WEB_PAGE.match(beginning):
            raise OutsideError(
                "the server sent an HTML page or nothing; it may want a login or a direct link"
            )
        digest = file_sha256(file)
        if pin and digest != pin:
            raise WrongDigestError(f"its SHA-256 is {digest}, but {pin} is pinned")
        copy = cache.keep(file, digest, cache.partial_revision())
    except OutsideError:
        cache.discard_partial()
        raise
    finally:
        unpacked.unlink(missing_ok=True)
    cache.discard_partial()
    return copy
