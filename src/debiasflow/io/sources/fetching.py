"""From what the user typed (a catalogue name, URL or path) to something that can be read."""

from dataclasses import dataclass
from pathlib import Path

from debiasflow.core.digests import typed_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.redaction import redact_address
from debiasflow.io.sources.addresses import embedding_name, file_name, is_url, safe_name, split_url
from debiasflow.io.sources.catalogue import CATALOGUE, Mirror
from debiasflow.io.sources.hub_addresses import is_hub, split_address
from debiasflow.io.sources.mirrors import fetch_from_mirrors, pin_mismatch, recorded_address
from debiasflow.io.sources.paths import content_sha256, find_path, require_path


@dataclass(frozen=True)
class Source:
    """`sha256` is that of `path`. No field holds a credential or a link's secret path."""

    path: Path
    member: str | None
    sha256: str
    origin: str
    served_by: str | None
    pinned: bool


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
    if mirrors := mirrors_of(spec):
        origin = redact_address(spec)
        mirror, copy = fetch_from_mirrors(origin, mirrors, pin, refresh, offline_ok, progress)
        member = None if mirror.pinned_member else mirror.member
        served_by = recorded_address(origin, mirror)
        return Source(copy.path, member, copy.sha256, origin, served_by, mirror.digest is not None)
    path, member = require_path(spec)
    digest = content_sha256(path)
    if pin and digest != pin:
        raise pin_mismatch(str(path), pin, digest)
    return Source(path, member, digest, f"{path}#{member}" if member else str(path), None, pin is not None)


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
        return safe_name(split_address(spec)[0].partition("/")[2])
    if is_url(spec):
        url, member = split_url(spec)
        return embedding_name(member or file_name(url))
    file, _, member = spec.partition("#")
    if member and (existing := find_path(spec)):
        file, member = existing[0].name, existing[1]
    return embedding_name(member or Path(file.partition("?")[0] if "://" in file else file).absolute().name)


def mirrors_of(spec: str) -> tuple[Mirror, ...]:
    """Empty for a source that is read in place."""
    if spec in CATALOGUE:
        return CATALOGUE[spec].mirrors
    return (Mirror(*split_url(spec)),) if is_url(spec) else ()


def checked_pin(sha256: str | None) -> str | None:
    if sha256 is None:
        return None
    return typed_sha256(
        sha256, "The sha256 pin must be 64 hexadecimal digits, as `sha256sum FILE` prints them."
    )
