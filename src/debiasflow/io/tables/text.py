"""CSV and JSON Lines. Each row keeps its text, so that new values can be put in and the rest stays."""

import gzip
import io
import json
import os
import zlib
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.io.tables import delimited, nested
from debiasflow.io.tables.delimited import HEADER_LINES, MAX_ROW_CHARACTERS, split_rows
from debiasflow.io.tables.table import Block, Opener, UserTable, cannot_keep

BOM = "\ufeff"
# Python's strings and floats take several times the room of Arrow's.
_BLOCK_CHARACTERS = 8 << 20


class _Line(NamedTuple):
    number: int
    text: str
    fields: Any  # a list of cells or a JSON object; None for a title, a header or an empty row


def decoded_lines(file: Any, origin: str) -> Iterator[str]:
    file.seek(0)
    packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    # Bytes that aren't UTF-8 become surrogates, so that the line which holds them can be named.
    text = io.TextIOWrapper(gzip.GzipFile(fileobj=file) if packed else file, "utf-8", "surrogateescape", "")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_CHARACTERS), ""), start=1):
            if "\0" in line or not (line.isascii() or line.encode(errors="ignore").decode() == line):
                raise InputError(f"{origin}, line {number}: not UTF-8 text. Save the file as CSV, in UTF-8.")
            if len(line) == MAX_ROW_CHARACTERS:
                raise InputError(f"{origin}, line {number}: over the limit of 1 MiB a line.")
            yield line
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{origin}: the gzip file is damaged or cut short.") from None


