"""Any Parquet with a column of words and a column of lists. Unlike `VectorFile`, this checks every row."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from debiasflow.core.batch import TREATMENTS, Batch, batch_rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.core.parts import name_in, require_parts
from debiasflow.io.formats import faults
from debiasflow.io.formats.faults import MEND_ROW, RowFault
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.parquet import EXTRA_COLUMNS, arrow_file, extra_columns
from debiasflow.io.tables.nested import is_list, one_array
from debiasflow.io.tables.parts import partitions_in
from debiasflow.io.tables.typed import ParquetTable
from debiasflow.io.tables.vectors import is_text, read_lists

_BYTES = (pa.binary(), pa.large_binary())
# pandas and Dask save an unnamed index as a column.
_ROW_NUMBERS = ("__index_level_0__", "__null_dask_index__")


def read_parquet(path: Path, progress: Progress, options: ReadOptions) -> tuple[Iterator[Batch], list[str]]:
    """The batches of one file, or of a folder's parts in order, and the columns that are left out."""
    tables, names, size = [], [], 0
    for part in require_parts(path):
        name = path.name if part == path else f"{path.name}/{name_in(path, part)}"
        if (table := ParquetTable(partial(arrow_file, part, "rb"), name)).rows:
            tables.append(table)
            names += [*partitions_in(name_in(path, part)), *table.header]
            size += part.stat().st_size
    total = sum(table.rows for table in tables)
    faults.check_row_count(total, None, path.name)
    columns, _ = layout = _layout(tables[0])
    for table in tables:
        if _layout(table) != layout:
            raise InputError(
                f"{table.origin} differs from the parts before it.\nSave all with the same columns and types."
            )
    first_row = next(tables[0].batches(columns, rows=1), None)
    width = len(first_row.cells[columns[1]][0].as_py() or ()) if first_row else 0
    faults.check_width(width, f"{tables[0].origin}, row 1")

    def read_batches() -> Iterator[Batch]:
        done = 0
        for table in tables:
            for cells, numbers, _ in table.batches(columns, batch_rows(width)):
                done += len(numbers)
                progress(size * done // total, size)
                try:
                    yield _checked(cells, width, options)
                except RowFault as fault:
                    raise fault.error(table.origin, "row", numbers[0] - 1) from None

    return read_batches(), [name for name in dict.fromkeys(names) if name not in (*columns, *_ROW_NUMBERS)]


def _checked(cells: pa.Table, width: int, options: ReadOptions) -> Batch:
    words, lists = map(one_array, cells.columns[:2])
    if words.null_count:
        advice = "pandas reads 'null' and 'nan' so, unless keep_default_na=False."
        raise RowFault(f"the word is null.\n{advice}", words.to_pylist().index(None))
    lengths, values = read_lists(lists, exact=False)
    if (lengths != width).any():
        row = int((lengths != width).argmax())
        count = faults.counted(lengths[row], "value")
        raise RowFault(f"{count}, but the rows before have {width}.\n{MEND_ROW}", row)
    vectors, extras = values.reshape(-1, width), extra_columns(cells)
    faults.check_finite(vectors)
    if "treatment" in extras and extras["treatment"].min() < 0:
        raise RowFault(
            f"the treatment is none of {', '.join(TREATMENTS)}.", int(extras["treatment"].argmin())
        )
    # Through bytes, because Parquet's reader takes UTF-8 on trust.
    encoding = options.encoding if words.type in _BYTES else None
    return Batch(faults.decode_tokens(words.cast(pa.large_binary()), options, encoding), vectors, extras)


def _layout(table: ParquetTable) -> tuple[list[str], bool]:
    """The columns to read, with the words and the vectors first, and whether the values are floats."""
    types = {field.name: field.type for field in table.schema if table.header.count(field.name) == 1}

    def choose(usual: tuple[str, ...], content: str, fits: Callable[[pa.DataType], bool]) -> str:
        fitting = [name for name in types if fits(types[name])]
        named = [name for wanted in usual for name in fitting if name.lower() == wanted]
        if not named and len(fitting) != 1:
            raise InputError(
                f"{table.origin} has {'several columns' if fitting else 'no column'} of {content}. "
                f"{table.describe()}\nSave it with a column of {content} named {usual[0]!r}."
            )
        return str((named or fitting)[0])

    word = choose(("word", "token"), "text", _holds_words)
    vector = choose(("vector", "embedding"), "lists of numbers", _holds_vectors)
    tests = dict.fromkeys(EXTRA_COLUMNS, pa.types.is_floating) | {"treatment": _holds_words}
    extras = [name for name, fits in tests.items() if name in types and fits(types[name])]
    # In another tool's file, `treatment` could mean anything.
    columns = [word, vector, *extras] if "source_projection" in extras else [word, vector]
    return columns, pa.types.is_floating(types[vector].value_type)


def _holds_words(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return is_text(kind) or kind in _BYTES


def _holds_vectors(kind: pa.DataType) -> bool:
    """A list of bytes is more often a file or packed bits than a vector."""
    if not is_list(kind) or kind.value_type == pa.uint8():
        return False
    return bool(pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type))
