"""Our Parquet layout: one file, or a folder of ordered parts."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from debiasflow.core.batch import TREATMENTS, Batch, Matrix, Rows, Span, batch_rows, concatenate
from debiasflow.core.files import is_local
from debiasflow.core.parallel import thread_map
from debiasflow.core.parts import parts_of
from debiasflow.io.formats.parquet_pages import WRITER_OPTIONS, page_layout, vector_array
from debiasflow.io.tables.nested import one_array

EXTRA_COLUMNS = ("treatment", "source_norm", "source_projection")


def part_name(number: int) -> str:
    return f"part-{number:06d}.parquet"


def extra_columns(table: pa.Table) -> dict[str, np.ndarray]:
    return {name: _to_numpy(table, name) for name in EXTRA_COLUMNS if name in table.column_names}


def to_arrow(batch: Batch) -> pa.Table:
    values = np.ascontiguousarray(batch.vectors, dtype=np.float32).ravel()
    columns = {"word": batch.tokens, "vector": vector_array(values, batch.width)}
    columns |= {name: pa.array(column) for name, column in batch.columns.items()}
    if "treatment" in columns:
        columns["treatment"] = pa.array(TREATMENTS).take(columns["treatment"])
    return pa.table(columns)


def write_parquet(pieces: Iterable[Batch], path: Path, metadata: dict[str, str] | None = None) -> None:
    """One row group for each batch; there must be at least one."""
    tables = map(to_arrow, pieces)
    first = next(tables)
    with arrow_file(path, "wb") as file, pq.ParquetWriter(file, first.schema, **WRITER_OPTIONS) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
        if metadata:
            writer.add_key_value_metadata(metadata)


@contextmanager
def arrow_file(path: Path, mode: str) -> Iterator[Any]:
    # Arrow's own file class works without the GIL. On S3 it asks for exact ranges, so reading ahead is waste.
    remote: Any = path
    # As bytes, because Arrow refuses a name that isn't UTF-8.
    file = pa.OSFile(os.fsencode(path), mode) if is_local(path) else remote.open(mode, cache_type="none")
    with file:
        yield file


@dataclass(frozen=True)
class _RowGroup:
    file: Path
    metadata: pq.FileMetaData
    index: int
    start: int
    stop: int
    width: int

    def table(self, columns: list[str] | None = None) -> pa.Table:
        with arrow_file(self.file, "rb") as file:
            parquet = pq.ParquetFile(file, metadata=self.metadata)
            return parquet.read_row_group(self.index, columns, use_threads=False)

    def batch(self) -> Batch:
        values = self._copied_values()
        table = self.table(None if values is None else ["word", *EXTRA_COLUMNS])
        if values is None:
            values = one_array(table["vector"]).flatten().to_numpy(zero_copy_only=False)
        return Batch(one_array(table["word"]), values.reshape(len(table), -1), extra_columns(table))

    def _copied_values(self) -> Matrix | None:
        """None where Arrow has to read them. Only a full row group's layout is worth learning."""
        rows, column = self.stop - self.start, self.metadata.row_group(self.index).column(1)
        kind = (column.path_in_schema, column.physical_type, column.compression)
        if rows != batch_rows(self.width) or kind != ("vector.list.element", "FLOAT", "UNCOMPRESSED"):
            return None
        layout = page_layout(rows, self.width)
        if column.total_compressed_size != layout.size:
            return None
        with arrow_file(self.file, "rb") as file:
            file.seek(column.data_page_offset)
            return layout.values(
                file.read_buffer(layout.size) if is_local(self.file) else file.read(layout.size)
            )


class VectorFile:
    """A `Table` over Parquet that we wrote. It holds the words at most, never the matrix."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._groups: list[_RowGroup] = []
        for part in parts_of(path):
            with arrow_file(part, "rb") as file:
                metadata = pq.read_metadata(file)
            self.width: int = metadata.schema.to_arrow_schema().field("vector").type.list_size
            for index in range(metadata.num_row_groups):
                if rows := metadata.row_group(index).num_rows:
                    span = len(self), len(self) + rows
                    self._groups.append(_RowGroup(part, metadata, index, *span, self.width))
        if not self._groups:
            raise FileNotFoundError(f"{path} holds no vectors")

    def __len__(self) -> int:
        return self._groups[-1].stop if self._groups else 0

    def __getstate__(self) -> dict[str, Any]:
        # A cluster's workers get the layout, not the vocabulary.
        return {name: value for name, value in vars(self).items() if name != "tokens"}

    @cached_property
    def tokens(self) -> pa.StringArray:
        return one_array(self._column("word")["word"])

    def column(self, name: str) -> np.ndarray:
        """One of `EXTRA_COLUMNS`, for every row."""
        return _to_numpy(self._column(name), name)

    def spans(self) -> list[Span]:
        return [(group.start, group.stop) for group in self._groups]

    def read(self, start: int, stop: int) -> Batch:
        groups = [group for group in self._groups if group.start < stop and group.stop > start]
        offset = groups[0].start
        return concatenate([group.batch() for group in groups]).read(start - offset, stop - offset)

    def take(self, rows: Rows) -> Batch:
        wanted, positions = np.unique(rows, return_inverse=True)

        def rows_of(group: _RowGroup) -> Rows:
            return wanted[(wanted >= group.start) & (wanted < group.stop)] - group.start

        groups = [group for group in self._groups if len(rows_of(group))] or self._groups[:1]
        taken = concatenate(list(thread_map(lambda group: group.batch().take(rows_of(group)), groups)))
        return taken if np.array_equal(wanted, rows) else taken.take(positions)

    def _column(self, name: str) -> pa.Table:
        return pa.concat_tables(thread_map(lambda group: group.table([name]), self._groups))


def _to_numpy(table: pa.Table, name: str) -> np.ndarray:
    if name != "treatment":
        return one_array(table[name]).to_numpy(zero_copy_only=False)
    codes = pc.index_in(one_array(table[name]), value_set=pa.array(TREATMENTS))
    return codes.fill_null(-1).to_numpy().astype(np.int8)
