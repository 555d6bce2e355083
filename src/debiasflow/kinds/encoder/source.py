"""Finds a sentence encoder on the Hub, in a folder or in the store, and notes the digests of its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import cast

from debiasflow.core.digests import describe_named, listing_sha256
from debiasflow.core.errors import InputError, IntegrityError, OutsideError
from debiasflow.core.files import is_local
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.progress import progress_of
from debiasflow.io.sources.fetching import Source, checked_pin, mirrors_of
from debiasflow.io.sources.hub_addresses import is_hub, split_address
from debiasflow.io.sources.mirrors import pin_mismatch
from debiasflow.io.sources.paths import find_path, require_path
from debiasflow.kinds.encoder.model.folder import ModelFolder, on_disk
from debiasflow.kinds.encoder.model.hub import fetch_snapshot
from debiasflow.kinds.encoder.model.layout import is_model_folder, local_files
from debiasflow.kinds.encoder.model.libraries import require_libraries
from debiasflow.kinds.targets import Target
from debiasflow.store.version import MODEL, Version

# Among a version's word lists. The underscore keeps it from being read as an attribute's.
KEEP_PHRASES = "_keep_phrases.json"


@dataclass(frozen=True)
class ModelSource(Source):
    """A sentence encoder's folder. `sha256` is that of a listing of its files, like `sha256sum`'s."""

    commit: str | None  # on the Hub
    files: dict[str, str]  # each one's SHA-256

    @classmethod
    def of(
        cls, folder: Path, origin: str, commit: str | None = None, names: list[str] | None = None
    ) -> "ModelSource":
        described = describe_named(folder, names or local_files(folder))
        files = {name: file["sha256"] for name, file in described.items()}
        return cls(folder, None, listing_sha256(files), origin, None, False, commit, files)


def is_model(spec: str) -> bool:
    """Whether `spec` names a sentence encoder, on the Hub or in a local folder."""
    if is_hub(spec):
        return True
    located = None if spec.startswith("s3://") or mirrors_of(spec) else find_path(spec)
    if not located:
        return False
    path, archive_member = located
    return archive_member is None and is_model_folder(path)


def check_address(target: Target) -> None:
    """Refuses a source that can't be there, without reading it."""
    if is_hub(str(target.place)):
        split_address(str(target.place))
    elif not target.version:
        require_path(str(target.place))
    require_libraries()


def fetch_model(
    spec: str, sha256: str | None = None, offline_ok: bool = False, progress: Progress = no_progress
) -> ModelSource:
    """The arguments are those of `fetch`."""
    pin = checked_pin(sha256)
    if is_hub(spec):
        snapshot = fetch_snapshot(spec, offline_ok, progress, pinned=pin is not None)
        model = ModelSource.of(
            snapshot.folder, f"hf://{snapshot.repository}@{snapshot.commit}", snapshot.commit, snapshot.files
        )
    else:
        folder = require_path(spec)[0]
        model = ModelSource.of(folder, str(folder))
    if pin and model.sha256 != pin:
        raise pin_mismatch(model.origin, pin, model.sha256)
    return replace(model, pinned=pin is not None)


def stored_model(version: Version) -> Path:
    """The checked folder. Any added file may change what a library loads from it."""
    if added := [name for name in version.added(MODEL) if not name.rpartition("/")[2].startswith(".")]:
        raise IntegrityError(
            f"{version.entry.ref} has a file that it was not published with (added: {added[0]}).\n"
            "Move that file out of the store."
        )
    return version.checked(MODEL)


def published_source(version: Version) -> ModelSource:
    """A published model, to be debiased for a further attribute."""
    if not is_local(version.folder):
        raise InputError(
            f"{version.entry.ref} is on S3. Export it with --format model, and pass that folder."
        )
    return replace(ModelSource.of(stored_model(version), version.entry.ref), pinned=True)


@contextmanager
def opened(target: Target) -> Iterator[tuple[ModelFolder, ModelSource]]:
    """For a command that only runs the model."""
    if target.version:
        with on_disk(stored_model(target.version)) as folder:
            yield folder, ModelSource.of(folder.path, target.version.entry.ref)
    else:
        source = fetch_model(str(target.place), None, True, progress_of("download"))
        yield model_of(source), source


def model_of(source: Source) -> ModelFolder:
    return _opened(source.path, source.sha256, tuple(cast(ModelSource, source).files))


@lru_cache(maxsize=1)
def _opened(path: Path, sha256: str, names: tuple[str, ...]) -> ModelFolder:
    """Each step needs the tokenizer, which can take seconds to load. Changed files have another digest."""
    return ModelFolder(path, names)


def require_unchanged(source: Source) -> None:
    """A training job may save into the folder while a run reads it."""
    if ModelSource.of(source.path, source.origin).sha256 != source.sha256:
        raise OutsideError(f"{source.origin} changed while it was being read. Run again once it is complete.")
