"""Streams a table of records from where it is: a file, a folder of Parquet parts, or a DataFrame.

Nothing here writes, so no copy of the table is left behind, however a run ends.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import pyarrow as pa

from debiasflow.core.errors import InputError
from debiasflow.core.files import write_file
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.group_columns import likely_group_columns
from debiasflow.io.tables.opening import open_table
from debiasflow.io.tables.parts import Part, Parts, open_parts
from debiasflow.kinds.records.finding import find_vectors
from debiasflow.kinds.records.vector_columns import VectorColumns
from debiasflow.runs.cluster import Cluster

Result = TypeVar("Result")
# The DataFrames that `hold` was given, for as long as their callers keep them.
_FRAMES: WeakValueDictionary[str, Any] = WeakValueDictionary()


@dataclass(frozen=True)
class Records(Parts):
    vectors: VectorColumns

    def map(
        self,
        function: Callable[..., Result],
        jobs: Sequence[Any],
        cluster: Cluster | None,
        progress: Progress,
    ) -> Iterator[Result]:
        """Call `function(job, progress)` for each part, in order. A folder's parts go to the cluster."""
        shares = self.shares(progress)
        if cluster and self.folder:
            if not cluster.sees(self.folder):
                raise InputError(f"Not every Dask worker can read {self.origin}. Use S3 or a shared disk.")
            results = cluster(partial(function, progress=no_progress), jobs)
        else:
            results = map(function, jobs, shares)
        for share, result in zip(shares, results, strict=True):
            share(1, 1)
            yield result
        pa.default_memory_pool().release_unused()  # what follows a pass allocates outside Arrow

    def count(self) -> int:
        """Of a text file, this takes a pass."""
        rows = 0
        for table in map(Part.open, self.parts):
            rows += table.rows or sum(len(block.numbers) for block in table.batches(table.header[:1]))
        return rows


def open_records(
    source: Any, vector_column: str | None = None, usual: str | None = None, named: Sequence[str] = ()
) -> Records:
    """Reads only the first rows. The `named` columns help to find a header below a title."""
    expected = tuple(filter(None, (vector_column, usual, *named)))
    source = str(source) if hasattr(type(source), "is_file") else source  # an S3 path is no PathLike
    source = _FRAMES.get(source, source) if isinstance(source, str) else source
    table = open_parts(source, expected)
    if not (vectors := find_vectors(map(Part.open, table.parts), vector_column, usual)):
        raise InputError(f"{table.origin} has no rows.")
    return Records(table.origin, table.parts, table.folder, vectors)


def looks_like_records(source: Path) -> bool:
    """Only where that is evident, since word vectors may come in a table with other columns too."""
    with suppress(InputError):
        records = open_records(source)
        table, vectors = records.parts[0].open(), records.vectors.columns
        others = [name for name in table.header if name not in vectors]
        first_row = next(table.batches(others, 1), None)
        if not first_row or {"word", "token"} & set(map(plain_name, others)):
            return False
        if len(others) > 1 and likely_group_columns(table, vectors):
            return True
        # Where columns have types, word vectors have one column of text.
        text_columns = sum("string" in str(field.type) for field in first_row.cells.schema)
        return table.format != "csv" and text_columns != 1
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
