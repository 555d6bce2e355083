"""Models on the Hugging Face Hub, through huggingface_hub and its cache."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from debiasflow.core.digests import file_sha256
from debiasflow.core.errors import (
    DebiasflowError,
    InputError,
    OutsideError,
    TransientError,
    is_transient_status,
    is_unknown_host,
)
from debiasflow.core.parallel import Progress
from debiasflow.core.redaction import redact
from debiasflow.core.warning import warn
from debiasflow.io.sources.hub_addresses import split_address
from debiasflow.kinds.encoder.model import layout
from debiasflow.kinds.encoder.model.libraries import require_libraries

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    repository: str
    commit: str
    files: list[str]


def fetch_snapshot(spec: str, offline_ok: bool, progress: Progress, pinned: bool = False) -> Snapshot:
    """Asks the Hub for the revision's commit, and downloads the files that its cache lacks.

    `pinned` says that the caller will check the files' digest, which shows that none is missing.
    """
    repository, revision = split_address(spec)
    require_libraries()
    from huggingface_hub import constants
    from huggingface_hub.utils import disable_progress_bars

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        with disable_progress_bars():
            return _download(repository, revision, progress)
    except DebiasflowError:
        raise
    except Exception as error:
        failure, is_unreachable = _explain(error, spec)
        # A commit never changes, so even a schedule may take it from the cache.
        is_commit = bool(re.fullmatch("[0-9a-f]{40}", revision or ""))
        may_use_cache = is_unreachable and (offline_ok or is_commit)
        if not (cached := _cached(repository, revision, pinned) if may_use_cache else None):
            raise failure from error
    if not is_commit:
        warn(f"The Hub can't be reached, so this is the cached {spec}, at commit {cached.commit[:12]}.")
    return cached


def _download(repository: str, revision: str | None, progress: Progress) -> Snapshot:
    from huggingface_hub import HfApi, hf_hub_download, snapshot_download

    info = HfApi().model_info(repository, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS)
    commit, listed = str(info.sha), {file.rfilename: file for file in info.siblings or []}

    def get(name: str) -> Path:
        return Path(hf_hub_download(repository, name, revision=commit))

    files = layout.model_files(f"hf://{repository}", listed, lambda name: get(name).read_bytes())
    for done, name in enumerate(files, 1):
        path, large_file = get(name), listed[name].lfs
        if large_file and file_sha256(path) != large_file.sha256:
            raise OutsideError(
                f"{name} of hf://{repository} doesn't have the digest that the Hub lists.\n"
                f"Delete {path.resolve()}, and run again."
            )
        progress(done, len(files))
    # This records the revision's commit and the list of its files in the cache, for when the Hub is away.
    latest = Path(snapshot_download(repository, revision=revision, allow_patterns=files))
    return Snapshot(latest.with_name(commit), repository, commit, files)


def _cached(repository: str, revision: str | None, pinned: bool) -> Snapshot | None:
    """Other programs cache only some of a commit's files, and those may load as another model."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    try:
        folder = Path(
            snapshot_download(repository, revision=revision, allow_patterns=[], local_files_only=True)
        )
    except errors.LocalEntryNotFoundError:
        return None
    if pinned:
        return Snapshot(folder, repository, folder.name, layout.local_files(folder))
    problem = f"hf://{repository} can't be downloaded, since the Hub can't be reached, and the cached copy"
    try:
        names = [file.path for file in get_cached_repo_tree(repository, revision=folder.name)]
    except errors.CachedRepoTreeNotFoundError:
        raise OutsideError(
            f"{problem} may lack some files.\nRun once with the Hub in reach, or pin it with --sha256. "
            f"If you know that the copy is whole, give its folder: {folder}"
        ) from None

    def cached(name: str) -> Path:
        if not (folder / name).is_file():
            raise OutsideError(f"{problem} lacks {name}.\nRun once with the Hub in reach.")
        return folder / name

    files = layout.model_files(f"hf://{repository}", names, lambda name: cached(name).read_bytes())
    return Snapshot(folder, repository, folder.name, [name for name in files if cached(name)])


def _explain(error: Exception, spec: str) -> tuple[Exception, bool]:
    """What to raise, and whether the Hub was out of reach."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and hasattr(error.__cause__, "response"):
        error = cast(Exception, error.__cause__)  # the client reports a refused file as a lost connection
    response: Any = getattr(error, "response", None)
    reason = redact(str(error).strip().partition("\n")[0]) or type(error).__name__
    if isinstance(error, errors.RevisionNotFoundError):
        return InputError(f"{spec}: the model has no such branch, tag or commit."), False
    status = getattr(response, "status_code", 0)
    if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
        advice = "Check its name. For a private or gated model, accept its terms and set HF_TOKEN."
        return InputError(f"{spec}: the Hub has no such model, or refuses access to it.\n{advice}"), False
    is_network = type(error).__module__.startswith("http") or isinstance(
        error, errors.HfHubHTTPError | errors.LocalEntryNotFoundError | ConnectionError | TimeoutError
    )
    if not is_network:
        return error, False
    is_lasting = isinstance(error, errors.OfflineModeIsEnabled) or is_unknown_host(error)
    is_busy = response is None or is_transient_status(response.status_code)
    kind = TransientError if is_busy and not is_lasting else OutsideError
    return kind(f"{spec} can't be downloaded: {reason}\nCheck the connection, and run again."), is_busy
