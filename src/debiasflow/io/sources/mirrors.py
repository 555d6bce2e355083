"""Gets a source from the cache, or else from the first mirror that delivers it."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from debiasflow.core.errors import InputError, OutsideError, TransientError
from debiasflow.core.parallel import Progress
from debiasflow.core.redaction import ELLIPSIS, redact_address
from debiasflow.core.warning import warn
from debiasflow.io.sources.cache import CachedFile, UrlCache
from debiasflow.io.sources.catalogue import CATALOGUE, Mirror


def fetch_from_mirrors(
    origin: str,
    listed: Sequence[Mirror],
    pin: str | None,
    refresh: bool,
    offline_ok: bool,
    progress: Progress,
) -> tuple[Mirror, CachedFile]:
    """The mirror that served, with the user's `pin` as its digest, and its verified copy."""
    mirrors = [mirror if mirror.digest else replace(mirror, sha256=pin) for mirror in listed]
    if pin and not (mirrors := [mirror for mirror in mirrors if mirror.digest == pin]):
        raise pin_mismatch(origin, pin, " or ".join(str(mirror.digest) for mirror in listed))
    # Mirrors differ, so one that has served goes on serving: the source stays the same from run to run.
    for mirror in mirrors:
        if copy := UrlCache(mirror.url, mirror.pinned_member).find(mirror.digest):
            if mirror.digest or not refresh:
                return mirror, copy
            mirrors = [mirror]
            break
    if ELLIPSIS in urlsplit(mirrors[0].url).path.split("/"):
        raise InputError(f"{origin} is not in the cache, and the rest of its address is never recorded.")

    # httpx is slow to import.
    from debiasflow.io.sources.downloading import WrongDigest, download
    from debiasflow.io.sources.transfer import DownloadError, ServerUnavailable

    reasons, transient = "", True
    for mirror in mirrors:
        try:
            return mirror, download(mirror, progress)
        except DownloadError as error:
            # Where the catalogue has the same pin, other bytes are the server's fault and not the user's.
            if isinstance(error, WrongDigest) and pin and mirror not in listed:
                raise pin_mismatch(origin, pin, error.actual) from None
            if isinstance(error, ServerUnavailable) and offline_ok and copy:
                warn(f"{origin}: {error}. Using the cached copy, which may be out of date.", stacklevel=2)
                return mirror, copy
            reasons += f"  {recorded_address(origin, mirror)}: {error}.\n"
            transient = transient and isinstance(error, ServerUnavailable) and error.transient
    example = UrlCache(mirrors[0].url).name + (f"#{mirrors[0].member}" if mirrors[0].member else "")
    raise (TransientError if transient else OutsideError)(
        f"Could not download {origin}.\n{reasons}"
        "Check the URL and the network, and run again. Or get the file elsewhere and pass the local file:\n"
        f"  debiasflow run './{example}'"
    )


def recorded_address(origin: str, mirror: Mirror) -> str:
    """Only the catalogue's addresses are known to be public."""
    return mirror.url if origin in CATALOGUE else redact_address(mirror.url)


def pin_mismatch(origin: str, pin: str, actual: str) -> InputError:
    return InputError(
        f"{origin}: its SHA-256 is {actual}, but {pin} is pinned.\n"
        "The source has changed, or the pin is another file's. If the source is right, pin its digest."
    )
