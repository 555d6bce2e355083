"""Which columns of a table hold the vectors, and their cells as a matrix. No message quotes a cell."""

import re
from collections import Counter, defaultdict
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
from debiasflow.io.tables.opening import Block, UserTable

# The fit holds several square matrices of this side.
MAX_WIDTH = 8_192
_NUMBERED = re.compile(r"(.*?)([0-9]+)(\W?)")
_NOTHING = pa.array(["", "na", "n/a", "nan", "none", "null"])
_NUMERIC = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_null)
_ADVICE = (
    "Name one with --vector-column (in Python, vector_column=), or numbered ones by a pattern like 'v_*'."
)


@dataclass(frozen=True)
class VectorColumns:
    """One column of lists, or a column for each dimension. `name` is what `--vector-column` would be."""

    name: str
    columns: tuple[str, ...]
    width: int

    def are_in(self, header: list[str]) -> bool:
        """Whether a table has these columns, and no further dimension."""
        family = {
            name for name in header if (match := _NUMBERED.fullmatch(name)) and _pattern(match) == self.name
        }
        return family <= set(self.columns) <= set(header)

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

    def _matrix(self, table: UserTable, cells: pa.Table) -> tuple[Matrix, NDArray[np.bool_]]:
        if len(self.columns) > 1:
            vectors = np.array([_numbers(cells[name], table) for name in self.columns]).T
            present = ~np.isnan(vectors).all(axis=1)
            vectors = np.ascontiguousarray(vectors[present])
        else:
            sizes, values = _lists(cells[self.name], table)
            if ((present := sizes > 0) & (sizes != self.width)).any():
                raise ValueError
            vectors = values.reshape(-1, self.width)
        # The comparison is false for NaN. Larger values would overflow float32 when they are squared.
        if vectors.size and not -1e15 < vectors.min() <= vectors.max() < 1e15:
            raise ValueError
        return vectors, present


def find_vectors(table: UserTable, top: pa.Table, wanted: str | None, usual: str | None) -> VectorColumns:
    """Judged by the first rows. `wanted` is the user's choice, and `usual` settles a doubt without one."""
    if 2 * sum(bool(re.match(r"\[?-?[0-9]*[.,][0-9]", name)) for name in table.header) > len(table.header):
        raise InputError(f"{table.origin}: the first row should name the columns, but it holds numbers.")
    if wanted and "*" not in wanted and (name := table.find(wanted)):
        if not (width := _width(top[name], table)):
            raise InputError(f"{table.origin}: the column {name!r} doesn't hold lists of numbers.\n{_ADVICE}")
        options = [VectorColumns(name, (name,), width)]
    elif wanted:
        pattern = (wanted if "*" in wanted else f"{wanted}*").lower()
        names = [each for each in table.header if fnmatchcase(each.lower(), pattern)]
        options = _numbered(names, top, table)
        options = options or [VectorColumns(wanted, tuple(names), len(names))] * (len(names) > 1)
    else:
        widths = {
            name: _width(cells, table) for name, cells in zip(top.column_names, top.columns, strict=True)
        }
        options = [VectorColumns(name, (name,), width) for name, width in widths.items() if width]
        numbered = _numbered(table.header, top, table)
        # Beside a column of lists, phone1 and phone2 raise no doubt.
        options += [each for each in numbered if all(each.width >= other.width for other in options)]
        options = [each for each in options if each.name == usual] or options
    if len(options) != 1:
        found = " and ".join(repr(each.name) for each in options)
        # So many names are likely to be the records' ids.
        found = f"{len(options):,} columns" if options[3:] else f"both {found}"
        problem = f"{found} could be the vectors." if options else None
        problem = problem or f"no vectors{f' in {wanted!r}' if wanted else ''}. {table.describe()}"
        raise InputError(f"{table.origin}: {problem}\n{_ADVICE}")
    for name, count in Counter(table.header).items():
        if count > 1 and name in options[0].columns:
            table.require(name)  # which refuses it
    if not wanted and options[0].columns[1:]:
        _require_consecutive(options[0], table.origin)
    if options[0].width > MAX_WIDTH:
        raise InputError(
            f"{table.origin}: vectors of {options[0].width:,} values; the limit is {MAX_WIDTH:,}."
        )
    return options[0]


