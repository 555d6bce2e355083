"""A user's table with named columns: CSV or JSON Lines, gzipped or not, Parquet, or a DataFrame.

No message quotes a row: the rows may be confidential.
"""

import io
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from debiasflow.core.batch import Rows
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.io.tables.layout import HEADER_LINES, find_header, plain_name
from debiasflow.io.tables.text_rows import csv_rows, json_rows, text_lines

# The limits of a table that is held in memory.
MAX_BYTES = 1 << 30
MAX_ROWS = 5_000_000
BLOCK_ROWS = 10_000
# Python's strings and floats take several times the room of Arrow's.
_BLOCK_BYTES = 8 << 20
_COLUMNS_SHOWN = 20
_JSON = re.compile(r'\s*+(?:(?:#|//|```).*\s++)*+(\[\s*)?\{\s*["}]')


class Block(NamedTuple):
    cells: pa.Table
    numbers: Rows  # of each row, for `UserTable.place`


class UserTable:
    """Each subclass reads one format. `rows` is None where only a pass over the file would tell."""

    format: str
    header: list[str]
    rows: int | None = None
    separator: str | None = None
    sha256: str | None = None  # of a file that `load_table` read
    _row_word = "line"

    def __init__(self, origin: str, limited: bool) -> None:
        self.origin, self._limited = origin, limited

    def find(self, name: str) -> str | None:
        """The column of exactly this name; failing that, one that differs in case, spacing or punctuation."""
        found = [each for each in self.header if each == name]
        found = found or [each for each in self.header if plain_name(each) == plain_name(name) != ""]
        if found and self.header.count(found[0]) + (found[0] != name and len(found) > 1) > 1:
            raise InputError(f"{self.origin}: more than one column is named {found[0]!r}. Rename the others.")
        return found[0] if found else None

    def require(self, name: str, advice: str = "") -> str:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.origin}: no column {name!r}. {self.describe()}\n{advice}".strip())
        return found

    def describe(self) -> str:
        # In a file without a header, the first row holds a text.
        if not any(self.header) or any(len(name) > 40 or len(name.split()) > 3 for name in self.header):
            return "The first row should name the columns."
        more = ", ..." if len(self.header) > _COLUMNS_SHOWN else ""
        return f"The columns are {', '.join(map(repr, self.header[:_COLUMNS_SHOWN]))}{more}."

    def place(self, number: int) -> str:
        return f"{self.origin}, {self._row_word} {number}"

    def batches(
        self, columns: Sequence[str] | None = None, rows: int = BLOCK_ROWS, progress: Progress = no_progress
    ) -> Iterator[Block]:
        """A pass over these columns, or all, in blocks of at most `rows`. Those of a CSV file are strings."""
        count, size = 0, 0
        try:
            for block in self._blocks(columns, rows, progress):
                count, size = count + len(block.numbers), size + block.cells.nbytes
                if self._limited and (max(count, self.rows or 0) > MAX_ROWS or size > MAX_BYTES):
                    raise _too_large(self.origin)
                yield block
        except UnicodeError:
            raise InputError(f"{self.origin}: holds a string that isn't valid Unicode.") from None

    def read(self, columns: Sequence[str]) -> Block:
        """These columns whole, as strings."""
        tables = [pa.schema((name, pa.string()) for name in columns).empty_table()]
        numbers: list[Rows] = [np.empty(0, np.int64)]
        for block in self.batches(columns, BLOCK_ROWS):
            tables.append(
                pa.table([self.strings(block.cells[name], name) for name in columns], list(columns))
            )
            numbers.append(block.numbers)
        return Block(pa.concat_tables(tables), np.concatenate(numbers))

    def strings(self, column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
        """An empty cell, null and NaN all become an empty string."""
        if pa.types.is_floating(column.type):
            column = pa.chunked_array([pa.array(column.to_numpy(), from_pandas=True)])
        try:
            return column.cast(pa.string()).fill_null("")
        except pa.ArrowException:
            raise InputError(
                f"{self.origin}: the column {name!r} holds {column.type}, "
                "not one string or number in each row."
            ) from None

    def _blocks(self, columns: Sequence[str] | None, rows: int, progress: Progress) -> Iterator[Block]:
        raise NotImplementedError

    def _positions(self, columns: Sequence[str] | None) -> list[int]:
        return [*range(len(self.header))] if columns is None else [*map(self.header.index, columns)]


class _Frame(UserTable):
    format, _row_word = "frame", "position"

    def __init__(self, frame: Any, limited: bool) -> None:
        super().__init__("The DataFrame", limited)
        self._frame, self.header, self.rows = frame, list(map(str, frame.columns)), len(frame)

    def _blocks(self, columns: Sequence[str] | None, rows: int, progress: Progress) -> Iterator[Block]:
        def array(series: Any) -> pa.Array:
            try:
                return pa.array(series, from_pandas=True)
            except (pa.ArrowException, OverflowError):  # numbers and strings in one column
                return pa.array(series.astype("string"), from_pandas=True)

        chosen = self._positions(columns)
        for start in range(0, len(self._frame), rows):
            part = self._frame.iloc[start : start + rows]
            cells = pa.table([array(part.iloc[:, at]) for at in chosen], [self.header[at] for at in chosen])
            yield Block(cells, start + np.arange(len(part)))
            progress(start + len(part), self.rows)


class _Parquet(UserTable):
    format, _row_word = "parquet", "row"

    def __init__(self, opener: Callable[[], IO[bytes]], origin: str, limited: bool) -> None:
        super().__init__(origin, limited)
        self._opener = opener
        with self._open() as file:
            self.header, self.rows = file.schema_arrow.names, file.metadata.num_rows

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self._opener() as file:
            try:
                # Without a buffer size, Arrow reads a whole row group's bytes at once.
                yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            except (pa.ArrowException, OSError) as error:
                if getattr(error, "errno", None):  # the disk's fault, not the file's
                    raise
                raise InputError(f"{self.origin}: the Parquet file is damaged or cut short.") from None

    def _blocks(self, columns: Sequence[str] | None, rows: int, progress: Progress) -> Iterator[Block]:
        done = 0
        with self._open() as file:
            for batch in file.iter_batches(rows, columns=columns):
                yield Block(pa.table(batch), done + 1 + np.arange(len(batch)))
                progress(done := done + len(batch), self.rows)


class _Text(UserTable):
    def __init__(
        self, opener: Callable[[], IO[bytes]], origin: str, limited: bool, expected: Collection[str]
    ) -> None:
        super().__init__(origin, limited)
        self._opener = opener
        with opener() as file:
            lines = text_lines(file, origin)
            top = list(islice(lines, HEADER_LINES))
            if not any(line.strip() for line in top):
                raise InputError(f"{origin}: the file is empty.")
            self.format = "jsonl" if _JSON.match("".join(top)) else "csv"
            if self.format == "csv":
                self._above, self.separator, self.header = find_header(top, expected)
            else:
                # A row may leave out a key. The keys of a table without limits are those of its first rows.
                rows = json_rows(self._counted(chain(top, lines)), origin)
                self.header = [*{key: 0 for _, row in islice(rows, None if limited else 1000) for key in row}]

    def _counted(self, lines: Iterator[str]) -> Iterator[str]:
        size = 0
        for line in lines:
            if (size := size + len(line)) > MAX_BYTES and self._limited:
                raise _too_large(self.origin)
            yield line

    def _blocks(self, columns: Sequence[str] | None, rows: int, progress: Progress) -> Iterator[Block]:
        chosen = self._positions(columns)
        names = [self.header[at] for at in chosen]
        with self._opener() as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            source = text_lines(file, self.origin)
            top = list(islice(source, HEADER_LINES))
            rows = max(1, min(rows, _BLOCK_BYTES * len(top) // sum(map(len, top))))
            lines = self._counted(chain(top, source))
            wanted: Iterator[tuple[int, list[Any]]]
            if self.separator:
                body = islice(lines, self._above + 1, None)
                found = csv_rows(body, self.separator, self.header, self.origin, self._above + 2)
                wanted = ((number, [cells[at] for at in chosen]) for number, cells in found)
            else:
                wanted = ((number, [*map(row.get, names)]) for number, row in json_rows(lines, self.origin))
            while block := list(islice(wanted, rows)):
                numbers, cells = zip(*block, strict=True)
                yield Block(pa.table([*map(_array, zip(*cells, strict=True))], names), np.array(numbers))
                progress(size if file.closed else file.tell(), size)


def _array(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) < 2 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    # JSON lets one key hold values of several types, such as 1 and "1".
    return pa.array([each if isinstance(each, str | None) else json.dumps(each) for each in values])


def open_table(source: Any, expected: Collection[str] = ()) -> UserTable:
    """For a table of any size: this reads only its top. `expected` names help to find the header."""
    if not isinstance(source, str | os.PathLike):
        return _Frame(source, limited=False)
    path, _ = _existing(source)
    if not path.is_file():
        raise InputError(f"{path}: a pipe can be read only once. Save the table as a file.")
    return _file_table(lambda: path.open("rb"), str(path), False, expected)


def load_table(source: Any, expected: Collection[str] = ()) -> UserTable:
    """Like `open_table`, but a file is read once and whole, so that its digest is that of what is parsed."""
    if not isinstance(source, str | os.PathLike):
        return _Frame(source, limited=True)
    path, size = _existing(source)
    with path.open("rb") as file:
        # A pipe has no size beforehand.
        if size > MAX_BYTES or len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise _too_large(str(path))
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


def _file_table(
    opener: Callable[[], IO[bytes]], origin: str, limited: bool, expected: Collection[str]
) -> UserTable:
    with opener() as file:
        magic = file.read(4)
    if magic == b"PK\3\4":
        raise InputError(f"{origin}: a spreadsheet or a zip archive. Save the table as CSV, in UTF-8.")
    return _Parquet(opener, origin, limited) if magic == b"PAR1" else _Text(opener, origin, limited, expected)


def _too_large(origin: str) -> InputError:
    return InputError(
        f"{origin}: over the limit for this table, which is {MAX_ROWS:,} rows and "
        f"{MAX_BYTES >> 30} GiB once unpacked.\nTake a sample of the rows."
    )
