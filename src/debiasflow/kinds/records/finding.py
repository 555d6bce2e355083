"""Finds the columns that hold a table's vectors, from its first rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.errors import InputError
from debiasflow.io.tables import nested
from debiasflow.io.tables.delimited import FRACTION, plain_name
from debiasflow.io.tables.table import UserTable
from debiasflow.io.tables.vectors import FORMS, as_array, is_text, read_lists, read_numbers
from debiasflow.kinds.records.vector_columns import NUMBERED, VectorColumns, pattern_of

# The fit holds several square matrices of this side.
_MAX_WIDTH = 8_192
_ROWS_AT_ONCE, _JUDGED_CELLS = 500, 20
_VECTOR_OR_MISSING = re.compile(r"[\[{(]|(\\N|NULL|NA|)$")
_VECTOR_NAME = re.compile("emb|embeddings?|vec|vectors?")
# A list, an object, bytes, a fraction or base64. Any other value may be an id or a name, and is not quoted.
_SHOWABLE = re.compile(r"""\w*[\[{(]|b['"]|-?[0-9]*[.,][0-9]|[A-Za-z0-9+/]{20,}=*$""")


def find_vectors(tables: Iterable[UserTable], named: str | None, usual: str | None) -> VectorColumns | None:
    """None if there are no rows. `named` is the user's choice, and `usual` settles a doubt without one."""
    search = None
    for table in tables:
        for block in table.batches(rows=_ROWS_AT_ONCE):
            search = _BlockSearch(table, block.cells, named, usual)
            search.require_header()
            if not search.needs_later_rows():
                return search.only_option()
    return search.only_option() if search else None


class _BlockSearch:
    """What one block of rows says about where the vectors are."""

    def __init__(self, table: UserTable, block: pa.Table, named: str | None, usual: str | None) -> None:
        self.table, self.named, self.usual = table, named, usual
        # The first cells that aren't empty: of every path, and of those that may hold the vectors.
        self.samples = {
            path: _first_filled(as_array(pa.chunked_array([values])))
            for name, column in zip(block.column_names, block.columns, strict=True)
            for path, values in nested.columns_in(name, nested.one_array(column))
        }
        self.cells = {name: self.samples[name] for name in self._names_to_try(block)}
        self.likely = list(filter(self._is_likely, self.cells))
        self.options = self._options()

    def require_header(self) -> None:
        """Taken for a header, a first row would keep its old vector."""
        header = self.table.header
        has_numbers = 2 * sum(bool(FRACTION.match(name)) for name in header) > len(header)
        has_vector = any(_VECTOR_OR_MISSING.match(option.name) for option in self.options)
        if has_numbers or (has_vector and self.table.format == "csv"):
            raise InputError(f"{self.table.origin}: the first row should name the columns, but holds values.")

    def needs_later_rows(self) -> bool:
        """The vectors of the first rows may not have been computed yet."""
        if any(option.name in self.likely or not self.likely for option in self.options):
            return False
        if any(len(self.cells[name]) == 0 for name in self.likely or self.cells):
            return True
        # In JSON Lines, such rows may leave the key out.
        return self.table.format == "jsonl" and not (self.cells if self.named else self.likely)

    def only_option(self) -> VectorColumns:
        origin = self.table.origin
        if not self.options:
            inner = (path for path in self.samples if path not in self.table.header)
            paths = [path for path in inner if _list_width(self.samples[path])]
            hint = f"\nTry --vector-column {paths[0]!r}." if len(paths) == 1 else ""  # sparse ones have two
            raise InputError(f"{origin}: {self._why_none()}{hint}\n{FORMS}")
        if len(self.options) > 1:
            names = " and ".join(repr(option.name) for option in self.options)
            # Many such names are likely to be the records' ids.
            names = f"{len(self.options):,} columns" if len(self.options) > 3 else f"both {names}"
            raise InputError(
                f"{origin}: {names} could be the vectors.\nName one with --vector-column "
                "(in Python, vector_column=), or numbered ones by a pattern like 'v_*'."
            )
        [vectors] = self.options
        for name, count in Counter(self.table.header).items():
            if count > 1 and name in vectors.columns:
                raise InputError(f"{origin}: more than one column is named {name!r}. Rename the others.")
        for first, second in pairwise(filter(None, map(NUMBERED.fullmatch, vectors.columns))):
            if not self.named and int(second[2]) != int(first[2]) + 1:
                raise InputError(
                    f"{origin}: the numbered columns jump from {first[0]!r} to {second[0]!r}.\n"
                    f"Rename any that is no dimension. If all are, pass --vector-column {vectors.name!r}."
                )
        if vectors.width > _MAX_WIDTH:
            raise InputError(f"{origin}: vectors of {vectors.width:,} values; the limit is {_MAX_WIDTH:,}.")
        return vectors

    def _is_likely(self, path: str) -> bool:
        return path == self.usual or bool(_VECTOR_NAME.fullmatch(plain_name(path.rpartition(".")[2])))

    def _names_to_try(self, block: pa.Table) -> list[str]:
        if not self.named:
            return [*block.column_names, *filter(self._is_likely, self.samples)]
        if "*" not in self.named and (name := self.table.find(self.named)):
            return [name]
        if (path := re.sub(r"\[0\]|\.0(?=\.|$)", "", self.named)) in self.samples:
            return [path]
        pattern = self.named if "*" in self.named else f"{self.named}*"
        matches = [name for name in block.column_names if fnmatchcase(name.lower(), pattern.lower())]
        return matches if len(matches) > 1 else []

    def _options(self) -> list[VectorColumns]:
        numbered = _numbered_families(self.cells)
        if self.named and len(self.cells) > 1 and not numbered and any(map(_has_number, self.cells.values())):
            return [VectorColumns(self.named, tuple(self.cells), len(self.cells))]
        options = []
        for name, cells in self.cells.items():
            # Bytes may be an image, or bits that were packed.
            is_bytes = getattr(cells.type, "value_type", None) == pa.uint8()
            if (self.named or not is_bytes) and (width := _list_width(cells)):
                options.append(VectorColumns(name, (name,), width))
        # Beside a column of lists, phone1 and phone2 raise no doubt.
        widest_list = max((option.width for option in options), default=0)
        options += [family for family in numbered if family.width >= widest_list]
        options = [option for option in options if option.name == self.usual] or options
        # A second vector of that width would stay untreated. A version's own column leaves no such doubt.
        if len(options) == 1 and not self.named and options[0].name != self.usual:
            others = [path for path in self.samples if path not in options[0].columns]
            others = [path for path in others if re.search("(?i)embed|vector", path)]
            twins = [path for path in others if _list_width(self.samples[path]) == options[0].width]
            options += [VectorColumns(path, (path,), options[0].width) for path in twins]
        return options

    def _why_none(self) -> str:
        """Describes the column that the user named, or else the one whose name says that it holds vectors."""
        name = next(iter(self.cells if self.named else self.likely), None)
        if name is None:
            problem = f"no column {self.named!r}" if self.named else "no vectors"
            return f"{problem}. {self.table.describe()}"
        problem, cells = f"no vectors in the column {name!r}", self.cells[name]
        if not len(cells):
            return f"{problem}. It is empty."
        value = str(cells[0].as_py())
        start = f", and its first value starts with {value[:20]!r}" if _SHOWABLE.match(value) else ""
        advice = f" If these bytes are a vector, pass --vector-column {name!r}." if _list_width(cells) else ""
        return f"{problem}. Its type is {cells.type}{start}.{advice}"


def _first_filled(cells: pa.Array) -> pa.Array:
    if nested.is_list(cells.type):
        is_filled = pc.greater(pc.list_value_length(cells), 0)
    elif is_text(cells.type):
        is_filled = pc.invert(pc.is_in(cells.fill_null("[]"), pa.array(["[]", "{}"])))
    else:
        is_filled = pc.invert(cells.is_null(nan_is_null=True))
    try:
        return cells.take(np.flatnonzero(is_filled.fill_null(False))[:_JUDGED_CELLS])
    except pa.ArrowNotImplementedError:  # of a few nested types, none of them a vector
        return cells[:1]


def _list_width(cells: pa.Array) -> int:
    """The usual length of a column's lists of numbers, or 0 if it holds something else."""
    if is_text(cells.type) and not pc.any(pc.match_substring_regex(cells, r"^[\[{(]")).as_py():
        return 0
    sizes = []
    for row in range(len(cells)):
        with suppress(ValueError):
            sizes.append(int(read_lists(cells[row : row + 1], exact=False)[0][0]))
    width = max(sizes, key=sizes.count, default=0)
    return width if width > 1 and 2 * sizes.count(width) >= len(cells) else 0


def _numbered_families(cells: dict[str, pa.Array]) -> list[VectorColumns]:
    """Columns such as v0, v1 and v2, in the order of their numbers, wherever they stand."""
    members = defaultdict(list)
    for match in filter(None, map(NUMBERED.fullmatch, cells)):
        members[pattern_of(match)].append((int(match[2]), match[0]))
    families = []
    for pattern, numbered in members.items():
        names = tuple(name for _, name in sorted(numbered))
        # One bad cell must not hide the family, since its row is to be named later.
        if len(names) > 1 and any(_has_number(cells[name]) for name in names[:3]):
            families.append(VectorColumns(pattern, names, len(names)))
    return [family for family in families if 4 * family.width > max(other.width for other in families)]


def _has_number(cells: pa.Array) -> bool:
    for row in range(len(cells)):
        with suppress(ValueError):
            read_numbers(cells[row : row + 1], exact=False, decimal_commas=True)
            return True
    return False
