"""Models on the Hugging Face Hub, through huggingface_hub and its cache."""

import re
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants, errors, utils

from debiasflow.core.digests import file_sha256
from debiasflow.core.errors import (
    InputError,
    OutsideError,
    TransientError,
    exception_chain,
    is_transient_status,
    is_unknown_host,
)
from debiasflow.core.progress import progress_of
from debiasflow.core.redaction import redact
from debiasflow.core.warning import warn
from debiasflow.kinds.encoder.model.layout import model_files
from debiasflow.kinds.encoder.model.libraries import reason_of

_TIMEOUT_SECONDS = 30


def fetch_snapshot(repository: str, revision: str | None, offline_ok: bool, is_pinned: bool) -> Path:
    """The model's folder in the Hub's cache, which is named after its commit."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        with utils.disable_progress_bars():
            return _download(repository, revision)
    except Exception as error:
        status = _http_status(error)
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise InputError(
                f"hf://{repository}: the Hub has no such model or revision, or refuses access to it.\n"
                "Check its name. For a private or gated model, accept its terms and set HF_TOKEN."
            ) from error
        if not (status or _is_lost_connection(error)):
            raise
        is_away = not status or is_transient_status(status)
        # A commit never changes, so even a schedule may take it from the cache.
        is_commit = re.fullmatch("[0-9a-f]{40}", revision or "")
        if is_away and (offline_ok or is_commit) and (folder := _cached(repository, revision, is_pinned)):
            if not is_commit:
                warn(f"The Hub can't be reached, so this is the cached hf://{repository}@{folder.name}.")
            return folder
        is_lasting = not is_away or constants.HF_HUB_OFFLINE or is_unknown_host(error)
        raise (OutsideError if is_lasting else TransientError)(
            f"hf://{repository} can't be downloaded: {redact(reason_of(error))}\nCheck the connection, and "
            "run again. A cached copy is used only if it is known to be whole, or is pinned with --sha256."
        ) from error


def _download(repository: str, revision: str | None) -> Path:
    info = hub.HfApi().model_info(
        repository, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS
    )
    large_files = {file.rfilename: file.lfs for file in info.siblings or []}

    def download(name: str) -> Path:
        return Path(hub.hf_hub_download(repository, name, revision=info.sha))

    names = model_files(f"hf://{repository}", large_files, lambda name: download(name).read_bytes())
    progress = progress_of("download")
    for done, name in enumerate(names, 1):
        file = download(name)
        if large_files[name] and file_sha256(file) != large_files[name].sha256:
            raise OutsideError(
                f"{name} of hf://{repository} doesn't have the digest that the Hub lists.\n"
                f"Delete {file.resolve()}, and run again."
            )
        progress(done, len(names))
    # This records the revision's commit and the list of its files in the cache, for when the Hub is away.
    latest = Path(hub.snapshot_download(repository, revision=revision, allow_patterns=names))
    return latest.with_name(info.sha)


def _cached(repository: str, revision: str | None, is_pinned: bool) -> Path | None:
    """None unless it is whole. Other programs cache only some files, which may load as another model."""
    try:
        folder = Path(
            hub.snapshot_download(repository, revision=revision, allow_patterns=[], local_files_only=True)
        )
        if is_pinned:  # the digest will show whether a file is missing
            return folder
        listed = [file.path for file in hub.get_cached_repo_tree(repository, revision=folder.name)]
        names = model_files(f"hf://{repository}", listed, lambda name: (folder / name).read_bytes())
    except (FileNotFoundError, errors.CachedRepoTreeNotFoundError):
        return None
    return folder if all((folder / name).is_file() for name in names) else None


def _http_status(error: Exception) -> int | None:
    """The client reports a refused file as a lost connection, and gives the answer as its cause."""
    responses = [getattr(cause, "response", None) for cause in exception_chain(error)]
    return next((response.status_code for response in responses if response is not None), None)


def _is_lost_connection(error: Exception) -> bool:
    is_from_httpx = type(error).__module__.startswith("http")
    return is_from_httpx or isinstance(error, errors.LocalEntryNotFoundError | ConnectionError | TimeoutError)
