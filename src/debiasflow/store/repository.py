"""Opens a store, and finds versions in it. A store is a folder or an S3 prefix, given by its `place`."""

import os
from contextlib import suppress
from pathlib import Path

from debiasflow.core.arguments import Place
from debiasflow.core.errors import DebiasflowError, InputError, IntegrityError
from debiasflow.core.files import is_local, locate
from debiasflow.core.warning import warn
from debiasflow.io.sources.catalogue import CATALOGUE
from debiasflow.store.backend import children, exists
from debiasflow.store.log import Log, entry_file
from debiasflow.store.names import DEFAULT_STORE, LOG, RUN_FOLDER, RUNS, Ref, commit_marker, is_name
from debiasflow.store.signing import require_signatures
from debiasflow.store.version import MANIFEST, Version


def store_root(place: Place) -> Path:
    """The store's absolute path. Raises if no store could be there."""
    root = locate(place)
    # Not quoted, since a URL may hold a credential.
    if not str(place) or ("://" in str(place) and is_local(root)):
        raise InputError("A store is a folder or an s3:// prefix.")
    if is_local(root) and root.is_file():
        raise InputError(f"{root} is a file. A store is a folder or an s3:// prefix.")
    return root.absolute() if is_local(root) else root


def read_log(place: Place) -> Log:
    """Raises if the log is damaged, or if it is gone from a store that had one."""
    root = store_root(place)
    log = Log.read(root).require_sound()
    if log.entries or not (runs := committed_folders(root)):
        return log
    # The first commit may have come in between.
    if (log := Log.read(root).require_sound()).entries:
        return log
    raise IntegrityError(
        f"The log of {root} is missing or empty, but runs/ holds finished runs ({len(runs)}). "
        "Without the log, their version numbers and aliases are unknown.\n"
        "Restore log/ from a backup. To start again at version 1, move runs/ out of the store."
    )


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


def require_store(root: Path) -> None:
    """A mistyped place must not pass for an empty store."""
    if not (root.is_dir() if is_local(root) else children(root)):
        raise InputError(f"There is no store at {root}. Is --store right? `debiasflow run` makes a new one.")


def has_log(root: Path) -> bool:
    """On disk, the first run makes the folder. S3 has no empty ones."""
    return bool(children(root / LOG)) or (is_local(root) and (root / LOG).is_dir())


def committed_folders(root: Path) -> list[Path]:
    """The run folders that were committed, judged without the log."""
    return [
        folder
        for folder in children(root / RUNS)
        if RUN_FOLDER.fullmatch(folder.name)
        and exists(folder / MANIFEST)
        and not exists(commit_marker(root, folder.name))
        and exists(folder / MANIFEST)  # a failed run removes its folder, and then its marker
    ]


def enclosing_store(path: Path) -> Path | None:
    """The root of the store whose log or runs hold `path`, if there is one."""
    roots = (folder.parent for folder in path.parents if folder.name in (LOG, RUNS))
    return next((root for root in roots if (root / LOG / entry_file(1)).is_file()), None)
