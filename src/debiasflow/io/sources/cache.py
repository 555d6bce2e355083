"""Downloads on disk. A file is cached once it has a record of its digest, which is written last."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from debiasflow.core.cache import cache_folder
from debiasflow.core.digests import bytes_sha256, file_sha256
from debiasflow.core.files import atomic_write, json_bytes, remove
from debiasflow.io.sources.errors import WrongDigest
from debiasflow.io.sources.names import safe_file_name
from debiasflow.io.sources.urls import file_name, without_login

LOCK = "lock"
RECORD = "record.json"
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
    def validator(self) -> str | None:
        return self.etag or self.modified

    @property
    def is_exact(self) -> bool:
        """Whether equal revisions mean equal bytes, as resuming needs. A weak ETag doesn't promise that."""
        return self.validator is not None and not self.validator.startswith("W/")

    def matches(self, other: "Revision") -> bool:
        same_size = None in (self.size, other.size) or self.size == other.size
        same_version = self.validator is not None and self.validator == other.validator
        return same_version and same_size and self.gzipped == other.gzipped


@dataclass(frozen=True)
class CachedFile:
    path: Path
    sha256: str
    revision: Revision


def downloads_folder() -> Path:
    return cache_folder() / "downloads"


class Entry:
    """The folder for one URL, or for one member unpacked from it. Hold `lock` to change it."""

    def __init__(self, url: str, member: str | None = None) -> None:
        self._name = safe_file_name(member or file_name(url))
        # The login stays out of the key, where a short password could be found by trial.
        # The query stays in it: nothing tells a signature from a parameter that selects the file.
        key = bytes_sha256(json_bytes([without_login(url), member]))[:24]
        self.folder = downloads_folder() / f"{self._name}-{key}"
        self.lock = self.folder / LOCK
        self.partial = self.folder / "partial"
        self.unpacked = self.folder / "unpacked"
        self._record = self.folder / RECORD
        self._partial_record = self.folder / "partial.json"

    def recorded(self) -> CachedFile | None:
        """The file that the record names. Its content is not checked."""
        try:
            record = json.loads(self._record.read_bytes())
            copy = CachedFile(self._place(record["sha256"]), record["sha256"], Revision(**record["stamp"]))
        except _UNREADABLE:
            return None
        return copy if copy.path.is_file() else None

    def intact(self, pin: str | None = None) -> CachedFile | None:
        """The cached file, if it still has its recorded digest. This marks the entry as in use."""
        copy = self.recorded()
        if copy is None or pin not in (None, copy.sha256):
            return None
        try:
            os.utime(self._record)
        except FileNotFoundError:  # another process is evicting it
            return None
        except OSError:  # a read-only cache can still be used
            pass
        try:
            return copy if file_sha256(copy.path) == copy.sha256 else None
        except FileNotFoundError:  # another process has just replaced it
            return None

    def keep(self, file: Path, pin: str | None, revision: Revision) -> CachedFile:
        """Verify `file`, then move it into place. The earlier copy goes only after that."""
        digest = file_sha256(file)
        if pin and digest != pin:
            raise WrongDigest(digest, pin)
        path = self._place(digest)
        path.parent.mkdir(exist_ok=True)
        file.replace(path)
        _link_to_duplicate(path, digest)
        with atomic_write(self._record) as scratch:
            scratch.write_bytes(json_bytes({"sha256": digest, "stamp": asdict(revision)}))
        for earlier in self.folder.iterdir():
            if earlier.is_dir() and earlier != path.parent:
                remove(earlier)
        return CachedFile(path, digest, revision)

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

    def discard_partial(self) -> None:
        remove(self._partial_record)
        remove(self.partial)

    def _place(self, digest: str) -> Path:
        # The digest is in the path, so a run that holds the path never reads a later version as its own.
        return self.folder / digest[:16] / self._name


def _link_to_duplicate(path: Path, digest: str) -> None:
    """Share disk space with an identical download, as from the same URL with another signature."""
    link = path.parent.with_name("link")
    with suppress(OSError):  # without hard links, both copies stay
        other = next((file for file in downloads_folder().glob(f"*/{digest[:16]}/*") if file != path), None)
        if other:
            link.unlink(missing_ok=True)
            link.hardlink_to(other)
            if file_sha256(link) == digest:
                link.replace(path)
    link.unlink(missing_ok=True)
