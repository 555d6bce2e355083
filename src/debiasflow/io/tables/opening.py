"""Opens a user's table: CSV or JSON Lines, gzipped or not, Parquet, or a DataFrame."""

import io
import os
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.io.tables.delimited import HEADER_LINES
from debiasflow.io.tables.table import MAX_BYTES, MAX_ROWS, Opener, UserTable, too_large
from debiasflow.io.tables.text import BOM, CsvTable, JsonTable, decoded_lines
from debiasflow.io.tables.typed import FrameTable, ParquetTable

# An object, even in an array or below a comment, where the JSON reader has the better message.
_JSON = re.compile(r'\s*+(?:(?:#|//|```).*\s++)*+(\[\s*)?\{\s*["}]')


def open_table(source: Any, expected: Collection[str] = ()) -> UserTable:
    """For a table of any size: this reads only its top. `expected` names help to find the header."""
    if not isinstance(source, str | os.PathLike):
        return FrameTable(source)
    if not (path := _existing(source)).is_file():
        raise InputError(f"{path}: a pipe can be read only once. Save the table as a file.")
    return _file_table(lambda: path.open("rb"), str(path), expected, key_rows=1_000)


def load_table(source: Any, expected: Collection[str] = ()) -> UserTable:
    """Like `open_table`, but a file is read once and whole, so that its digest is that of what is parsed."""
    if not isinstance(source, str | os.PathLike):
        frame = FrameTable(source)
        frame.is_limited = True
        return frame
    with (path := _existing(source)).open("rb") as file:
        # A pipe has no size beforehand.
        if path.stat().st_size > MAX_BYTES or len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large(str(path))
    return table_in(content, str(path), expected)


def table_in(content: bytes, origin: str, expected: Collection[str] = ()) -> UserTable:
    """`load_table` for a file that has been read already."""
    table = _file_table(lambda: io.BytesIO(content), origin, expected, key_rows=MAX_ROWS)
    table.sha256, table.is_limited = bytes_sha256(content), True
    return table


def _existing(place: str | os.PathLike[str]) -> Path:
    if str(place).startswith(("http://", "https://")):
        raise InputError("A table is read from a file or from s3://. Download it first.")
    path = locate(place)
    try:
        path.stat()  # raises when S3 fails, where `exists` would just say no
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path}: no such file.") from None
    if path.is_dir():
        raise InputError(f"{path}: a folder, not a file.")
    return path


def _file_table(opener: Opener, origin: str, expected: Collection[str], key_rows: int) -> UserTable:
    with opener() as file:
        if file.read(4) == b"PAR1":
            return ParquetTable(opener, origin)
        top = list(islice(decoded_lines(file, origin), HEADER_LINES))
    if not (text := "".join(top).removeprefix(BOM).strip()):
        raise InputError(f"{origin}: the file is empty.")
    is_json = _JSON.match(text)
    return JsonTable(opener, origin, key_rows) if is_json else CsvTable(opener, origin, top, expected)
