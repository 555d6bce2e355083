"""Tables whose columns have types: Parquet files and DataFrames."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.io.tables.nested import arrow_column, path_of
from debiasflow.io.tables.table import Block, UserTable, cannot_keep


class ParquetTable(UserTable):
    format, _row_word = "parquet", "row"
    rows: int

    def __init__(self, opener: Callable[[], AbstractContextManager[Any]], origin: str) -> None:
        self._opener, self.origin = opener, origin
        with self._open() as file:
            self.schema, self.rows = file.schema_arrow, file.metadata.num_rows
            self.stored_types = stored_types(file.schema)
        self.header, self.index_ranges = self.schema.names, {}
        for index in (self.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, str):
                self.has_ids = True
            # A part of a partitioned DataFrame may have the range of the whole.
            elif len(ids := range(index["start"], index["stop"], index["step"])) == self.rows:
                self.index_ranges[str(index["name"] or "__index_level_0__")] = ids
                self.has_ids = bool(index["name"]) or ids != range(self.rows)

    def all_columns(self, block: Block, typed: bool) -> pa.Table:
        return block.original

    def schemas(self, typed: bool) -> list[pa.Schema]:
        return [self.schema]

    def require_exact_times(self) -> None:
        """Arrow can read either all the years of an INT96 timestamp or its nanoseconds, but not both."""
        for name in [name for name in self.header if (name, "INT96") in self.stored_types]:
            if not pa.types.is_timestamp(self.schema.field(name).type):
                continue
            with self._open("us") as coarse, self._open("ns") as fine:
                for pair in zip(*(file.iter_batches(columns=[name]) for file in (coarse, fine)), strict=True):
                    micro, nano = (batch[0].view(pa.int64()) for batch in pair)
                    # A far date overflows in the same way on both sides.
                    if not pc.multiply(micro, 1_000).equals(nano):
                        advice = "Save it as an INT64 timestamp first."
                        raise cannot_keep(self.origin, name, "it is INT96 with nanoseconds", advice)

    @contextmanager
    def _open(self, int96_unit: str = "us") -> Iterator[pq.ParquetFile]:
        with self._opener() as file:
            try:
                # Without a buffer size, Arrow reads a whole row group's bytes at once.
                buffering = {"buffer_size": 1 << 20, "pre_buffer": False}
                yield pq.ParquetFile(file, coerce_int96_timestamp_unit=int96_unit, **buffering)
            except (pa.ArrowException, UnicodeDecodeError, OSError) as error:
                # Arrow reports some damage as a bare OSError. The disk's errors have a number or a class.
                if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                    raise
                raise InputError(f"{self.origin}: the Parquet file is damaged or cut short.") from None

    def _blocks(
        self, columns: Sequence[str] | None, rows: int, progress: Progress, whole: bool
    ) -> Iterator[Block]:
        done, needed = 0, None if whole or columns is None else _top_level(columns, self.header)
        with self._open() as file:
            # Each of Arrow's threads holds on to memory, and they gain only where there are many columns.
            for batch in file.iter_batches(rows, columns=needed, use_threads=len(self.header) > 32):
                cells = pa.table(batch)
                yield Block(_select(cells, columns, self.origin), done + 1 + np.arange(len(batch)), cells)
                progress(done := done + len(batch), self.rows)
        if done != self.rows:  # Arrow doesn't notice
            raise InputError(f"{self.origin} is damaged: {done:,} rows, but its footer says {self.rows:,}.")


def stored_types(schema: pq.ParquetSchema) -> set[tuple[str, str]]:
    """Each column's name with the Parquet types in it, which Arrow's types don't always tell."""
    kinds = {(name, "Variant") for name in re.findall(r"field_id=\S+ (.*) \(Variant", str(schema))}
    for leaf in map(schema.column, range(len(schema))):
        kind = "INT96" if leaf.physical_type == "INT96" else str(leaf.logical_type).partition("(")[0]
        if "Time(isAdjustedToUTC=true" in str(leaf.logical_type):
            kind = "UTC time"
        kinds.add((leaf.path.partition(".")[0], kind))
    return kinds


class FrameTable(UserTable):
    origin, format, _row_word = "The DataFrame", "frame", "position"

    def __init__(self, frame: Any) -> None:
        self._frame, self.header, self.rows = frame, list(map(str, frame.columns)), len(frame)
        self.has_ids = any(frame.index.names) or not np.array_equal(frame.index, np.arange(len(frame)))

    def all_columns(self, block: Block, typed: bool) -> pa.Table:
        try:
            return pa.Table.from_pandas(block.original, preserve_index=self.has_ids)
        except (pa.ArrowException, ValueError, OverflowError):
            # Arrow's message would quote a value.
            columns = (name for name, series in block.original.items() if _as_arrow(series) is None)
            repeated = (name for name in self.header if self.header.count(name) > 1)
            name = next(columns, next(repeated, "index"))
            reason = "its name is repeated, or its values have no single Arrow type"
            advice = "Leave out `out`, and save the DataFrame that is returned."
            raise cannot_keep(self.origin, str(name), reason, advice) from None

    def _blocks(
        self, columns: Sequence[str] | None, rows: int, progress: Progress, whole: bool
    ) -> Iterator[Block]:
        names = self.header if columns is None else _top_level(columns, self.header)
        positions = range(len(names)) if columns is None else list(map(self.header.index, names))
        for start in range(0, len(self._frame), rows):
            part = self._frame.iloc[start : start + rows]
            cells = pa.table([_readable(part.iloc[:, at]) for at in positions], names)
            yield Block(_select(cells, columns, self.origin), start + np.arange(len(part)), part)
            progress(start + len(part), self.rows)


def _as_arrow(series: Any) -> pa.Array | None:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return None


def _readable(series: Any) -> pa.Array:
    """A column that mixes numbers and strings is read as strings."""
    array = _as_arrow(series)
    return pa.array(series.astype("string"), from_pandas=True) if array is None else array


def _top_level(columns: Sequence[str], header: list[str]) -> list[str]:
    names = set(header)
    return list(dict.fromkeys(path_of(name, names)[0] for name in columns))


def _select(cells: pa.Table, columns: Sequence[str] | None, origin: str) -> pa.Table:
    if columns is None:
        return cells
    if set(columns) <= set(cells.column_names):
        return cells.select(columns)
    return pa.table([arrow_column(cells, name, origin) for name in columns], list(columns))
