"""The columns that hold a table's vectors: from their cells to a matrix, and back."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.io.tables import nested
from debiasflow.io.tables.table import Block, UserTable
from debiasflow.io.tables.vectors import (
    as_array,
    as_columns,
    as_lists,
    read_lists,
    read_numbers,
)

NUMBERED = re.compile(r"(.*?)([0-9]+)(\W?)")


@dataclass(frozen=True)
class VectorColumns:
    """One column of lists, or a column for each dimension. `name` is what `--vector-column` would be."""

    name: str
    columns: tuple[str, ...]
    width: int

    @property
    def block_rows(self) -> int:
        return int(np.clip((1 << 21) // self.width, 2_048, 16_384))

    def require_in(self, table: UserTable) -> None:
        """Refuse a part that lacks these columns, or has a further dimension."""
        matches = filter(None, map(NUMBERED.fullmatch, table.header))
        family = {match[0] for match in matches if pattern_of(match) == self.name}
        header = set(table.header)
        needed = {nested.path_of(name, header)[0] for name in self.columns}
        # The first rows of JSON Lines may leave the key out.
        if not family <= needed or not (needed <= header or table.format == "jsonl"):
            raise InputError(f"{table.origin} differs from the other parts in the columns {self.name!r}.")

    def read(self, table: UserTable, block: Block) -> tuple[Matrix, NDArray[np.bool_]]:
        """The vectors of the rows that have one, and which rows those are."""
        try:
            return self._matrix(table, block.cells)
        except ValueError:
            # Arrow doesn't say where it failed, so halve the block until one row is left.
            start, stop = 0, len(block.numbers)
            while stop - start > 1:
                try:
                    self._matrix(table, block.cells[start : (middle := (start + stop) // 2)])
                    start = middle
                except ValueError:
                    stop = middle
        raise InputError(
            f"{table.place(block.numbers[start])}: {self.name!r} is not a vector of {self.width} finite "
            "numbers, as in the first rows.\nCorrect that row, or leave its vector empty."
        )

    def cells_for(
        self, vectors: Matrix, present: NDArray[np.bool_], like: pa.Table | None, keeps_type: bool
    ) -> list[pa.Array]:
        """The reverse of `read`: in the form of the cells `like`, and null in the rows without a vector."""
        if len(self.columns) > 1:
            arrays = as_columns(vectors, like, keeps_type)
        else:
            arrays = [as_lists(vectors, None if like is None else like[self.name], keeps_type)]
        if present.all():
            return arrays
        return [array.take(pa.array(np.cumsum(present) - 1, mask=~present)) for array in arrays]

    def _matrix(self, table: UserTable, cells: pa.Table) -> tuple[Matrix, NDArray[np.bool_]]:
        # JSON's numbers are doubles only because Python parses them so.
        exact, commas = table.format != "jsonl", table.separator not in (",", None)
        if len(self.columns) > 1:
            dimensions = [read_numbers(as_array(cells[name]), exact, commas) for name in self.columns]
            vectors = np.array(dimensions).T
            present = ~np.isnan(vectors).all(axis=1)
            vectors = np.ascontiguousarray(vectors[present])
        else:
            sizes, values = read_lists(as_array(cells[self.name]), exact)
            if ((present := sizes > 0) & (sizes != self.width)).any():
                raise ValueError
            vectors = values.reshape(-1, self.width)
        # The comparison is false for NaN. Larger values would overflow float32 when they are squared.
        if vectors.size and not -1e15 < vectors.min() <= vectors.max() < 1e15:
            raise ValueError
        return vectors, present


def pattern_of(numbered: re.Match[str]) -> str:
    """v_* for v_12."""
    return f"{numbered[1]}*{numbered[3]}"
