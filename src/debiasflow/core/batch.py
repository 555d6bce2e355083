"""Words with their vectors, in memory or behind a file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from debiasflow.core.parallel import Mapper, Result, thread_map

Matrix = NDArray[np.floating]
Rows = NDArray[np.integer]
Span = tuple[int, int]

# The `treatment` column holds indices into this.
TREATMENTS = ("neutralized", "equalized", "kept")
NEUTRALIZED, EQUALIZED, KEPT = range(3)

# 4 MiB of float32: a batch and its temporaries stay near the processor's cache.
BATCH_VALUES = 1 << 20


class Table(Protocol):
    """Ordered rows that can be read a piece at a time: a `Batch`, or a Parquet file."""

    @property
    def tokens(self) -> pa.StringArray: ...
    @property
    def width(self) -> int: ...
    def __len__(self) -> int: ...
    def spans(self) -> list[Span]: ...
    def read(self, start: int, stop: int) -> "Batch": ...
    def take(self, rows: Rows) -> "Batch": ...


class Batch:
    """Words plus a float32 matrix: a whole model or a piece of one.

    Debiased rows also have `columns`: `treatment`, `source_norm` and `source_projection`.
    """

    def __init__(
        self, tokens: pa.StringArray, vectors: Matrix, columns: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.tokens = tokens
        self.vectors = vectors
        self.columns = dict(columns or {})

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.vectors)

    def spans(self) -> list[Span]:
        return even_spans(self)

    def read(self, start: int, stop: int) -> "Batch":
        columns = {name: values[start:stop] for name, values in self.columns.items()}
        return Batch(self.tokens[start:stop], self.vectors[start:stop], columns)

    def take(self, rows: Rows) -> "Batch":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Batch(self.tokens.take(pa.array(rows, pa.int64())), self.vectors[rows], columns)


def batch_rows(width: int) -> int:
    return max(1, BATCH_VALUES // width)


def even_spans(table: Table) -> list[Span]:
    step = batch_rows(table.width)
    return [(start, min(start + step, len(table))) for start in range(0, len(table), step)]


def batches(table: Table) -> Iterator[Batch]:
    return (table.read(*span) for span in table.spans())


def map_batches(function: Callable[[Batch], Result], table: Table) -> Iterator[Result]:
    """On threads, or through the table's own `mapper` if it has one, as a file on a cluster does."""
    mapper: Mapper = getattr(table, "mapper", thread_map)
    return mapper(partial(_on_span, function, table), table.spans())


def _on_span(function: Callable[[Batch], Result], table: Table, span: Span) -> Result:
    return function(table.read(*span))


def concatenate(pieces: Sequence[Batch]) -> Batch:
    if len(pieces) == 1:
        return pieces[0]
    return Batch(
        pa.concat_arrays([piece.tokens for piece in pieces]),
        np.concatenate([piece.vectors for piece in pieces]),
        {name: np.concatenate([piece.columns[name] for piece in pieces]) for name in pieces[0].columns},
    )


def gather(table: Table, change: Callable[[Batch], Batch] = lambda batch: batch) -> Batch:
    """The whole table in memory, each span passed through `change` on a thread. No matrix is held twice."""
    vectors = np.empty((len(table), table.width), dtype=np.float32)

    def fill(span: Span) -> dict[str, np.ndarray]:
        batch = change(table.read(*span))
        vectors[slice(*span)] = batch.vectors
        return batch.columns

    pieces = list(thread_map(fill, table.spans()))
    columns = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    return Batch(table.tokens, vectors, columns)
