"""Finds a sentence encoder on the Hub, in a folder or in the store, and notes the digests of its files."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import cast

from debiasflow.core.digests import describe_named, listing_sha256
from debiasflow.core.errors import InputError, OutsideError
from debiasflow.core.files import is_local
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.progress import progress_of
from debiasflow.io.sources.fetching import Source, checked_pin, mirrors_of
from debiasflow.io.sources.hub_addresses import is_hub
from debiasflow.io.sources.mirrors import pin_mismatch
from debiasflow.io.sources.paths import find_path, require_path
from debiasflow.kinds.base import Found
from debiasflow.kinds.encoder.exporting import stored_model
from debiasflow.kinds.encoder.model.folder import ModelFolder, on_disk
from debiasflow.kinds.encoder.model.hub import fetch_snapshot
from debiasflow.kinds.encoder.model.layout import is_model_folder, local_files
from debiasflow.store.version import Version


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
    found = None if spec.startswith("s3://") or mirrors_of(spec) else find_path(spec)
    return found is not None and found[1] is None and is_model_folder(found[0])


def fetch_model(
    spec: str, sha256: str | None = None, offline_ok: bool = False, progress: Progress = no_progress
) -> ModelSource:
    """The arguments are those of `fetch`."""
    pin = checked_pin(sha256)
    if is_hub(spec):
        found = fetch_snapshot(spec, offline_ok, progress, pinned=pin is not None)
        model = ModelSource.of(
            found.folder, f"hf://{found.repository}@{found.commit}", found.commit, found.files
        )
    else:
        folder = require_path(spec)[0]
        model = ModelSource.of(folder, str(folder))
    if pin and model.sha256 != pin:
        raise pin_mismatch(model.origin, pin, model.sha256)
    return replace(model, pinned=pin is not None)


def published_source(version: Version) -> ModelSource:
    """A published model, to be debiased for a further attribute."""
    if not is_local(version.folder):
        raise InputError(
            f"{version.entry.ref} is on S3. Export it with --format model, and pass that folder."
        )
    return replace(ModelSource.of(stored_model(version), version.entry.ref), pinned=True)


def opened(found: Found) -> AbstractContextManager[ModelFolder]:
    """For a command that only runs the model."""
    if found.version:
        return on_disk(stored_model(found.version))
    return nullcontext(model_of(fetch_model(str(found.place), None, True, progress_of("download"))))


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
