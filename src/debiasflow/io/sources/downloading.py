"""Filling the cache from one mirror, one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import RawIOBase
from typing import IO

from filelock import FileLock

from debiasflow.core.parallel import Progress
from debiasflow.io.sources.cache import CachedFile, Entry, Revision
from debiasflow.io.sources.catalogue import Mirror
from debiasflow.io.sources.errors import DownloadError, WrongDigest
from debiasflow.io.sources.remote_zip import ranged_size, receive_member
from debiasflow.io.sources.server import Server, connect
from debiasflow.io.sources.transfer import refuse_web_page, transfer
from debiasflow.io.sources.unpacking import gunzip, unzip
from debiasflow.io.sources.urls import file_name


def download(mirror: Mirror, refresh: bool, progress: Progress) -> CachedFile:
    with connect(mirror.url) as server:
        if mirror.member and mirror.member_sha256:
            return _member(server, mirror, mirror.member, progress)
        return _whole(server, mirror, refresh, progress)


def _whole(server: Server, mirror: Mirror, refresh: bool, progress: Progress) -> CachedFile:
    entry, pin = Entry(mirror.url), mirror.sha256
    with _locked(entry):
        copy = entry.intact()
        if copy and (copy.sha256 == pin if pin else not refresh):
            return copy
        changed = transfer(server, entry, progress, unless=copy.revision if copy else None)
        if copy and not changed:
            if pin:
                raise WrongDigest(copy.sha256, pin)
            return copy
        with _consuming_partial(entry):
            file, revision = entry.partial, entry.partial_revision()
            # Some servers label a .gz file as encoded, though the compressed file is what was published.
            if revision.gzipped and not file_name(mirror.url).lower().endswith(".gz"):
                gunzip(file, entry.unpacked)
                file = entry.unpacked
            with file.open("rb") as content:
                beginning = content.read(1024)
            if not beginning:
                raise DownloadError("the server sent an empty file")
            refuse_web_page(beginning)
            return entry.keep(file, pin, revision)


def _member(server: Server, mirror: Mirror, member: str, progress: Progress) -> CachedFile:
    entry = Entry(mirror.url, member)
    with _locked(entry):
        if copy := entry.intact(mirror.member_sha256):
            return copy
        whole = Entry(mirror.url).intact(mirror.sha256)
        if not whole and (size := ranged_size(server)):
            archive: IO[bytes] | RawIOBase = receive_member(server, size, member, entry, progress)
        else:
            archive = (whole or _whole(server, mirror, False, progress)).path.open("rb")
        with _consuming_partial(entry), archive:
            unzip(archive, member, entry.unpacked)
            return entry.keep(entry.unpacked, mirror.member_sha256, Revision())


@contextmanager
def _locked(entry: Entry) -> Iterator[None]:
    lock = FileLock(entry.lock)
    # Eviction deletes the folder with its lock file, and may do so just as we open that file.
    while not (lock.is_locked and entry.lock.exists()):
        lock.release()
        entry.folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _consuming_partial(entry: Entry) -> Iterator[None]:
    """Delete the partial file once it is cached or refused. Keep it after Ctrl-C or a full disk."""
    try:
        yield
    except DownloadError:
        entry.discard_partial()
        raise
    finally:
        entry.unpacked.unlink(missing_ok=True)
    entry.discard_partial()
