"""A table that is one file, a folder of Parquet parts, or a DataFrame."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from debiasflow.core.files import locate
from debiasflow.core.parallel import Progress
from debiasflow.core.parts import name_in, refuse_other_tables, require_parts
from debiasflow.io.tables.opening import open_table
from debiasflow.io.tables.table import UserTable
from debiasflow.io.tables.writing import Input

_STEPS = 1_000


@dataclass(frozen=True, eq=False)
class Part:
    source: Any = field(repr=False)  # a path or a DataFrame
    name: str  # within its folder
    expected: tuple[str, ...]

    def open(self) -> UserTable:
        return open_table(self.source, self.expected)

    @property
    def partitions(self) -> dict[str, str]:
        return partitions_in(self.name)

    def columns_for(self, roles: Mapping[str, str]) -> dict[str, str]:
        """How the header spells each of them, unless a folder's name gives it."""
        in_file = {name: role for name, role in roles.items() if name not in self.partitions}
        return dict(zip(in_file, self.open().require_each(in_file.items()), strict=True))

    def strings(self, roles: Mapping[str, str]) -> list[pa.ChunkedArray]:
        """Whole columns, given by name with what they are for, such as "group" or "label"."""
        table, columns = self.open(), self.columns_for(roles)
        cells = table.read(list(columns.values())).cells
        rows = len(cells) if columns else table.rows
        strings = {name: pa.chunked_array([pa.repeat(text, rows)]) for name, text in self.partitions.items()}
        return [cells[columns[name]] if name in columns else strings[name] for name in roles]


@dataclass(frozen=True)
class Parts:
    origin: str
    parts: tuple[Part, ...]
    folder: Path | None

    def shares(self, progress: Progress) -> list[Progress]:
        """For each part, what reports its progress as a share of the whole."""

        def report(index: int, done: int, size: int | None) -> None:
            progress(index * _STEPS + _STEPS * done // max(size or 0, done, 1), len(self.parts) * _STEPS)

        return [partial(report, index) for index in range(len(self.parts))]

    def inputs(self, progress: Progress) -> list[Input]:
        """For writing all the parts as one table, in which their folders' names are columns."""
        names = dict.fromkeys(name for part in self.parts for name in part.partitions)
        columns = {name: _typed([part.partitions.get(name) or None for part in self.parts]) for name in names}
        constants = [{name: values[at] for name, values in columns.items()} for at in range(len(self.parts))]
        tables = [part.open() for part in self.parts]
        new_input = partial(Input, adds_index=any(table.has_ids for table in tables))
        return list(map(new_input, tables, constants, self.shares(progress)))


def partitions_in(name: str) -> dict[str, str]:
    """A partitioned dataset keeps a column in the names of its folders, as in gender=female."""
    pairs = re.findall("([^/=]+)=([^/]*)/", name)
    return {unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}


def open_parts(source: Any, expected: tuple[str, ...]) -> Parts:
    """`source` is a path as a string, or a DataFrame. The `expected` columns help to find a header."""
    if not isinstance(source, str):
        return Parts("The DataFrame", (Part(source, "", expected),), None)
    if not (folder := locate(source)).is_dir():
        return Parts(source, (Part(source, "", expected),), None)
    parts = tuple(Part(str(file), name_in(folder, file), expected) for file in require_parts(folder))
    refuse_other_tables(folder)
    return Parts(source, parts, folder)


def _typed(texts: list[str | None]) -> pa.Array:
    """A type is taken only if it gives every text back, so that zip=02134 stays as it is."""
    strings = pa.array(texts, pa.string())
    for kind in pa.int64(), pa.float64(), pa.date32(), pa.bool_():
        with suppress(pa.ArrowInvalid):
            values = strings.cast(kind)
            if [None if value is None else str(value).lower() for value in values.to_pylist()] == texts:
                return values
    return strings
