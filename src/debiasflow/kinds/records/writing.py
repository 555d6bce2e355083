"""Writes a table's blocks again with new vectors, as Parquet, CSV or JSON Lines."""

import csv
import gzip
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.io.formats import stamps
from debiasflow.kinds.records.columns import VectorColumns, is_list

FORMATS = {".parquet": "parquet", ".parq": "parquet", ".pq": "parquet", ".csv": "csv", ".tsv": "csv"}
FORMATS |= {".jsonl": "jsonl", ".ndjson": "jsonl"}


def format_of(path: Path) -> str:
    name = path.name.lower()
    found = FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if not found or (found == "parquet" and name.endswith(".gz")):
        raise InputError(f"{path.name}: end the output's name in .parquet, .csv, .tsv or .jsonl.")
    return found


def with_vectors(
    cells: pa.Table, columns: VectorColumns, vectors: Matrix, present: np.ndarray, typed: bool
) -> pa.Table:
    """A row without a vector stays without one. A `typed` table keeps its kinds of list and of float."""
    places = pa.array(np.cumsum(present) - 1, mask=~present)

    def number_type(kind: pa.DataType) -> pa.DataType:
        return kind if typed and pa.types.is_floating(kind) else pa.float32()

    arrays, fields, at_name = (
        cells.columns,
        list(cells.schema),
        {n: at for at, n in enumerate(cells.column_names)},
    )
    by_column = np.ascontiguousarray(vectors.T) if len(columns.columns) > 1 else None
    for index, at in enumerate(at_name[name] for name in columns.columns):
        old = fields[at].type
        if by_column is not None:
            new, kind = pa.array(by_column[index]), number_type(old)
        else:
            new = pa.ListArray.from_arrays(np.arange(len(vectors) + 1) * columns.width, vectors.ravel())
            is_kept = is_list(old) and number_type(old.value_type) == old.value_type
            kind = old if is_kept else pa.list_(pa.float32())
        arrays[at] = (new if present.all() else new.take(places)).cast(kind)
        fields[at] = fields[at].with_type(kind).with_nullable(fields[at].nullable or not present.all())
    return pa.table(arrays, schema=pa.schema(fields, cells.schema.metadata))


def write_parquet(
    tables: Iterable[pa.Table], path: Path, columns: VectorColumns, stamp: stamps.Stamp
) -> None:
    with ExitStack() as stack:
        writer = None
        for cells in tables:
            if writer is None:
                metadata = {
                    k: v for k, v in (cells.schema.metadata or {}).items() if k != stamps.KEY.encode()
                }
                # JSON gives no type to a key that has been null so far.
                fields = [f.with_type(pa.string()) if f.type == pa.null() else f for f in cells.schema]
                # A dictionary and statistics take most of the time, and do nothing for vectors.
                others = [name for name in cells.column_names if name not in columns.columns]
                schema = pa.schema(fields, metadata)
                writer = pq.ParquetWriter(path, schema, use_dictionary=others, write_statistics=others)
                stack.enter_context(writer).add_key_value_metadata({stamps.KEY: json.dumps(stamp)})
            try:
                writer.write_table(cells if cells.schema == schema else cells.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError, ValueError):
                raise InputError(
                    "The columns or their types change from one part of the table to another, "
                    "which one Parquet file can't hold.\nWrite a folder as a folder, and .jsonl as .jsonl."
                ) from None


def write_csv(tables: Iterable[pa.Table], file: IO[str], separator: str) -> None:
    writer, header = csv.writer(file, delimiter=separator, lineterminator="\n"), None
    for cells in tables:
        if header is None:
            writer.writerow(header := cells.column_names)
        if cells.column_names != header:
            raise InputError(
                "The parts have different columns, which one CSV file can't hold. Write a folder."
            )
        writer.writerows(zip(*map(_as_text, cells.columns), strict=True))


def write_jsonl(
    tables: Iterable[pa.Table],
    file: IO[str],
    columns: VectorColumns,
    originals: Iterator[tuple[int, dict[str, Any]]] | None,
) -> None:
    """`originals` are the numbered rows of a JSON Lines source, which keep what a table would change."""
    for cells in tables:
        rows = cells.to_pylist() if originals is None else [next(originals)[1] for _ in range(len(cells))]
        for name in columns.columns:
            for row, text in zip(rows, _as_text(cells[name]), strict=True):
                row.update({name: json.loads(text)} if text else {})
        file.writelines(json.dumps(row, default=str) + "\n" for row in rows)


def text_file(scratch: Path, name: str) -> IO[str]:
    opener: Any = gzip.open if name.lower().endswith(".gz") else open
    file: IO[str] = opener(scratch, "wt", encoding="utf-8", newline="")
    return file


def _as_text(cells: pa.ChunkedArray) -> list[Any]:
    """Arrow gives a float32 its few digits, where Python would give it seventeen."""
    if is_list(cells.type) and pa.types.is_floating(cells.type.value_type):
        joined = pc.binary_join(cells.cast(pa.list_(pa.string())), ", ")
        cells = pc.binary_join_element_wise("[", joined, "]", "")
    elif pa.types.is_floating(cells.type):
        cells = cells.cast(pa.string())
    values: list[Any] = cells.to_pylist()
    nested = pa.types.is_nested(cells.type)
    return [each if each is None else json.dumps(each, default=str) for each in values] if nested else values
