"""Opens a user's table: CSV or JSON Lines, gzipped or not, Parquet, or a DataFrame."""

import io
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.io.tables.table import MAX_BYTES, UserTable, too_large
from debiasflow.io.tables.text import Opener, text_table
from debiasflow.io.tables.typed import FrameTable, ParquetTable


def open_table(source: Any, expected: Collection[str] = ()) -> UserTable:
    """For a table of any size: this reads only its top. `expected` names help to find the header."""
    if not isinstance(source, str | os.PathLike):
        return FrameTable(source, limited=False)
    path, _ = _existing(source)
    if not path.is_file():
        raise InputError(f"{path}: a pipe can be read only once. Save the table as a file.")
    return _file_table(lambda: path.open("rb"), str(path), False, expected)


def load_table(source: Any, expected: Collection[str] = ()) -> UserTable:
    """Like `open_table`, but a file is read once and whole, so that its digest is that of what is parsed."""
    if not isinstance(source, str | os.PathLike):
        return FrameTable(source, limited=True)
    path, size = _existing(source)
    with path.open("rb") as file:
        # A pipe has no size beforehand.
        if size > MAX_BYTES or len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large(str(path))
    table = _file_table(lambda: io.BytesIO(content), str(path), True, expected)
    table.sha256 = bytes_sha256(content)
    return table


def _existing(place: str | os.PathLike[str]) -> tuple[Path, int]:
    if str(place).startswith(("http://", "https://")):
        raise InputError("A table is read from a file or from s3://. Download it first.")
    path, size = locate(place), None
    with suppress(FileNotFoundError, NotADirectoryError):
        size = path.stat().st_size
    if size is None or path.is_dir():
        raise InputError(f"{path}: {'no such file' if size is None else 'a folder, not a file'}.")
    return path, size


def _file_table(opener: Opener, origin: str, limited: bool, expected: Collection[str]) -> UserTable:
    with opener() as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return ParquetTable(opener, origin, limited)
    return text_table(opener, origin, limited, expected)
