"""Names that are safe in any file system, made from those that files arrive with."""

import re

_MAX_LENGTH = 100
# A store knows an embedding by its default name, so a file that could ever be read must keep that name.
# Hence `.csv` stays in it (such a file may be separated by tabs), as do `.parq`, `.pq` and the `.zst`
# of `.parquet.zst`.
_DROPPED = (
    r"(\.(txt|vec|bin|w2v|tsv|parquet|npy|safetensors|gz|zip))*((?<!\.parquet)\.(bz2|xz|zst|lz4|lzma))?$"
)
_EXTENSIONS = r"(\.(txt|vec|bin|w2v|[ct]sv|parquet|parq|pq|npy|safetensors|gz|zip|bz2|xz|zst|lz4|lzma))*$"


def safe_name(text: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9._-]+", "-", text).lstrip("._-")
    return plain[:_MAX_LENGTH].rstrip(".-") or "embedding"


def embedding_name(file: str) -> str:
    return safe_name(_split(file, _DROPPED)[0])


def safe_file_name(file: str) -> str:
    """Keeps the extensions, however long the rest is."""
    stem, extensions = _split(file, _EXTENSIONS)
    return safe_name(stem) + extensions[-_MAX_LENGTH:]


def _split(file: str, pattern: str) -> tuple[str, str]:
    name = file.rpartition("/")[2]
    stem = re.sub(pattern, "", name, flags=re.IGNORECASE)
    return stem, name[len(stem) :]
