"""Streams a table of records from where it is: a file, a folder of Parquet parts, or a DataFrame.

Nothing here writes, so no copy of the table is left behind, however a run ends.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote
from weakref import WeakValueDictionary

import pyarrow as pa

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate, write_file
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.parts import name_in, refuse_other_tables, require_parts
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.group_columns import likely_group_columns
from debiasflow.io.tables.opening import open_table
from debiasflow.io.tables.table import Block, UserTable
from debiasflow.kinds.records.columns import VectorColumns, find_vectors
from debiasflow.runs.cluster import Cluster

Result = TypeVar("Result")
_STEPS = 1_000
# The DataFrames that `hold` was given, for as long as their callers keep them.
_FRAMES: WeakValueDictionary[str, Any] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Part:
    source: Any = field(repr=False)  # a path or a DataFrame
    name: str  # within its folder
    expected: tuple[str, ...]

    def open(self) -> UserTable:
        return open_table(self.source, self.expected)

    @property
    def partitions(self) -> dict[str, str]:
        """A partitioned dataset keeps a column in the names of its folders, as in gender=female."""
        pairs = re.findall("([^/=]+)=([^/]*)/", self.name)
        return {
            unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs
        }

    def columns_for(self, roles: Mapping[str, str]) -> dict[str, str]:
        """How the header spells each of them, unless a folder's name gives it."""
        table = self.open()
        columns = {}
        for name in (name for name in roles if name not in self.partitions):
            likely = [] if table.find(name) or roles[name] != "group" else likely_group_columns(table, ())
            example = f", such as {likely[0]!r}" if likely else ""
            columns[name] = table.require(
                name, f"Name the {roles[name]} with --{roles[name]}-column{example}."
            )
        if len(set(columns.values())) < len(columns):
            raise InputError(f"{table.origin}: one column is named for two purposes.")
        return columns

    def strings(self, roles: Mapping[str, str]) -> list[pa.ChunkedArray]:
        """Whole columns, given by name with what they are for, such as "group" or "label"."""
        table, columns = self.open(), self.columns_for(roles)
        cells = table.read(list(columns.values())).cells
        rows = len(cells) if columns else table.rows
        return [
            cells[columns[name]]
            if name in columns
            else pa.chunked_array([pa.repeat(self.partitions[name], rows)])
            for name in roles
        ]


@dataclass(frozen=True)
class Records:
    origin: str
    parts: tuple[Part, ...]
    vectors: VectorColumns
    folder: Path | None

    def map(
        self,
        function: Callable[[Any, Progress], Result],
        jobs: Sequence[Any],
        cluster: Cluster | None,
        progress: Progress,
    ) -> Iterator[Result]:
        """Call `function` with each part's job, in order. A folder's parts go to the cluster."""
        shares = self.shares(progress)
        if cluster and self.folder:
            if not cluster.sees(self.folder):
                raise InputError(
                    f"Not every Dask worker can read {self.origin}. Put it on S3 or a shared disk."
                )
            results = cluster(partial(_quietly, function), jobs)
        else:
            results = map(function, jobs, shares)
        for share, result in zip(shares, results, strict=True):
            share(1, 1)
            yield result
        pa.default_memory_pool().release_unused()  # what follows a pass allocates outside Arrow

    def count(self) -> int:
        """Of a text file, this takes a pass."""
        tables = (part.open() for part in self.parts)
        return sum(
            table.rows or sum(len(block.numbers) for block in table.batches(table.header[:1]))
            for table in tables
        )

    def partition_values(self) -> list[dict[str, pa.Scalar]]:
        """For each part, the columns that its folders' names give, with the types that they had."""
        names = dict.fromkeys(name for part in self.parts for name in part.partitions)
        columns = {name: _typed([part.partitions.get(name) or None for part in self.parts]) for name in names}
        return [{name: values[at] for name, values in columns.items()} for at in range(len(self.parts))]

    def shares(self, progress: Progress) -> list[Progress]:
        """For each part, what reports its progress as a share of the whole."""

        def report(index: int, done: int, size: int | None) -> None:
            progress(index * _STEPS + _STEPS * done // max(size or 0, done, 1), len(self.parts) * _STEPS)

        return [partial(report, index) for index in range(len(self.parts))]


def _typed(texts: list[str | None]) -> pa.Array:
    """A type is taken only if it gives every text back, so that zip=02134 stays as it is."""
    strings = pa.array(texts, pa.string())
    for kind in pa.int64(), pa.float64(), pa.date32(), pa.bool_():
        with suppress(pa.ArrowInvalid):
            values = strings.cast(kind)
            if [None if value is None else str(value).lower() for value in values.to_pylist()] == texts:
                return values
    return strings


def _quietly(function: Callable[[Any, Progress], Result], job: Any) -> Result:
    return function(job, no_progress)


def open_records(
    source: Any, vector_column: str | None = None, usual: str | None = None, named: Sequence[str] = ()
) -> Records:
    """Reads only the first rows. The `named` columns help to find a header below a title."""
    expected = tuple(filter(None, (vector_column, usual, *named)))
    source = str(source) if hasattr(type(source), "is_file") else source  # an S3 path is no PathLike
    source = _FRAMES.get(source, source) if isinstance(source, str) else source
    is_place = isinstance(source, str)
    folder = path if is_place and (path := locate(source)).is_dir() else None
    parts = [Part(source, "", expected)]
    if folder:
        parts = [Part(str(file), name_in(folder, file), expected) for file in require_parts(folder)]
        refuse_other_tables(folder)
    origin = str(source) if is_place else "The DataFrame"
    if not (vectors := find_vectors(map(Part.open, parts), vector_column, usual)):
        raise InputError(f"{origin} has no rows.")
    return Records(origin, tuple(parts), vectors, folder)


def blocks(table: UserTable, vectors: VectorColumns, progress: Progress) -> Iterator[Block]:
    """A pass over the vector columns."""
    vectors.require_in(table)
    return table.batches(vectors.columns, vectors.block_rows, progress)


def looks_like_records(source: Path) -> bool:
    """Only where that is evident, since word vectors may come in a table with other columns too."""
    with suppress(InputError):
        records = open_records(source)
        table, vectors = records.parts[0].open(), records.vectors.columns
        others = [name for name in table.header if name not in vectors]
        if {"word", "token"} & set(map(plain_name, others)) or not (
            top := next(table.batches(others, 1), None)
        ):
            return False
        texts = sum("string" in str(field.type) for field in top.cells.schema)
        return bool(likely_group_columns(table, vectors) and others[1:]) or (
            table.format != "csv" and texts != 1
        )
    return False


def hold(frame: Any, folder: Path) -> Path:
    """A file that stands for a DataFrame in a run's settings. It holds only a digest."""
    digest = sha256()
    for block in open_table(frame).batches():
        digest.update(repr(block.cells.column_names).encode())
        for batch in block.cells.to_batches():
            digest.update(batch.serialize())
    write_file(path := folder / "records", digest.hexdigest().encode())
    _FRAMES[str(path)] = frame
    return path
