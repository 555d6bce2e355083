"""What every table has, whatever its format: named columns, and blocks of rows in Arrow.

No message quotes a row, since the rows may be confidential.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.io.tables.delimited import FRACTION, plain_name

# The limits of a table that `load_table` holds in memory.
MAX_BYTES = 1 << 30
MAX_ROWS = 5_000_000
BLOCK_ROWS = 10_000
_COLUMNS_SHOWN = 20
# A long text, four words, a fraction, a mail address or a long number.
_LIKE_A_VALUE = re.compile(rf"(?s).{{41}}|(\S+\s+){{3}}\S|^{FRACTION.pattern}|@|\d{{5}}")

Opener = Callable[[], IO[bytes]]


class Block(NamedTuple):
    cells: pa.Table  # the columns that were asked for
    numbers: Rows  # of each row, for `UserTable.place`
    original: Any = None  # the same rows in the format's own terms, for writing them again


class UserTable(ABC):
    """Each subclass reads one format. `rows` is None where only a pass over the file would tell."""

    origin: str
    format: str
    header: list[str]
    rows: int | None = None
    separator: str | None = None
    has_ids = False  # in an index of pandas that does more than number the rows from 0
    # These two are set by `load_table`.
    is_limited = False
    sha256: str | None = None
    _row_word = "line"
    _header_is_data = False

    def find(self, name: str) -> str | None:
        """The column of exactly this name; failing that, one that differs in case, spacing or punctuation."""
        matches = [column for column in self.header if column == name]
        if not matches and plain_name(name):
            matches = [column for column in self.header if plain_name(column) == plain_name(name)]
        if len(matches) > 1:
            raise InputError(f"{self.origin}: several columns are named {matches[0]!r}. Rename the others.")
        return matches[0] if matches else None

    def require(self, name: str, advice: str = "") -> str:
        if (column := self.find(name)) is None:
            raise InputError(f"{self.origin}: no column {name!r}. {self.describe()}\n{advice}".strip())
        return column

    def require_each(self, wanted: Iterable[tuple[str, str]]) -> list[str]:
        """For pairs of a name and its role, such as "group" or "label": how the header spells each name."""
        columns = [
            self.require(name, f"Name the {role} column with --{role}-column, or `{role}_column` in Python.")
            for name, role in wanted
        ]
        if len(set(columns)) < len(columns):
            raise InputError(f"{self.origin}: one column is named for two purposes.")
        return columns

    def describe(self) -> str:
        """The columns' names, unless they seem to be somebody's row."""
        if self._header_is_data or not any(self.header) or any(map(_LIKE_A_VALUE.search, self.header)):
            return "The first row should name the columns."
        more = ", ..." if len(self.header) > _COLUMNS_SHOWN else ""
        return f"The columns are {', '.join(map(repr, self.header[:_COLUMNS_SHOWN]))}{more}."

    def place(self, number: int) -> str:
        return f"{self.origin}, {self._row_word} {number}"

    def batches(
        self,
        columns: Sequence[str] | None = None,
        rows: int = BLOCK_ROWS,
        progress: Progress = no_progress,
        whole: bool = False,
    ) -> Iterator[Block]:
        """A pass over these columns, or all, in blocks of at most `rows`. Those of a CSV file are strings.

        A column may be a dotted path into another. With `whole`, the blocks can be written again.
        """
        try:
            for block in self._blocks(columns, rows, progress, whole):
                if whole or len(block.numbers):
                    yield block
        except UnicodeError:
            raise InputError(f"{self.origin}: holds a string that isn't valid Unicode.") from None

    def read(self, columns: Sequence[str]) -> Block:
        """These columns whole, as strings."""
        tables = [pa.schema((name, pa.string()) for name in columns).empty_table()]
        numbers: list[Rows] = [np.empty(0, np.int64)]
        size = 0
        for block in self.batches(columns):
            strings = [self.strings(block.cells[name], name) for name in columns]
            tables.append(pa.table(strings, list(columns)))
            numbers.append(block.numbers)
            size += block.cells.nbytes
            if self.is_limited and (size > MAX_BYTES or sum(map(len, numbers)) > MAX_ROWS):
                raise too_large(self.origin)
        return Block(pa.concat_tables(tables), np.concatenate(numbers))

    def strings(self, column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
        """An empty cell, null and NaN all become an empty string."""
        if pa.types.is_floating(column.type):
            column = pa.chunked_array([pa.array(column.to_numpy(), from_pandas=True)])
        try:
            return column.cast(pa.string()).fill_null("")
        except pa.ArrowException:
            problem = f"{name!r} holds {column.type}, not strings or numbers"
            raise InputError(f"{self.origin}: {problem}.") from None

    @abstractmethod
    def all_columns(self, block: Block, typed: bool) -> pa.Table:
        """Of a `whole` block. `typed` says that they go to a format in which each column has one type."""

    def schemas(self, typed: bool) -> list[pa.Schema]:
        """What `all_columns` gives. Where the format declares no types, this takes a pass."""
        return [self.all_columns(block, typed).schema for block in self.batches([], whole=True)]

    @abstractmethod
    def _blocks(
        self, columns: Sequence[str] | None, rows: int, progress: Progress, whole: bool
    ) -> Iterator[Block]: ...


def too_large(origin: str) -> InputError:
    return InputError(
        f"{origin}: over the limit for this table, which is {MAX_ROWS:,} rows and "
        f"{MAX_BYTES >> 30} GiB once unpacked.\nTake a sample of the rows."
    )


def cannot_keep(origin: str, column: str, reason: str, advice: str) -> InputError:
    problem = f"the column {column!r} can't be written unchanged, since {reason}"
    return InputError(f"{origin}: {problem}.\n{advice}")
