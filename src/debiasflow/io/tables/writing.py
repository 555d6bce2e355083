"""Writes a table again with new values in some columns, and passes the rest on untouched.

Every row comes out once, in order. Every other column keeps its values and its type, and from a text format
to the same format it keeps its bytes. What can't be kept is refused.
"""

import gzip
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.warning import warn
from debiasflow.io.tables import nested, schemas
from debiasflow.io.tables.cell_text import cell_texts
from debiasflow.io.tables.delimited import quoted
from debiasflow.io.tables.table import BLOCK_ROWS, Block, UserTable, cannot_keep
from debiasflow.io.tables.text import TextTable
from debiasflow.io.tables.typed import ParquetTable

_FORMATS = {".parquet": "parquet", ".parq": "parquet", ".pq": "parquet", ".csv": "csv", ".tsv": "csv"}
_FORMATS |= {".jsonl": "jsonl", ".ndjson": "jsonl"}
_FORMULA, _NUMBER = r"^\s*[=+\-@]", r"^[-+]?[0-9.,]*([eE][-+]?[0-9]+)?$"
_NO_ROWS = np.empty(0, np.int64)


class Replacement(NamedTuple):
    """`compute` gives a block's new values, one array for each of `columns`. Null leaves a value as it is."""

    columns: Sequence[str]
    compute: Callable[[UserTable, Block], Sequence[pa.Array]]
    block_rows: int = BLOCK_ROWS
    also_read: Sequence[str] = ()  # columns that `compute` needs, and that stay

    @property
    def needed(self) -> list[str]:
        return [*self.columns, *self.also_read]


@dataclass(frozen=True)
class Input:
    """A table to write. `constants` are further columns, such as those that its folder's name gives."""

    table: UserTable
    constants: Mapping[str, pa.Scalar] = field(default_factory=dict)
    progress: Progress = no_progress
    adds_index: bool = False  # pandas saves consecutive ids as a range, which holds only for one Parquet file

    def blocks(self, replacement: Replacement) -> Iterator[Block]:
        return self.table.batches(replacement.needed, replacement.block_rows, self.progress, whole=True)


def format_of(name: str) -> str:
    format = _FORMATS.get(Path(name.lower().removesuffix(".gz")).suffix)
    if not format or (format == "parquet" and name.lower().endswith(".gz")):
        raise InputError(f"{name}: end the output's name in .parquet, .csv, .tsv or .jsonl.")
    return format


def write_parquet(
    inputs: Sequence[Input], replacement: Replacement, path: Path, metadata: Mapping[str, str]
) -> None:
    """`metadata` goes into the file's footer."""
    inputs = inputs if len(inputs) > 1 else [replace(inputs[0], adds_index=False)]
    tables = [source.table for source in inputs]
    before = schemas.without_rows(schemas.common_schema(tables))
    for source in inputs:
        before = _with_added_columns(before, source, _NO_ROWS)
    # A block without rows shows the types of the new values.
    old = {name: nested.arrow_column(before, name, tables[0].origin) for name in replacement.needed}
    after = with_new_values(before, tables[0], Block(pa.table(old), _NO_ROWS), replacement)
    schema = schemas.for_parquet(after.schema, tables[0], dropped_keys=metadata)
    # A dictionary and statistics take most of the time, and do nothing for computed values.
    others = list(set(schema.names) - set(replacement.columns))
    options = {"use_dictionary": others, "write_statistics": others} | schemas.parquet_options(schema, tables)
    with pq.ParquetWriter(path, schema, **options) as writer:
        writer.add_key_value_metadata(metadata)
        for source in inputs:
            for cells in _new_blocks(source, replacement, typed=True):
                writer.write_table(schemas.conformed(cells, schema, source.table.origin))


def write_text(inputs: Sequence[Input], replacement: Replacement, path: Path, name: str) -> None:
    """`name` is the output's, whose ending gives the format."""
    first, format = inputs[0].table, format_of(name)
    opener = gzip.open if name.lower().endswith(".gz") else open
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        separator = _separator(first, name) if format == "csv" else None
        if isinstance(first, TextTable) and len(inputs) == 1 and first.separator == separator:
            for block in inputs[0].blocks(replacement):
                texts = map(cell_texts, replacement.compute(first, block))
                file.writelines(first.spliced(block, dict(zip(replacement.columns, texts, strict=True))))
        elif separator:
            _write_csv(inputs, replacement, file, separator, name)
        else:
            _write_json_lines(inputs, replacement, file)


def _separator(table: UserTable, name: str) -> str:
    if ".tsv" in Path(name.lower()).suffixes:
        return "\t"
    if table.separator == "\t" and ".csv" not in Path(table.origin.lower()).suffixes:
        return ","
    return table.separator or ","


