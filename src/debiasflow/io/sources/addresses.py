"""Takes a URL apart, and makes names that are safe in any file system from those that files arrive with."""

import re
from urllib.parse import unquote, urlsplit

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import public_file_name

_MAX_LENGTH = 100
# A store knows an embedding by its default name, so these rules must not change. That is why `.csv`,
# `.parq`, `.pq` and the `.zst` of `.parquet.zst` stay in the name.
_DROPPED = (
    r"(\.(txt|vec|bin|w2v|tsv|parquet|npy|safetensors|gz|zip))*((?<!\.parquet)\.(bz2|xz|zst|lz4|lzma))?$"
)
_EXTENSIONS = r"(\.(txt|vec|bin|w2v|[ct]sv|parquet|parq|pq|npy|safetensors|gz|zip|bz2|xz|zst|lz4|lzma))*$"


def is_url(spec: str) -> bool:
    return spec.lower().startswith(("http://", "https://"))


def split_url(spec: str) -> tuple[str, str | None]:
    """The URL to request, and the zip member after its `#`."""
    url, _, member = spec.partition("#")
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and "?" not in member and spec.isprintable()
    except ValueError:
        valid = False
    if not valid:
        # The message omits the URL, since any part of a malformed one may be the password.
        raise InputError(
            "The source's URL is malformed. Write it as https://USER:PASSWORD@HOST:PORT/PATH?QUERY#MEMBER, "
            "without the parts you don't need, and percent-encode any / ? or # in a password."
        )
    return url, unquote(member) or None


def file_name(url: str) -> str:
    """The host stands in for a last part that may be the link's secret."""
    parts = urlsplit(url)
    return unquote(public_file_name(parts.path)) or str(parts.hostname)


def safe_name(text: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9._-]+", "-", text).lstrip("._-")
    return plain[:_MAX_LENGTH].rstrip(".-") or "embedding"


def embedding_name(file: str) -> str:
    return safe_name(_split_extensions(file, _DROPPED)[0])


def safe_file_name(file: str) -> str:
    """Keeps the extensions, however long the rest is."""
    stem, extensions = _split_extensions(file, _EXTENSIONS)
    return safe_name(stem) + extensions[-_MAX_LENGTH:]


def _split_extensions(file: str, pattern: str) -> tuple[str, str]:
    name = file.rpartition("/")[2]
    stem = re.sub(pattern, "", name, flags=re.IGNORECASE)
    return stem, name[len(stem) :]
