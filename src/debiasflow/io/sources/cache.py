"""Downloads on disk. Each URL has a folder, and a file is hashed again whenever it is taken from one."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit

from debiasflow.core.cache import cache_folder
from debiasflow.core.digests import bytes_sha256, file_sha256
from debiasflow.core.files import files_under, json_bytes, remove
from debiasflow.io.sources.addresses import file_name, safe_file_name

MAX_BYTES = 20 * 10**9
_MAX_UNUSED_SECONDS = 30 * 24 * 3600
# A run reads its download without a lock, so a folder counts as in use for this long after each use.
_IN_USE_SECONDS = 24 * 3600
# What reading a record that is absent or damaged can raise.
_UNREADABLE = (FileNotFoundError, ValueError, TypeError, KeyError)


@dataclass(frozen=True)
class Revision:
    """How a server described one version of a file. `modified` stands in for a missing `etag`."""

    etag: str | None = None
    modified: str | None = None
    size: int | None = None
    gzipped: bool = False

    @property
    def validator(self) -> str:
        return self.etag or self.modified or ""

    def matches(self, other: "Revision") -> bool:
        same_size = None in (self.size, other.size) or self.size == other.size
        same_version = self.validator != "" and self.validator == other.validator
        return same_version and same_size and self.gzipped == other.gzipped


@dataclass(frozen=True)
class CachedFile:
    path: Path
    sha256: str
    revision: Revision = Revision()


class UrlCache:
    """The folder for one URL, or for one member unpacked from it. Hold `lock` to change it."""

    def __init__(self, url: str, member: str | None = None) -> None:
        self.name = safe_file_name(member or file_name(url))
        # The login stays out of the key, where a short password could be found by trial.
        parts = urlsplit(url)
        without_login = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        key = bytes_sha256(json_bytes([without_login, member]))[:24]
        self.folder = _downloads_folder() / f"{self.name}-{key}"
        self.lock = self.folder / "lock"
        self.partial = self.folder / "partial"
        self._record = self.folder / "record.json"
        self._partial_record = self.folder / "partial.json"

    def find(self, sha256: str | None = None) -> CachedFile | None:
        """The file with this digest, from whichever URL. Without a digest, this URL's latest download."""
        revision = Revision()
        if sha256 is None:
            try:
                record = json.loads(self._record.read_bytes())
                sha256, revision = str(record["sha256"]), Revision(**record["stamp"])
            except _UNREADABLE:
                return None
        for path in _downloads_folder().glob(f"*/{sha256[:16]}/{self.name}"):
            for folder in (self.folder, path.parents[1]):
                with suppress(OSError):  # a read-only cache can still be used
                    os.utime(folder)
            with suppress(FileNotFoundError):  # another process has just replaced it
                if file_sha256(path) == sha256:
                    return CachedFile(path, sha256, revision)
        return None

    def keep(self, file: Path, sha256: str, revision: Revision) -> CachedFile:
        """Make `file` this URL's latest download. A URL that differs only in its signature shares it."""
        duplicate = self.find(sha256)
        # The digest is in the path, so a run that holds the path never reads a later version as its own.
        path = duplicate.path if duplicate else self.folder / sha256[:16] / self.name
        if not duplicate:
            path.parent.mkdir(exist_ok=True)
            file.replace(path)
        self._record.write_bytes(json_bytes({"sha256": sha256, "stamp": asdict(revision)}))
        for earlier in self.folder.iterdir():
            if earlier.is_dir() and earlier != path.parent:
                remove(earlier)
        return CachedFile(path, sha256, revision)

    def partial_size(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    def partial_revision(self) -> Revision:
        try:
            return Revision(**json.loads(self._partial_record.read_bytes()))
        except _UNREADABLE:
            return Revision()

    def begin_partial(self, revision: Revision) -> None:
        # Emptied first, so that no crash leaves old bytes under a new revision.
        self.partial.write_bytes(b"")
        self._partial_record.write_bytes(json_bytes(asdict(revision)))
        _evict_downloads()  # only once a server answers, so that a machine without a network keeps its cache

    def discard_partial(self) -> None:
        remove(self._partial_record)
        remove(self.partial)


def _evict_downloads() -> None:
    """Delete the folders that are long unused, and the least recently used of those beyond `MAX_BYTES`."""
    last_uses = {}
    for folder in _downloads_folder().glob("*/"):
        with suppress(FileNotFoundError):  # another process is evicting too
            last_uses[folder] = folder.stat().st_mtime
    total = 0
    for folder in sorted(last_uses, key=last_uses.__getitem__, reverse=True):
        with suppress(OSError):  # it may be another user's
            total += sum(file.stat().st_size for file in files_under(folder))
            unused = time.time() - folder.stat().st_mtime
            if unused > (_IN_USE_SECONDS if total > MAX_BYTES else _MAX_UNUSED_SECONDS):
                remove(folder)


def _downloads_folder() -> Path:
    return cache_folder() / "downloads"