class TextTable(UserTable):
    _opener: Opener

    def spliced(self, block: Block, columns: Mapping[str, Sequence[str | None]]) -> Iterator[str]:
        """A `whole` block's text, with new values in these columns. None leaves a value as it is."""
        rows = zip(*columns.values(), strict=True)
        for line in block.original:
            if line.fields is None:
                yield line.text
            else:
                values = zip(columns, next(rows), strict=True)
                yield self._splice(line, [(name, value) for name, value in values if value is not None])

    def _blocks(
        self, columns: Sequence[str] | None, rows: int, progress: Progress, whole: bool
    ) -> Iterator[Block]:
        with self._opener() as file:
            size = file.seek(0, os.SEEK_END)
            source = decoded_lines(file, self.origin)
            top = list(islice(source, HEADER_LINES))
            # The sums of a fit are rounded block by block, so a version reproduces only with these blocks.
            characters = len("".join(top).removeprefix(BOM))
            rows = max(1, min(rows, _BLOCK_CHARACTERS * len(top) // characters))
            parsed = (line for line in self._parse(chain(top, source)) if whole or line.fields is not None)
            while lines := _take(parsed, rows):
                filled = _filled(lines)
                numbers = np.array([line.number for line in filled], np.int64)
                yield Block(self._cells(filled, columns, whole), numbers, lines if whole else None)
                progress(size if file.closed else file.tell(), size)

    @abstractmethod
    def _parse(self, lines: Iterator[str]) -> Iterator[_Line]: ...

    @abstractmethod
    def _cells(self, lines: list[_Line], columns: Sequence[str] | None, whole: bool) -> pa.Table: ...

    @abstractmethod
    def _splice(self, line: _Line, values: list[tuple[str, str]]) -> str: ...


def _take(lines: Iterator[_Line], rows: int) -> list[_Line]:
    """The next lines, up to so many that are filled."""
    taken = []
    for line in lines:
        taken.append(line)
        rows -= line.fields is not None
        if not rows:
            break
    return taken


def _filled(lines: Iterable[_Line]) -> list[_Line]:
    return [line for line in lines if line.fields is not None]


class CsvTable(TextTable):
    format = "csv"
    separator: str

    def __init__(self, opener: Opener, origin: str, top: list[str], expected: Collection[str]) -> None:
        self._opener, self.origin = opener, origin
        top = [top[0].removeprefix(BOM), *top[1:]]
        self.separator, self._header_row, named = delimited.find_layout(top, expected)
        self.header = self._header_row.values
        self._positions = {name: at for at, name in enumerate(self.header)}
        # A name doesn't come again in its own column, as a group or a label does.
        below = [row for row in split_rows(top, self.separator) if row.number > self._header_row.number]
        pairs = (pair for row in below for pair in zip(self.header, row.values, strict=False))
        self._header_is_data = not named and any(name == value != "" for name, value in pairs)

    def all_columns(self, block: Block, typed: bool) -> pa.Table:
        return self._cells(_filled(block.original), None, False).rename_columns(self.schemas(typed)[0].names)

    def schemas(self, typed: bool) -> list[pa.Schema]:
        # Excel leaves several columns without a name. They are told apart as in pandas.
        unnamed = "Unnamed: {}" if self.header.count("") > 1 else ""
        return [pa.schema((name or unnamed.format(at), pa.string()) for at, name in enumerate(self.header))]

    def _parse(self, lines: Iterator[str]) -> Iterator[_Line]:
        first, width, header = next(lines), len(self.header), self._header_row.text.strip("\r\n")
        yield _Line(0, BOM if first.startswith(BOM) else "", None)
        for row in split_rows(chain([first.removeprefix(BOM)], lines), self.separator):
            # Files that were joined repeat their header.
            is_header = row.text.strip(f"{BOM}\r\n") == header
            is_empty = row.is_empty and (width > 1 or '"' not in row.text)  # pandas writes a lone null as ""
            if row.number <= self._header_row.number or is_header or is_empty:
                yield _Line(row.number, row.text, None)
            elif not row.cells or self._joins_rows(row.text):
                raise InputError(
                    f"{self.place(row.number)}: a quotation mark is not closed where its cell ends.\n"
                    'Put the whole text in quotation marks, and write those inside it twice: "".'
                )
            elif len(row.cells) > width and any(row.values[width:]):
                raise self._wrong_width(row.number, len(row.cells))
            else:
                yield _Line(*row)

    def _cells(self, lines: list[_Line], columns: Sequence[str] | None, whole: bool) -> pa.Table:
        """An empty cell is null, as is one that is missing at the end of a row. `""` is an empty string."""
        names = self.header if columns is None else list(columns)
        positions = range(len(names)) if columns is None else [self._positions[name] for name in names]
        needed, rows = max(positions, default=0) + 1, []
        for number, _, cells in lines:
            # The row may have been cut by a line break, with the value to replace in another column.
            if whole and len(cells) < needed:
                raise self._wrong_width(number, len(cells))
            rows.append(cells if len(cells) >= needed else cells + [""] * (needed - len(cells)))
        return pa.table([_csv_column([cells[at] for cells in rows]) for at in positions], names)

    def _splice(self, line: _Line, values: list[tuple[str, str]]) -> str:
        cells = list(line.fields)
        for name, value in values:
            at = self._positions[name]
            cells[at] = delimited.quoted(value, self.separator, always='"' in cells[at])
        return self.separator.join(cells) + line.text[len(line.text.rstrip("\r\n")) :]

    def _joins_rows(self, text: str) -> bool:
        """Between tabs, many programs quote nothing, so two stray quotation marks may enclose whole rows."""
        if self.separator != "\t" or '"' not in text or len(lines := text.rstrip("\r\n").split("\n")) < 2:
            return False
        return all(line.count("\t") == len(self.header) - 1 > 0 for line in lines)

    def _wrong_width(self, number: int, count: int) -> InputError:
        return InputError(
            f"{self.place(number)}: {count} cells, but the header has {len(self.header)}.\n"
            f"Put a text that holds {self.separator!r} or a line break in double quotation marks."
        )


def _csv_column(cells: list[str]) -> pa.Array:
    if '"' in "".join(cells):
        return pa.array([delimited.unquoted(cell) if cell else None for cell in cells], pa.string())
    column = pa.array(cells, pa.string())
    return pc.if_else(pc.equal(column, ""), None, column)


class JsonTable(TextTable):
    format = "jsonl"

    def __init__(self, opener: Opener, origin: str, key_rows: int) -> None:
        """The header starts with the keys of the first `key_rows` lines."""
        self._opener, self.origin, self.header = opener, origin, []
        with opener() as file:
            self._learn_keys(islice(self._parse(decoded_lines(file, origin)), key_rows))

    def all_columns(self, block: Block, typed: bool) -> pa.Table:
        lines = _filled(block.original)
        asked = dict(zip(block.cells.column_names, block.cells.columns, strict=True))
        keys = dict.fromkeys(self._learn_keys(lines))
        parents, columns = {nested.path_of(name, keys)[0] for name in asked}, {}
        # Python's floats have lost digits that the text still has. A pass for the types alone needs none.
        spans = [(line.text, nested.json_spans(line.text, 0)) for line in lines if asked]
        for key in keys:
            texts = (text[slice(*places[key])] if key in places else "null" for text, places in spans)
            if key in asked and nested.is_list(asked[key].type):
                columns[key] = asked[key]
            elif typed or key in parents:
                columns[key] = array = _typed([line.fields.get(key) for line in lines])
                written = [] if key in asked else [json.loads(text, parse_float=Decimal) for text in texts]
                if array is None or (written and not _is_kept(written, array.to_pylist(), key, asked)):
                    reason = "no single type holds all its values exactly"
                    raise cannot_keep(self.origin, key, reason, "Write the output as .jsonl.")
            else:
                strings = [json.loads(text) if text[0] == '"' or text == "null" else text for text in texts]
                columns[key] = pa.array(strings, pa.string())
        return pa.table(columns)

    def _learn_keys(self, lines: Iterable[_Line]) -> list[str]:
        """A row may leave out a key, so the header grows as rows are read."""
        keys = (key for line in lines for key in line.fields or ())
        self.header = list(dict.fromkeys(chain(self.header, keys)))
        return self.header

    def _parse(self, lines: Iterator[str]) -> Iterator[_Line]:
        for number, text in enumerate(lines, start=1):
            fields = None
            # Files that were joined may each start with a byte-order mark.
            if content := text.lstrip(BOM).strip():
                with suppress(ValueError, RecursionError):
                    fields = json.loads(content)
                if not isinstance(fields, dict):
                    raise InputError(
                        f"{self.place(number)}: not a whole JSON object. JSON Lines has one on each line.\n"
                        'In pandas, write it with to_json(path, orient="records", lines=True).'
                    )
            yield _Line(number, text, fields)

    def _cells(self, lines: list[_Line], columns: Sequence[str] | None, whole: bool) -> pa.Table:
        names, arrays = self._learn_keys(lines) if columns is None else list(columns), []
        for name in names:
            values = [line.fields.get(name) for line in lines]
            if "." in name and not any(name in line.fields for line in lines):
                path = name.split(".")
                values = [nested.json_value(line.fields, path, self.place(line.number)) for line in lines]
            # JSON lets one key hold values of several types, such as 1 and "1".
            array = _typed(values)
            arrays.append(pa.array(map(_as_text, values), pa.string()) if array is None else array)
        return pa.table(arrays, names)

    def _splice(self, line: _Line, values: list[tuple[str, str]]) -> str:
        """A value that replaces a string becomes a string. Any other must be JSON."""
        text, edits = line.text, []
        top_level = nested.json_spans(text, 0)
        for name, value in values:
            first, *keys = nested.path_of(name, top_level)
            start, end = top_level[first]
            for key in keys:
                start, end = nested.json_spans(text, start)[key]
            edits.append((start, end, json.dumps(value, ensure_ascii=False) if text[start] == '"' else value))
        pieces, done = [], 0
        for start, end, new in sorted(edits):
            pieces += [text[done:start], new]
            done = end
        return "".join(pieces) + text[done:]


def _typed(values: list[Any]) -> pa.Array | None:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) < 2 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return None


def _is_kept(written: Any, stored: Any, path: str, replaced: Collection[str]) -> bool:
    """Arrow would round a long number, and take true for 1.0 or a string for a list."""
    if isinstance(written, dict):
        return all(_is_kept(written[key], stored[key], f"{path}.{key}", replaced) for key in written)
    if isinstance(written, list) and path not in replaced:
        return all(_is_kept(*pair, path, replaced) for pair in zip(written, stored, strict=True))
    if isinstance(written, Decimal):  # some programs write 0.1 as 0.10000000000000001
        return written in (Decimal(repr(stored)), Decimal(f"{stored:.{len(written.as_tuple().digits)}g}"))
    return not isinstance(written, bool | str) or type(stored) is type(written)


def _as_text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