def _require_consecutive(found: VectorColumns, origin: str) -> None:
    for first, second in pairwise(filter(None, map(_NUMBERED.fullmatch, found.columns))):
        if int(second[2]) != int(first[2]) + 1:
            raise InputError(
                f"{origin}: the numbered columns jump from {first[0]!r} to {second[0]!r}.\n"
                f"Rename any that is no dimension. If all are, pass --vector-column {found.name!r}."
            )


def _numbered(names: list[str], top: pa.Table, table: UserTable) -> list[VectorColumns]:
    """Columns such as v0, v1 and v2, in the order of their numbers, wherever they stand."""
    families = defaultdict(list)
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            families[_pattern(match)].append((int(match[2]), name))
    found = []
    for pattern, members in families.items():
        columns = tuple(name for _, name in sorted(members))
        # One bad cell must not hide the family, since its row is to be named later.
        cells = [top.column(top.column_names.index(name)) for name in columns[:3]]
        if len(columns) > 1 and any(
            _is_number(each[row : row + 1], table) for each in cells for row in range(20)
        ):
            found.append(VectorColumns(pattern, columns, len(columns)))
    return [each for each in found if 4 * each.width > max(other.width for other in found)]


def _is_number(cell: pa.ChunkedArray, table: UserTable) -> bool:
    with suppress(ValueError):
        return bool(np.isfinite(_numbers(cell, table)).any())
    return False


def _pattern(match: re.Match[str]) -> str:
    return f"{match[1]}*{match[3]}"


def _width(cells: pa.ChunkedArray, table: UserTable) -> int:
    """The usual length of a column's lists of numbers, or 0 if it holds something else."""
    sizes = []
    for row in np.flatnonzero(pc.is_valid(cells))[:20].tolist():
        with suppress(ValueError):
            sizes.append(int(_lists(cells[row : row + 1], table)[0][0]))
            continue
        sizes.append(-1)
    filled = [size for size in sizes if size]
    usual = max(filled, key=filled.count, default=0)
    return usual if usual > 1 and 2 * filled.count(usual) >= len(filled) else 0


def _lists(cells: pa.ChunkedArray, table: UserTable) -> tuple[np.ndarray, Matrix]:
    """Each cell's number of values, and all the values."""
    lists = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if lists.null_count == len(lists):
        return np.zeros(len(lists), int), np.zeros(0, np.float32)
    if is_text(lists.type):
        # JSON, PostgreSQL's braces, or what NumPy prints, which is how pandas saves an array in a CSV file.
        text = pc.ascii_trim_whitespace(lists.cast(pa.large_string()))
        bracketed = pc.match_substring_regex(text, r"^[\[{(]")
        if not pc.all(pc.or_(bracketed, pc.is_in(pc.ascii_lower(text), _NOTHING))).as_py():
            raise ValueError
        text = pc.ascii_trim(pc.replace_substring(text, ",", " "), "[]{}() \r\n")
        lists = pc.ascii_split_whitespace(pc.if_else(pc.and_(bracketed, pc.not_equal(text, "")), text, None))
    elif not is_list(lists.type):
        raise ValueError
    return pc.list_value_length(lists).fill_null(0).to_numpy(), _numbers(lists.flatten(), table)


def _numbers(values: pa.Array, table: UserTable) -> Matrix:
    """In float64 only where the table's own type is that. An empty cell is NaN."""
    if is_text(values.type):
        values = pc.ascii_trim_whitespace(values.cast(pa.large_string()))
        if table.separator not in (",", None):
            values = pc.replace_substring(values, ",", ".")
        values = pc.if_else(pc.is_in(pc.ascii_lower(values), _NOTHING), None, values)
    elif not any(test(values.type) for test in _NUMERIC):
        raise ValueError
    exact = values.type == pa.float64() and table.format != "jsonl"
    return values.cast(pa.float64() if exact else pa.float32(), safe=False).to_numpy(zero_copy_only=False)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
