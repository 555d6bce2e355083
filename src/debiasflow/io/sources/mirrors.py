"""Getting a source from the cache, or else from the first mirror that delivers it."""

from collections.abc import Sequence
from dataclasses import replace

from debiasflow.core.errors import InputError, OutsideError, TransientError
from debiasflow.core.parallel import Progress
from debiasflow.core.warning import warn
from debiasflow.io.sources.cache import CachedFile, Entry
from debiasflow.io.sources.catalogue import Mirror
from debiasflow.io.sources.errors import DownloadError, ServerUnavailable, WrongDigest
from debiasflow.io.sources.names import safe_file_name
from debiasflow.io.sources.urls import file_name, public


def fetch_from_mirrors(
    origin: str,
    mirrors: Sequence[Mirror],
    pin: str | None,
    refresh: bool,
    offline_ok: bool,
    progress: Progress,
) -> tuple[Mirror, CachedFile]:
    """The mirror that served, with the user's `pin` as its digest, and its verified copy."""
    candidates = [mirror for mirror in mirrors if not pin or mirror.digest in (None, pin)]
    if pin and not candidates:
        raise pin_mismatch(origin, pin, " or ".join(str(mirror.digest) for mirror in mirrors))
    errors: dict[Mirror, DownloadError] = {}
    # Mirrors differ, so the one that served before goes first: the source stays the same from run to run.
    for listed in sorted(candidates, key=is_cached, reverse=True):
        mirror = listed if listed.digest else replace(listed, sha256=pin)
        try:
            return mirror, _copy_from(mirror, refresh, progress)
        except DownloadError as error:
            errors[listed] = error
            if (
                offline_ok
                and isinstance(error, ServerUnavailable)
                and (copy := _entry(mirror).intact(mirror.digest))
            ):
                message = f"{public(mirror.url)}: {error}. Using the cached copy, which may be out of date."
                warn(message, stacklevel=2)
                return mirror, copy
    # Where the catalogue has the same pin, other bytes are the server's fault and not the user's.
    if pin and not any(mirror.digest for mirror in candidates):
        for mirror, failure in errors.items():
            if (found := _digest_seen(mirror, failure)) and found != pin:
                raise pin_mismatch(origin, pin, found)
    raise _download_failure(origin, errors)


def is_cached(mirror: Mirror) -> bool:
    """Whether the cache has a record of the file. Its content is not checked."""
    entries = [(Entry(mirror.url), mirror.sha256), (_entry(mirror), mirror.digest)]
    return any((copy := entry.recorded()) and pin in (None, copy.sha256) for entry, pin in entries)


def pin_mismatch(origin: str, pin: str, found: str) -> InputError:
    return InputError(
        f"{origin}: its SHA-256 is {found}, but {pin} is pinned.\n"
        "The source has changed, or the pin is another file's. If the source is right, pin its digest."
    )


def _entry(mirror: Mirror) -> Entry:
    return Entry(mirror.url, mirror.member if mirror.member_sha256 else None)


def _copy_from(mirror: Mirror, refresh: bool, progress: Progress) -> CachedFile:
    if (mirror.digest or not refresh) and (copy := _entry(mirror).intact(mirror.digest)):
        return copy
    from debiasflow.io.sources.downloading import download  # httpx is slow to import

    return download(mirror, refresh, progress)


def _digest_seen(mirror: Mirror, error: DownloadError) -> str | None:
    if isinstance(error, WrongDigest):
        return error.found
    copy = _entry(mirror).recorded()
    return copy.sha256 if copy else None


def _download_failure(origin: str, errors: dict[Mirror, DownloadError]) -> OutsideError:
    reasons = "".join(f"  {public(mirror.url)}: {error}.\n" for mirror, error in errors.items())
    first = next(iter(errors))
    example = safe_file_name(file_name(first.url)) + (f"#{first.member}" if first.member else "")
    transient = all(isinstance(error, ServerUnavailable) and error.transient for error in errors.values())
    return (TransientError if transient else OutsideError)(
        f"Could not download {origin}.\n{reasons}"
        "Check the URL and the network, and run again. Or get the file elsewhere and pass the local file:\n"
        f"  debiasflow run './{example}'"
    )
