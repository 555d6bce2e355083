"""Takes a URL or a Hub address apart, and makes a name from it that is safe in any file system."""

import re
from urllib.parse import unquote, urlsplit

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import public_file_name

_HUB_ADDRESS = re.compile(r"(?i:hf)://(\w[\w.-]*/\w[\w.-]*)/?(?:@([\w./+-]+))?", re.ASCII)
_MAX_LENGTH = 100
_UNSAFE = re.compile(r"[^A-Za-z0-9._-]+")
# A store knows an embedding by its default name, so these rules must not change. That is why `.csv`,
# `.parq`, `.pq` and the `.zst` of `.parquet.zst` stay in the name.
_EXTENSIONS = (
    r"(\.(txt|vec|bin|w2v|tsv|parquet|npy|safetensors|gz|zip))*((?<!\.parquet)\.(bz2|xz|zst|lz4|lzma))?$"
)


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


def is_hub(spec: str) -> bool:
    return spec.lower().startswith("hf://")


def split_hub(spec: str) -> tuple[str, str | None]:
    """The repository and the revision."""
    if not (match := _HUB_ADDRESS.fullmatch(spec)) or ".." in spec:
        # The message omits the address, which may hold a token.
        raise InputError(
            "Write a model on the Hub as hf://OWNER/NAME or hf://OWNER/NAME@REVISION, such as "
            "hf://sentence-transformers/all-MiniLM-L6-v2. A token goes in HF_TOKEN."
        )
    return match[1], match[2]


def file_name(url: str) -> str:
    """The host stands in for a last part that may be the link's secret."""
    parts = urlsplit(url)
    return unquote(public_file_name(parts.path)) or str(parts.hostname)


def safe_name(text: str) -> str:
    return _UNSAFE.sub("-", text).lstrip("._-")[:_MAX_LENGTH].rstrip(".-") or "embedding"


def file_stem(file: str) -> str:
    return safe_name(re.sub(_EXTENSIONS, "", file.rpartition("/")[2], flags=re.IGNORECASE))


def safe_file_name(file: str) -> str:
    """A long name keeps its end, where the extensions are."""
    return _UNSAFE.sub("-", file)[-_MAX_LENGTH:]
