"""The text, label and group columns of a CSV file, a Parquet file or a DataFrame, as strings.

No message quotes a row: the texts may be confidential.
"""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from debiasflow.core.errors import InputError

MAX_BYTES = 1 << 30
MAX_ROWS = 5_000_000
BLOCK_ROWS = 10_000
_MAX_LINE = 1 << 20
_SEPARATORS = ",;\t|"
_HEADER_LINES = 100
_COLUMNS_SHOWN = 20


@dataclass(frozen=True)
class Columns:
    origin: str
    names: dict[str, str]  # from role (text, label, group) to the name in the header
    table: pa.Table  # a column for each role, with "" where a cell is empty, and `row`
    row_word: str  # what `row` counts


@dataclass(frozen=True)
class Wanted:
    text: str
    label: str
    group: str | None

    @property
    def required(self) -> dict[str, str]:
        return {role: name for role, name in vars(self).items() if name is not None}

    def count_in(self, header: Sequence[str]) -> int:
        return sum(bool(_matches(header, name)) for name in self.required.values())

    def positions(self, header: Sequence[str], origin: str) -> dict[str, int]:
        found: dict[str, int] = {}
        for role, name in self.required.items():
            if not (matches := _matches(header, name)):
                raise InputError(
                    f"{origin}: no column {name!r}. {_describe(header)}\n"
                    f"Name the {role} column with --{role}-column, or `{role}_column` in Python."
                )
            if matches[0] in found.values():
                raise InputError(f"{origin}: the column {name!r} is named for two purposes.")
            found[role] = matches[0]
        if self.group is None and (matches := _matches(header, "group")) and matches[0] not in found.values():
            found["group"] = matches[0]
        for at in found.values():
            if len(_matches(header, header[at])) > 1:
                raise InputError(
                    f"{origin}: more than one column is named {header[at]!r}. Rename the others."
                )
        return found


def _matches(header: Sequence[str], name: str) -> list[int]:
    """The columns of exactly this name; failing that, those that differ only in case or spacing."""

    def plain(text: str) -> str:
        return re.sub(r"[\s_\ufeff-]+", "", text.casefold())

    exact = [at for at, each in enumerate(header) if each == name]
    return exact or [at for at, each in enumerate(header) if plain(each) == plain(name)]


def _describe(header: Sequence[str]) -> str:
    # In a file without a header, the first row holds a text.
    if not any(header) or any(len(name) > 40 or len(name.split()) > 3 for name in header):
        return "The first row should name the columns."
    more = ", ..." if len(header) > _COLUMNS_SHOWN else ""
    return f"The columns are {', '.join(map(repr, header[:_COLUMNS_SHOWN]))}{more}."


def too_large(origin: str) -> InputError:
    return InputError(
        f"{origin}: over the limit for labelled texts, which is {MAX_ROWS:,} rows and "
        f"{MAX_BYTES >> 30} GiB once unpacked.\nTake a sample of the rows."
    )


def file_columns(content: bytes, origin: str, wanted: Wanted) -> Columns:
    if content.startswith(b"PAR1"):
        return _parquet_columns(content, origin, wanted)
    if content.startswith(b"PK\3\4"):
        raise InputError(f"{origin}: a spreadsheet or a zip archive. Save the table as CSV, in UTF-8.")
    try:
        return _csv_columns(_lines(content, origin), origin, wanted)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{origin}: the gzip file is damaged or cut short.") from None


def frame_columns(frame: Any, wanted: Wanted) -> Columns:
    origin, header = "The DataFrame", list(map(str, frame.columns))
    positions = wanted.positions(header, origin)
    if len(frame) > MAX_ROWS:
        raise too_large(origin)

    def column(at: int) -> pa.Array:
        series = frame.iloc[:, at]
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # numbers and strings in one column
            return pa.array(series.astype("string"), from_pandas=True)

    names = {role: header[at] for role, at in positions.items()}
    try:
        table = pa.table({role: column(at) for role, at in positions.items()})
    except UnicodeError:
        raise InputError(f"{origin}: holds a string that isn't valid Unicode.") from None
    return Columns(origin, names, _as_strings([table], names, origin, first_row=0), "position")


