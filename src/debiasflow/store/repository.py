"""Opens a store, and finds versions in it. A store is a folder or an S3 prefix, given by its `place`."""

import os
from contextlib import suppress
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import DebiasflowError, InputError, IntegrityError
from debiasflow.core.files import is_local, locate
from debiasflow.core.warning import warn
from debiasflow.io.sources.catalogue import CATALOGUE
from debiasflow.store.backend import child_names, exists
from debiasflow.store.log import Log
from debiasflow.store.names import DEFAULT_STORE, LOG, RUN_FOLDER, RUNS, Ref, commit_marker, is_name
from debiasflow.store.signing import require_signatures
from debiasflow.store.version import MANIFEST, Version


def store_root(place: Place) -> Path:
    """The store's absolute path. Raises if no store could be there."""
    root = locate(place)
    # Not quoted, since a URL may hold a credential.
    if not str(place) or (is_local(root) and ("://" in str(place) or root.is_file())):
        raise InputError("A store is a folder or an s3:// prefix, not a file or another kind of address.")
    return root.absolute() if is_local(root) else root


def read_log(place: Place) -> Log:
    """Raises if the log is damaged, or if it is gone from a store that had one."""
    log = Log.read(store_root(place))
    if log.faults:
        raise IntegrityError(
            f"The store's log is damaged ({log.faults[0]}).\n"
            "Run `debiasflow verify` for the full list, and restore those files from a backup."
        )
    if is_lost(log):
        raise IntegrityError(
            f"The log of {log.root} is missing or empty, but runs/ holds finished runs.\n"
            "Restore log/ from a backup. To start again at version 1, move runs/ out of the store."
        )
    return log


def is_lost(log: Log) -> bool:
    """Whether the log is empty, although a run was committed."""
    if log.digests or not any(_was_committed(log.root, run) for run in run_folders(log.root)):
        return False
    return not Log.read(log.root).digests  # the first commit may have come in between


def find_version(place: Place, ref: str, allowed_signers: Place | None = None) -> Version:
    """With `allowed_signers`, the log that `ref` is looked up in must be signed by them."""
    log = read_log(place)
    version = version_in(log, Ref.parse(ref))
    if allowed_signers is not None:
        require_signatures(log, allowed_signers, version.entry.run)
    return version


def latest_version(place: Place, name: str) -> Version | None:
    log = read_log(place)
    entries = log.versions(name)
    return Version.of(entries[-1], log) if entries else None


def version_in(log: Log, ref: Ref) -> Version:
    if not log.entries:
        require_store(log.root)
    named = Version.of(log.resolve(ref), log)
    if ref.sha256 is None:
        return named
    for entry in [named.entry] if ref.selector else reversed(log.versions(ref.name)):
        if (version := Version.of(entry, log)).sha256 == ref.sha256:
            return version
    raise IntegrityError(
        f"The pin is {ref.sha256}, but {named.entry.ref} has the SHA-256 {named.sha256}."
        + ("" if ref.selector else " No earlier version matches either.")
    )


def published_version(source: str, place: Place) -> Version | None:
    """The version that a SOURCE names, if any. A catalogue name or an existing path wins over a bare name."""
    name, at, _ = source.partition("@")
    # Path.exists raises on a name that is too long to exist.
    if source in CATALOGUE or not is_name(name) or os.path.exists(source):  # noqa: PTH110
        return None
    return find_version(place, source) if at else latest_version(place, name)


def version_to_read(source: str, place: str | None) -> Version | None:
    """Like `published_version`, for a command that only reads its SOURCE.

    A run of glove.6B.50d publishes under that same name. Naming a store says that the version is meant.
    """
    if source not in CATALOGUE:
        return published_version(source, place or DEFAULT_STORE)
    if place:
        return latest_version(place, source)
    with suppress(DebiasflowError):  # reading the original doesn't need a sound store
        if latest_version(DEFAULT_STORE, source):
            message = f"Reading the publisher's original {source}. Your debiased version is {source}@latest."
            warn(message, stacklevel=2)
    return None


def require_store(root: Path, may_be_unused: bool = True) -> None:
    """A mistyped place must not pass for an empty store. An unused one is a folder without log or runs."""
    if has_log(root) or run_folders(root):
        return
    if not (may_be_unused and (root.is_dir() if is_local(root) else child_names(root))):
        raise InputError(f"There is no store at {root}. Is --store right? `debiasflow run` makes a new one.")


def has_log(root: Path) -> bool:
    """On disk, the first run makes the folder. S3 has no empty ones."""
    return (root / LOG).is_dir() if is_local(root) else bool(child_names(root / LOG))


def run_folders(root: Path) -> list[str]:
    return list(filter(RUN_FOLDER.fullmatch, child_names(root / RUNS)))


def _was_committed(root: Path, run: str) -> bool:
    """Judged without the log. A failed run removes its folder and then its marker, hence the second look."""
    manifest = root / RUNS / run / MANIFEST
    return exists(manifest) and not exists(commit_marker(root, run)) and exists(manifest)
