"""Finds a sentence encoder on the Hub, in a folder or in the store, and notes the digests of its files."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from debiasflow.core.digests import describe_named, listing_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import is_local
from debiasflow.io.sources.addresses import is_hub, split_hub
from debiasflow.io.sources.fetching import Source, checked_pin, mirrors_of, pin_mismatch
from debiasflow.io.sources.paths import find_path, require_path
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.layout import is_model_folder, local_files
from debiasflow.kinds.encoder.model.libraries import require_libraries
from debiasflow.store.version import MODEL, Version

# Among a version's word lists. The underscore keeps it from being read as an attribute's.
KEEP_PHRASES = "_keep_phrases.json"


@dataclass(frozen=True)
class ModelSource(Source):
    """A sentence encoder's folder. `sha256` is that of a listing of its files, like `sha256sum`'s."""

    commit: str | None  # on the Hub
    files: dict[str, str] = field(hash=False)  # each one's SHA-256

    @classmethod
    def of(cls, folder: Path, origin: str, commit: str | None = None, pinned: bool = False) -> "ModelSource":
        files = {name: file["sha256"] for name, file in describe_named(folder, local_files(folder)).items()}
        return cls(
            folder,
            None,
            listing_sha256(files),
            origin,
            served_by=None,
            pinned=pinned,
            commit=commit,
            files=files,
        )


def is_model(spec: str) -> bool:
    """Whether `spec` names a sentence encoder, on the Hub or in a local folder."""
    if is_hub(spec):
        return True
    located = None if spec.startswith("s3://") or mirrors_of(spec) else find_path(spec)
    if not located:
        return False
    path, archive_member = located
    return archive_member is None and is_model_folder(path)


def fetch_model(spec: str, sha256: str | None = None, offline_ok: bool = False) -> ModelSource:
    """The arguments are those of `fetch`."""
    require_libraries()
    pin, commit = checked_pin(sha256), None
    if is_hub(spec):
        from debiasflow.kinds.encoder.model.hub import fetch_snapshot

        repository, revision = split_hub(spec)
        folder = fetch_snapshot(repository, revision, offline_ok, is_pinned=bool(pin))
        commit, origin = folder.name, f"hf://{repository}@{folder.name}"
    else:
        folder = require_path(spec)[0]
        origin = str(folder)
    model = ModelSource.of(folder, origin, commit, pinned=bool(pin))
    if pin and model.sha256 != pin:
        raise pin_mismatch(origin, pin, model.sha256)
    return model


def published_source(version: Version) -> ModelSource:
    """A published model, to be debiased for a further attribute."""
    if not is_local(version.folder):
        raise InputError(
            f"{version.entry.ref} is on S3. Export it with --format model, and pass that folder."
        )
    return ModelSource.of(version.checked(MODEL), version.entry.ref, pinned=True)


@lru_cache(maxsize=1)
def model_of(source: Source) -> ModelFolder:
    """Each step needs the tokenizer, which can take seconds to load. Changed files are another source."""
    return ModelFolder(source.path)