def _parquet_columns(content: bytes, origin: str, wanted: Wanted) -> Columns:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        header = file.schema_arrow.names
        names = {role: header[at] for role, at in wanted.positions(header, origin).items()}
        if file.metadata.num_rows > MAX_ROWS:
            raise too_large(origin)
        chosen = list(names.values())
        blocks = (
            pa.table({role: batch[name] for role, name in names.items()})
            for batch in file.iter_batches(BLOCK_ROWS, columns=chosen)
        )
        return Columns(origin, names, _as_strings(blocks, names, origin, first_row=1), "row")
    except (pa.ArrowException, OSError):
        raise InputError(f"{origin}: the Parquet file is damaged or cut short.") from None


def _as_strings(blocks: Iterable[pa.Table], names: dict[str, str], origin: str, first_row: int) -> pa.Table:
    def strings(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            column = pa.array(column.to_numpy(), from_pandas=True)  # NaN becomes an empty cell
        try:
            return column.cast(pa.string()).fill_null("")
        except pa.ArrowException:
            raise InputError(
                f"{origin}: the column {name!r} holds {column.type}, not one string or number in each row."
            ) from None

    tables, size = [_schema(names).empty_table()], 0
    for block in blocks:
        if (size := size + block.nbytes) > MAX_BYTES:
            raise too_large(origin)
        columns = {role: strings(block[role], name) for role, name in names.items()}
        tables.append(pa.table(columns | {"row": np.arange(first_row, first_row + len(block))}))
        first_row += len(block)
    return pa.concat_tables(tables)


def _schema(roles: Iterable[str]) -> pa.Schema:
    return pa.schema([*((role, pa.string()) for role in roles), ("row", pa.int64())])


def _lines(content: bytes, origin: str) -> Iterator[str]:
    raw: Any = io.BytesIO(content)
    if content.startswith(b"\x1f\x8b"):
        raw = gzip.GzipFile(fileobj=raw)
    # Bytes that aren't UTF-8 become surrogates, so that the line which holds them can be named.
    file = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="surrogateescape", newline="")
    size = 0
    for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), start=1):
        encoded = line.encode(errors="ignore")
        if "\0" in line or encoded.decode() != line:
            raise InputError(f"{origin}, line {number}: not UTF-8 text. Save the file as CSV, in UTF-8.")
        if len(line) == _MAX_LINE:
            raise InputError(f"{origin}, line {number}: over the limit of {_MAX_LINE:,} characters a line.")
        if (size := size + len(encoded)) > MAX_BYTES:
            raise too_large(origin)
        yield line


def _csv_columns(lines: Iterator[str], origin: str, wanted: Wanted) -> Columns:
    top = list(itertools.islice(lines, _HEADER_LINES))
    if not any(line.strip() for line in top):
        raise InputError(f"{origin}: the file is empty.")
    above, separator, header = _find_header(top, wanted)
    positions = wanted.positions(header, origin)
    rows = _csv_rows(itertools.chain(top[above + 1 :], lines), separator, header, origin, above + 1)
    schema, batches = _schema(positions), []
    while block := list(itertools.islice(rows, BLOCK_ROWS)):
        columns = [[cells[at] for _, cells in block] for at in positions.values()]
        batches.append(pa.record_batch([*columns, [line for line, _ in block]], schema=schema))
    names = {role: header[at] for role, at in positions.items()}
    return Columns(origin, names, pa.Table.from_batches(batches, schema), "line")


def _find_header(lines: list[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """The index, separator and cells of the first line that names the most of the wanted columns."""
    options = [
        (index, separator, _header_cells(line, separator))
        for index, line in enumerate(lines)
        for separator in _SEPARATORS
        if line.strip()
    ]
    return max(options, key=lambda each: (wanted.count_in(each[2]), -each[0], len(each[2])))


def _header_cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _csv_rows(
    lines: Iterable[str], separator: str, header: list[str], origin: str, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells. Cells that are missing at the end of a row are empty."""
    # Unless the reader is strict, a stray quotation mark silently joins several rows into one text.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    width, line = len(header), skipped + 1
    try:
        for count, cells in enumerate(reader, start=1):
            if count > MAX_ROWS:
                raise too_large(origin)
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{origin}, line {line}: {len(cells)} cells, but the header has {width}.\n"
                    f"Put a text that holds {separator!r} in double quotation marks."
                )
            if cells != header:  # files that were joined repeat their header
                yield line, cells + [""] * (width - len(cells))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{origin}, line {line}: a cell is over the limit of {csv.field_size_limit():,} characters, "
                "or a quotation mark is never closed.\nSave texts of that length as Parquet."
            ) from None
        raise InputError(
            f"{origin}, line {line}: a quotation mark is not closed where its cell ends.\n"
            'Put the whole text in quotation marks, and write those inside it twice: "".'
        ) from None
