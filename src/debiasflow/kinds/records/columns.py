"""Which columns of a table hold the vectors, and their cells as a matrix."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.io.tables import nested
from debiasflow.io.tables.delimited import FRACTION, plain_name
from debiasflow.io.tables.table import Block, UserTable
from debiasflow.io.tables.vectors import (
    FORMS,
    as_array,
    as_columns,
    as_lists,
    is_text,
    read_lists,
    read_numbers,
)

# The fit holds several square matrices of this side.
MAX_WIDTH = 8_192
_SEARCH_ROWS, _JUDGED_CELLS = 500, 20
_NUMBERED = re.compile(r"(.*?)([0-9]+)(\W?)")
_CELL = re.compile(r"[\[{(]|(\\N|NULL|NA|)$")
_VECTOR_NAME = re.compile("emb|embeddings?|vec|vectors?")
# A list, an object, bytes, a fraction or base64. Any other value may be an id or a name, and is not quoted.
_SHOWABLE = re.compile(r"""\w*[\[{(]|b['"]|-?[0-9]*[.,][0-9]|[A-Za-z0-9+/]{20,}=*$""")
_ADVICE = (
    "Name one with --vector-column (in Python, vector_column=), or numbered ones by a pattern like 'v_*'."
)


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
        matches = filter(None, map(_NUMBERED.fullmatch, table.header))
        family = {match[0] for match in matches if _pattern(match) == self.name}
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
            vectors = np.array(
                [read_numbers(as_array(cells[name]), exact, commas) for name in self.columns]
            ).T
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


def find_vectors(tables: Iterable[UserTable], wanted: str | None, usual: str | None) -> VectorColumns | None:
    """Judged by the first rows that have vectors; None if there are no rows.

    `wanted` is the user's choice, and `usual` settles a doubt without one.
    """
    last = None
    blocks = ((part, block) for part in tables for block in part.batches(rows=_SEARCH_ROWS))
    for table, block in blocks:
        columns = _candidates(table, block.cells, wanted, usual)
        options = _options(columns, wanted, usual)
        # Taken for a header, a first row would keep its old vector.
        has_numbers = 2 * sum(bool(FRACTION.match(name)) for name in table.header) > len(table.header)
        if has_numbers or (table.format == "csv" and any(_CELL.match(option.name) for option in options)):
            raise InputError(f"{table.origin}: the first row should name the columns, but it holds values.")
        last = table, columns, options
        # The vectors of the first rows may not have been computed yet.
        likely = [name for name in columns if _is_likely(name, usual)]
        awaited = [name for name in likely or ([] if options else columns) if not len(columns[name])]
        may_gain_key = table.format == "jsonl" and not (columns if wanted else options or likely)
        if any(option.name in likely for option in options) or not (awaited or may_gain_key):
            break
    return _only_option(*last, wanted, usual) if last else None


def _is_likely(name: str, usual: str | None) -> bool:
    return name == usual or bool(_VECTOR_NAME.fullmatch(plain_name(name.rpartition(".")[2])))


def _candidates(
    table: UserTable, cells: pa.Table, wanted: str | None, usual: str | None
) -> dict[str, pa.Array]:
    """The columns that may hold the vectors, each with its first cells that aren't empty."""
    paths = [path for field in cells.schema for path in nested.paths_in(field.name, field.type)]
    if not wanted:
        names = cells.column_names + [path for path in paths if _is_likely(path, usual)]
    elif "*" not in wanted and (name := table.find(wanted)):
        names = [name]
    elif (path := re.sub(r"\[0\]|\.0(?=\.)", "", wanted)) in paths:
        names = [path]
    else:
        pattern = (wanted if "*" in wanted else f"{wanted}*").lower()
        names = [name for name in cells.column_names if fnmatchcase(name.lower(), pattern)]
        names = names if len(names) > 1 else []
    return {name: _filled(nested.arrow_column(cells, name, table.origin)) for name in names}


def _filled(column: pa.ChunkedArray) -> pa.Array:
    cells = as_array(column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column]))
    is_filled = pc.invert(cells.is_null(nan_is_null=True))
    if nested.is_list(cells.type):
        is_filled = pc.greater(pc.list_value_length(cells), 0)
    elif is_text(cells.type):
        is_filled = pc.invert(pc.is_in(cells.fill_null("[]"), pa.array(["[]", "{}"])))
    rows = np.flatnonzero(is_filled.fill_null(False))[:_JUDGED_CELLS]
    try:
        return cells.take(rows)
    except pa.ArrowNotImplementedError:  # of a few nested types, none of them a vector
        return cells[:1]


def _options(columns: dict[str, pa.Array], wanted: str | None, usual: str | None) -> list[VectorColumns]:
    lists = [
        VectorColumns(name, (name,), width)
        for name, cells in columns.items()
        # Bytes may be an image, or bits that were packed.
        if (wanted or getattr(cells.type, "value_type", None) != pa.uint8()) and (width := _width(cells))
    ]
    numbered = _numbered(columns)
    if wanted and len(columns) > 1 and not numbered and any(map(_has_numbers, columns.values())):
        return [VectorColumns(wanted, tuple(columns), len(columns))]
    # Beside a column of lists, phone1 and phone2 raise no doubt.
    options = lists + [family for family in numbered if all(family.width >= other.width for other in lists)]
    return [option for option in options if option.name == usual] or options


def _width(cells: pa.Array) -> int:
    """The usual length of a column's lists of numbers, or 0 if it holds something else."""
    if is_text(cells.type) and not pc.any(pc.match_substring_regex(cells, r"^[\[{(]")).as_py():
        return 0
    sizes = []
    for row in range(len(cells)):
        with suppress(ValueError):
            sizes.append(int(read_lists(cells[row : row + 1], exact=False)[0][0]))
    width = max(sizes, key=sizes.count, default=0)
    return width if width > 1 and 2 * sizes.count(width) >= len(cells) else 0


def _numbered(columns: dict[str, pa.Array]) -> list[VectorColumns]:
    """Columns such as v0, v1 and v2, in the order of their numbers, wherever they stand."""
    members = defaultdict(list)
    for match in filter(None, map(_NUMBERED.fullmatch, columns)):
        members[_pattern(match)].append((int(match[2]), match[0]))
    families = []
    for pattern, numbered in members.items():
        names = tuple(name for _, name in sorted(numbered))
        # One bad cell must not hide the family, since its row is to be named later.
        if len(names) > 1 and any(_has_numbers(columns[name]) for name in names[:3]):
            families.append(VectorColumns(pattern, names, len(names)))
    return [family for family in families if 4 * family.width > max(other.width for other in families)]


def _has_numbers(cells: pa.Array) -> bool:
    for row in range(len(cells)):
        with suppress(ValueError):
            read_numbers(cells[row : row + 1], exact=False, decimal_commas=True)
            return True
    return False


def _pattern(match: re.Match[str]) -> str:
    return f"{match[1]}*{match[3]}"


def _only_option(
    table: UserTable,
    columns: dict[str, pa.Array],
    options: list[VectorColumns],
    wanted: str | None,
    usual: str | None,
) -> VectorColumns:
    if not options:
        raise _no_vectors(table, columns, wanted, usual)
    if len(options) > 1:
        # Many such names are likely to be the records' ids.
        names = " and ".join(repr(option.name) for option in options)
        names = f"{len(options):,} columns" if len(options) > 3 else f"both {names}"
        raise InputError(f"{table.origin}: {names} could be the vectors.\n{_ADVICE}")
    [vectors] = options
    for name, count in Counter(table.header).items():
        if count > 1 and name in vectors.columns:
            table.require(name)  # which refuses it
    for first, second in pairwise(filter(None, map(_NUMBERED.fullmatch, vectors.columns))):
        if not wanted and int(second[2]) != int(first[2]) + 1:
            raise InputError(
                f"{table.origin}: the numbered columns jump from {first[0]!r} to {second[0]!r}.\n"
                f"Rename any that is no dimension. If all are, pass --vector-column {vectors.name!r}."
            )
    if vectors.width > MAX_WIDTH:
        raise InputError(f"{table.origin}: vectors of {vectors.width:,} values; the limit is {MAX_WIDTH:,}.")
    return vectors


def _no_vectors(
    table: UserTable, columns: dict[str, pa.Array], wanted: str | None, usual: str | None
) -> InputError:
    """Describes the column that the user named, or else the one whose name says that it holds vectors."""
    suspects = list(columns) if wanted else [name for name in columns if _is_likely(name, usual)]
    if not suspects:
        problem = f"no column {wanted!r}" if wanted else "no vectors"
        return InputError(f"{table.origin}: {problem}. {table.describe()}\n{FORMS}")
    cells = columns[suspects[0]]
    content = "It is empty."
    if len(cells):
        value = str(cells[0].as_py())
        start = f", and its first value starts with {value[:20]!r}" if _SHOWABLE.match(value) else ""
        content = f"Its type is {cells.type}{start}."
    if not wanted and _width(cells):
        content += f" If these bytes are a vector, pass --vector-column {suspects[0]!r}."
    return InputError(f"{table.origin}: no vectors in the column {suspects[0]!r}. {content}\n{FORMS}")
