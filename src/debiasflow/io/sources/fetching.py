"""From what the user typed (a catalogue name, URL or path) to something that can be read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from debiasflow.core.digests import typed_sha256
from debiasflow.core.errors import InputError, OutsideError, TransientError, is_unknown_host
from debiasflow.core.files import remove
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.redaction import ELLIPSIS, redact_address
from debiasflow.core.warning import warn
from debiasflow.io.sources.addresses import (
    file_name,
    file_stem,
    is_hub,
    is_url,
    safe_name,
    split_hub,
    split_url,
)
from debiasflow.io.sources.cache import CachedFile, UrlCache
from debiasflow.io.sources.catalogue import CATALOGUE, Mirror
from debiasflow.io.sources.paths import content_sha256, find_path, require_path

_PIN_ADVICE = "The source has changed, or the pin is another file's. If the source is right, pin its digest."


@dataclass(frozen=True)
class Source:
    """`sha256` is that of `path`. No field holds a credential or a link's secret path."""

    path: Path
    member: str | None
    sha256: str
    origin: str
    served_by: str | None
    pinned: bool

    def discard_download(self) -> None:
        """A file of the user's own stays."""
        if self.served_by:
            remove(self.path)


def fetch(
    spec: str,
    *,
    sha256: str | None = None,
    refresh: bool = False,
    offline_ok: bool = False,
    progress: Progress = no_progress,
) -> Source:
    """`sha256` is the user's own pin. `refresh` asks the server whether an unpinned download has changed.

    With `offline_ok`, the cached copy is used if that server can't be reached.
    """
    pin = checked_pin(sha256)
    if not (listed := mirrors_of(spec)):
        path, member = require_path(spec)
        digest = content_sha256(path)
        if pin and digest != pin:
            raise pin_mismatch(str(path), pin, digest)
        origin = f"{path}#{member}" if member else str(path)
        return Source(path, member, digest, origin, served_by=None, pinned=pin is not None)

    origin = redact_address(spec)
    mirrors = listed
    if pin:
        mirrors = tuple(replace(mirror, sha256=pin) for mirror in listed if mirror.sha256 in (None, pin))
        if not mirrors:
            raise pin_mismatch(origin, pin, " or ".join(str(mirror.sha256) for mirror in listed))
    # Mirrors differ, so one that has served goes on serving: the source stays the same from run to run.
    for mirror in mirrors:
        if copy := UrlCache(mirror.url, mirror.extracted).find(mirror.sha256):
            if mirror.sha256 or not refresh:
                return _served(origin, mirror, copy)
            return _download(origin, [mirror], progress, fallback=copy if offline_ok else None)
    return _download(origin, mirrors, progress)


def _download(
    origin: str, mirrors: Sequence[Mirror], progress: Progress, fallback: CachedFile | None = None
) -> Source:
    """From the first mirror that delivers."""
    from debiasflow.io.sources.downloading import WrongDigestError, download  # httpx is slow to import

    if ELLIPSIS in mirrors[0].url.split("/"):
        raise InputError(f"{origin} is not in the cache, and the rest of its address is never recorded.")
    reasons, is_transient = "", True
    for mirror in mirrors:
        try:
            return _served(origin, mirror, download(mirror, progress))
        except OutsideError as error:
            # Where the catalogue has the same pin, other bytes are the server's fault and not the user's.
            is_listed = origin in CATALOGUE and mirror in CATALOGUE[origin].mirrors
            if isinstance(error, WrongDigestError) and not is_listed:
                raise InputError(f"{origin}: {error}.\n{_PIN_ADVICE}") from None
            if isinstance(error, TransientError) and fallback:
                warn(f"{origin}: {error}. Using the cached copy, which may be out of date.")
                return _served(origin, mirror, fallback)
            reasons += f"  {_public_address(origin, mirror)}: {error}.\n"
            is_transient &= isinstance(error, TransientError) and not is_unknown_host(error)
    raise (TransientError if is_transient else OutsideError)(
        f"Could not download {origin}.\n{reasons}"
        "Check the URL and the network, and run again. Or get the file elsewhere and pass the local file:\n"
        "  debiasflow run ./FILE, or ./FILE.zip#MEMBER"
    )


def _served(origin: str, mirror: Mirror, copy: CachedFile) -> Source:
    served_by = _public_address(origin, mirror)
    return Source(copy.path, mirror.member, copy.sha256, origin, served_by, pinned=mirror.sha256 is not None)


def _public_address(origin: str, mirror: Mirror) -> str:
    """Only the catalogue's addresses are known to be public."""
    return mirror.url if origin in CATALOGUE else redact_address(mirror.url)


def locate_source(spec: str) -> tuple[Path, str | None]:
    """The path and zip member to read. Unlike `fetch`, this doesn't hash a local or S3 file."""
    if is_hub(spec):
        raise InputError(
            "The source is a Hugging Face model, not a file of word vectors.\n"
            "`debiasflow run`, `audit` and `evaluate` take a model; docs/search.md shows how."
        )
    if not mirrors_of(spec):
        return require_path(spec)
    source = fetch(spec)
    return source.path, source.member


def require_known(spec: str) -> None:
    """Refuse what is no catalogue name, URL or existing path, without reading anything."""
    if not mirrors_of(spec):
        require_path(spec)


def default_name(spec: str) -> str:
    if spec in CATALOGUE:
        return spec
    if is_hub(spec):
        return safe_name(split_hub(spec)[0].partition("/")[2])
    if is_url(spec):
        url, member = split_url(spec)
        return file_stem(member or file_name(url))
    file, _, member = spec.partition("#")
    if member and (existing := find_path(spec)):
        file, member = existing[0].name, existing[1]
    return file_stem(member or Path(file.partition("?")[0] if "://" in file else file).absolute().name)


def mirrors_of(spec: str) -> tuple[Mirror, ...]:
    """Empty for a source that is read in place."""
    if spec in CATALOGUE:
        return CATALOGUE[spec].mirrors
    return (Mirror(*split_url(spec)),) if is_url(spec) else ()


def checked_pin(sha256: str | None) -> str | None:
    refusal = "The sha256 pin must be 64 hexadecimal digits, as `sha256sum FILE` prints them."
    return None if sha256 is None else typed_sha256(sha256, refusal)


def pin_mismatch(origin: str, pin: str, actual: str) -> InputError:
    return InputError(f"{origin}: its SHA-256 is {actual}, but {pin} is pinned.\n{_PIN_ADVICE}")