def _write_csv(
    inputs: Sequence[Input], replacement: Replacement, file: IO[str], separator: str, output: str
) -> None:
    names, formulas = _all_names(inputs), Counter[str]()
    file.write(separator.join(_csv_cells(names, separator)) + "\n")
    formulas.update({name: _count_formulas([name]) for name in names})
    for source in inputs:
        for cells in _new_blocks(source, replacement, typed=False):
            columns = _texts(cells, source.table.origin, as_json=False)
            if source.table.format != "csv":
                others = columns.keys() - set(replacement.columns)
                formulas.update({name: _count_formulas(columns[name]) for name in others})
            written = [_csv_cells(columns.get(name, [None] * len(cells)), separator) for name in names]
            file.writelines(separator.join(row) + "\n" for row in zip(*written, strict=True))
    if formulas.total():
        columns_named = ", ".join(repr(name) for name, count in formulas.items() if count)
        warn(
            f"{output}: a spreadsheet may run {formulas.total():,} cells of {columns_named} as formulas, "
            "since they start with =, +, - or @. They are unchanged, so import those columns as text."
        )


def _csv_cells(texts: Sequence[str | None], separator: str) -> list[str]:
    joined = "".join(filter(None, texts))
    if "" not in texts and quoted(joined, separator) == joined:  # as in any column of numbers
        return [text or "" for text in texts]
    return ["" if text is None else quoted(text, separator) for text in texts]


def _all_names(inputs: Sequence[Input]) -> list[str]:
    names: list[str] = []
    for source in inputs:
        cells = schemas.without_rows(source.table.schemas(typed=False)[-1])
        names += _with_added_columns(cells, source, _NO_ROWS).column_names
    return list(dict.fromkeys(names))


def _count_formulas(texts: list[str | None]) -> int:
    cells = pa.array(texts, pa.string())
    risky = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER))
    return int(risky.true_count)


def _write_json_lines(inputs: Sequence[Input], replacement: Replacement, file: IO[str]) -> None:
    for source in inputs:
        for cells in _new_blocks(source, replacement, typed=False):
            columns = _texts(cells, source.table.origin, as_json=True)
            keys = [json.dumps(name, ensure_ascii=False) for name in columns]
            for values in zip(*columns.values(), strict=True):
                members = (f"{key}: {value or 'null'}" for key, value in zip(keys, values, strict=True))
                file.write("{" + ", ".join(members) + "}\n")


def _texts(cells: pa.Table, origin: str, as_json: bool) -> dict[str, list[str | None]]:
    columns = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        try:
            columns[name] = cell_texts(nested.one_array(column), as_json)
        except (ValueError, OverflowError):
            reason = f"{'JSON' if as_json else 'CSV'} has no form for one of its {column.type} values"
            raise cannot_keep(origin, name, reason, "Write the output as .parquet.") from None
    return columns


def _new_blocks(source: Input, replacement: Replacement, typed: bool) -> Iterator[pa.Table]:
    table = source.table
    schemas.require_distinct_names(table)
    if isinstance(table, ParquetTable):
        table.require_exact_times()
    for block in source.blocks(replacement):
        if len(block.numbers):
            cells = with_new_values(table.all_columns(block, typed), table, block, replacement)
            yield _with_added_columns(cells, source, block.numbers)


def with_new_values(cells: pa.Table, table: UserTable, block: Block, replacement: Replacement) -> pa.Table:
    columns, fields = cells.columns, list(cells.schema)
    positions = {name: at for at, name in enumerate(cells.column_names)}
    for name, new in zip(replacement.columns, replacement.compute(table, block), strict=True):
        top, *path = nested.path_of(name, positions)
        # Rows that have no value of any type there keep none.
        if top in positions and block.cells[name].type != pa.null():
            at = positions[top]
            columns[at] = nested.replaced(nested.one_array(columns[at]), path, new)
            fields[at] = fields[at].with_type(columns[at].type)
    return pa.table(columns, schema=pa.schema(fields, cells.schema.metadata))


def _with_added_columns(cells: pa.Table, source: Input, numbers: np.ndarray) -> pa.Table:
    added = {name: pa.repeat(value, len(numbers)) for name, value in source.constants.items()}
    if source.adds_index and isinstance(source.table, ParquetTable):
        for name, ids in source.table.index_ranges.items():
            added[name] = pa.array(ids.start + ids.step * (numbers - 1))
    for name, values in added.items():
        if name not in cells.column_names:
            cells = cells.append_column(name, values)
    return cells
