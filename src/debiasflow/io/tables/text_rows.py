"""The rows of a CSV or JSON Lines file, each with the number of its first line."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.io.tables.layout import records

_MAX_LINE = 1 << 20
_ONE_A_LINE = (
    "JSON Lines has one object on each line.\n"
    'In pandas, write it with to_json(path, orient="records", lines=True).'
)


def text_lines(file: Any, origin: str) -> Iterator[str]:
    packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    # Bytes that aren't UTF-8 become surrogates, so that the line which holds them can be named.
    text = io.TextIOWrapper(
        gzip.GzipFile(fileobj=file) if packed else file, "utf-8-sig", "surrogateescape", newline=""
    )
    try:
        for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), start=1):
            if "\0" in line or not (line.isascii() or line.encode(errors="ignore").decode() == line):
                raise InputError(f"{origin}, line {number}: not UTF-8 text. Save the file as CSV, in UTF-8.")
            if len(line) == _MAX_LINE:
                raise InputError(
                    f"{origin}, line {number}: over the limit of {_MAX_LINE:,} characters a line."
                    + (f" {_ONE_A_LINE}" if line.startswith(("[", "{")) else "")
                )
            yield line
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{origin}: the gzip file is damaged or cut short.") from None


def csv_rows(
    lines: Iterable[str], separator: str, header: list[str], origin: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    """For the lines from number `first` on. Cells that are missing at the end of a row are empty."""
    width = len(header)
    try:
        # Unless the reader is strict, a stray quotation mark silently joins several rows into one text.
        for cells, start, _ in records(lines, separator, skipinitialspace=True, strict=True):
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{origin}, line {first + start}: {len(cells)} cells, but the header has {width}.\n"
                    f"Put a text that holds {separator!r} in double quotation marks."
                )
            if cells != header:  # files that were joined repeat their header
                yield first + start, cells + [""] * (width - len(cells))
    except csv.Error as error:
        place = f"{origin}, line {first + error.args[-1]}"
        if "field limit" in error.args[0]:
            raise InputError(
                f"{place}: a cell is over the limit of {csv.field_size_limit():,} characters, "
                "or a quotation mark is never closed.\nSave texts of that length as Parquet."
            ) from None
        raise InputError(
            f"{place}: a quotation mark is not closed where its cell ends.\n"
            'Put the whole text in quotation marks, and write those inside it twice: "".'
        ) from None


def json_rows(lines: Iterable[str], origin: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, start=1):
        # Files that were joined may each start with a byte-order mark.
        if line := line.lstrip("\ufeff").strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(f"{origin}, line {number}: not a whole JSON object. {_ONE_A_LINE}")
            yield number, row
