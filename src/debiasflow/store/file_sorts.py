"""What sort of thing an existing file is, judged by its content. An output replaces only its own sort."""

import gzip
import json
import re
import zipfile
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import IO

from debiasflow.io.formats.column_names import NUMBER, WORD_COLUMNS


class Sort(StrEnum):
    """Each value is the sort's name in a message."""

    PAGE = "an HTML page"
    ZIP = "a zip archive"
    VECTORS = "word vectors"
    RECORDS = "a table of records with vectors"
    WORDS = "a list of words"
    STAMP = "a record of provenance"
    TABLE = "a table without vectors"
    WEIGHTS = "a model's weights"
    TRANSFORM = "a transform for records"
    KEY = "a key"
    TEXT = "other text"
    OTHER = "data of another sort"


_TRANSFORM = {"matrix", "offset"}
_HEAD_BYTES = 1 << 18  # a row of the widest vectors fits
_DECIMAL = r"-?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?"
# How each sort begins. Vectors come first, since a token may look like anything.
_BEGINNINGS = (
    (Sort.VECTORS, r"[0-9]+ [0-9]+ ?\r?\n[^ \t\n]+ "),  # word2vec, as text or binary
    (Sort.VECTORS, rf"[^ \t\n]*(?:[ \t]{NUMBER}){{2,}}+ ?\r?(?:\n|\Z)"),
    (Sort.VECTORS, r"(?s).NUMPY.{4,6}\{'descr': '.f[248]', [^(]*\([0-9]+, [0-9]+\)"),
    (Sort.PAGE, r"(?i)\s*+<(!doctype html|html)\b"),
    (Sort.KEY, r"-----BEGIN |(ssh|ecdsa|sk)-\S+ AAAA"),
    (Sort.STAMP, r'\{\s*+"provenance": \{'),
    (Sort.OTHER, r"(?s).{0,1024}?[\x00-\x08\x0e-\x1a]"),
    (
        Sort.RECORDS,
        rf"(?:.*\n){{0,3}}?.*?(?:\[ ?{_DECIMAL}, ?{NUMBER}|(?:[,;\t]{_DECIMAL}){{3}})",
    ),
)
# Office documents, NumPy archives and PyTorch checkpoints are zips only inside.
_DOCUMENT_MEMBER = re.compile(r"\[Content_Types]\.xml|mimetype|.*\.npy|.*/data\.pkl")


def sort_of(path: Path) -> Sort | None:
    """None for a file that holds nothing, as `mktemp` makes them."""
    with path.open("rb") as file:
        if not (head := file.read(_HEAD_BYTES)).strip():
            return None
        with suppress(Exception):  # whatever the fault, it is then no sound file of that sort
            if head.startswith(b"PAR1\x15"):
                return _parquet_sort(file)
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                members = zipfile.ZipFile(file).namelist()
                if {name.removesuffix(".npy") for name in members} == _TRANSFORM:
                    return Sort.TRANSFORM
                return Sort.OTHER if any(map(_DOCUMENT_MEMBER.fullmatch, members)) else Sort.ZIP
            if head[4:10] == b'\0\0\0\0{"':
                file.seek(8)
                header = json.loads(file.read(int.from_bytes(head[:3], "little")))
                if (tensors := header.keys() - {"__metadata__"}) == _TRANSFORM:
                    return Sort.TRANSFORM
                return Sort.VECTORS if tensors == {"embeddings"} else Sort.WEIGHTS
            if head.startswith(b"\x1f\x8b"):
                file.seek(0)
                head = gzip.GzipFile(fileobj=file).read(_HEAD_BYTES)
    text = head.decode("utf-8-sig", "replace")
    for sort, beginning in _BEGINNINGS:
        if re.match(beginning, text):
            return sort
    return Sort.TEXT if re.search("[ \t]|\n.+,.+,", text) else Sort.WORDS


def _parquet_sort(file: IO[bytes]) -> Sort:
    import pyarrow as pa  # slow to load, and a page needs none
    import pyarrow.parquet as pq

    fields = [field for field in pq.read_schema(file) if not field.name.startswith("__index_level")]
    lists = [field for field in fields if pa.types.is_floating(getattr(field.type, "value_type", pa.null()))]
    if not lists and sum(pa.types.is_floating(field.type) for field in fields) < 3:
        return Sort.TABLE
    texts = [field.name.lower() for field in fields if "string" in str(field.type)]
    # A table of people may have a column `name`, but it has more text than that.
    is_ours = {"word", "vector"} <= {field.name for field in fields}
    return Sort.VECTORS if is_ours or (len(texts) == 1 and texts[0] in WORD_COLUMNS) else Sort.RECORDS
