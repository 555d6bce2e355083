"""Any Parquet with a column of words and a column of lists. Unlike `VectorFile`, this checks every row."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from debiasflow.core.batch import TREATMENTS, Batch, batch_rows
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.core.parts import name_in, require_parts
from debiasflow.core.spelling import flags
from debiasflow.io.formats.faults import (
    CUT_SHORT,
    RowFault,
    check_finite,
    check_row_count,
    check_width,
    counted,
    shown,
)
from debiasflow.io.formats.notes import Omissions
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.parquet import EXTRA_COLUMNS, arrow_file, extra_columns
from debiasflow.io.formats.tokens import decode_tokens

_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_BUFFER_BYTES = 1 << 20


def read_parts(path: Path, progress: Progress, options: ReadOptions, omitted: Omissions) -> Iterator[Batch]:
    """One file, or a folder's parts in order. Progress is in bytes."""
    parts = require_parts(path)
    sizes = [part.stat().st_size for part in parts]
    first_shape, rows = None, 0
    for number, part in enumerate(parts):
        name = path.name if part == path else f"{path.name}/{name_in(path, part)}"
        # A partitioned dataset keeps a column in the names of its folders, as in lang=en.
        _leave_out(re.findall("([^/=]+)=[^/]*/", name_in(path, part)), omitted)
        for batch, shape, share in _read_part(part, name, options, omitted):
            first_shape = first_shape or shape
            if shape != first_shape:
                raise InputError(
                    f"{name} differs from the parts before it: it has {shape}, and they have {first_shape}.\n"
                    "Save all parts with the same columns and types."
                )
            rows += len(batch)
            progress(sum(sizes[:number]) + int(share * sizes[number]), sum(sizes))
            yield batch
    check_row_count(rows, None, path.name)


def _leave_out(columns: list[str], omitted: Omissions) -> None:
    omitted.columns = list(dict.fromkeys(omitted.columns + columns))


def _read_part(
    part: Path, name: str, options: ReadOptions, omitted: Omissions
) -> Iterator[tuple[Batch, str, float]]:
    """Each batch, with the columns that it was read from, and the share of the part that is done."""
    with arrow_file(part, "rb") as file, _decoding(name):
        parquet = pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        schema, total = parquet.schema_arrow, parquet.metadata.num_rows
        word = _choose_column(schema, name, ("word", "token"), "text", _is_text)
        vector = _choose_column(schema, name, ("vector", "embedding"), "lists of numbers", _is_vector)
        extras = _our_extras(schema)
        used = {word, vector, *extras}
        _leave_out(
            [field.name for field in schema if field.name not in used and not _is_row_number(field)], omitted
        )
        if not (opening := next(parquet.iter_batches(1, columns=[vector]), None)):
            return
        width, rows = len(opening[vector].flatten()), 0
        if not width:
            raise RowFault(0, "the vector is missing.\nCorrect or remove that row.").error(name, "row")
        check_width(width, name)
        numbers = "floats" if pa.types.is_floating(schema.field(vector).type.value_type) else "integers"
        shape = f"the columns {[word, vector, *extras]!r} with {width} {numbers}"
        for piece in parquet.iter_batches(batch_rows(width), columns=[word, vector, *extras]):
            try:
                batch = _checked(piece[word], piece[vector], width, pa.table(piece.select(extras)), options)
            except RowFault as fault:
                raise fault.after(rows).error(name, "row") from None
            rows += len(batch)
            yield batch, shape, rows / max(rows, total)
        if rows != total:
            raise InputError(
                f"{name} has {counted(rows, 'row')}, but its footer says {total:,}.\n{CUT_SHORT}"
            )


def _checked(words: pa.Array, lists: pa.Array, width: int, extras: pa.Table, options: ReadOptions) -> Batch:
    for row in np.flatnonzero(flags(words.is_null()))[:1].tolist():
        raise RowFault(
            row, "the word is null.\npandas reads 'null' and 'nan' so, unless keep_default_na=False."
        )
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    for row in np.flatnonzero(lengths != width)[:1].tolist():
        values = counted(lengths[row], "value")
        raise RowFault(row, f"{values}, but the rows before have {width}.\nCorrect or remove that row.")
    # Nulls become NaN and overflows infinity, which the check reports.
    with np.errstate(over="ignore", invalid="ignore"):
        vectors = lists.flatten().to_numpy(zero_copy_only=False).astype(np.float32, copy=False)
    check_finite(vectors := vectors.reshape(-1, width))
    columns = extra_columns(extras)
    if "treatment" in columns and columns["treatment"].min() < 0:
        raise RowFault(
            int(columns["treatment"].argmin()), f"the treatment is none of {', '.join(TREATMENTS)}."
        )
    # Through bytes, because Parquet's reader takes UTF-8 on trust.
    encoding = options.encoding if words.type in (pa.binary(), pa.large_binary()) else None
    return Batch(decode_tokens(words.cast(pa.large_binary()), options, encoding), vectors, columns)


def _is_row_number(field: pa.Field) -> bool:
    """pandas and Dask save an unnamed index as a column."""
    return field.name in ("__index_level_0__", "__null_dask_index__") and pa.types.is_integer(field.type)


def _is_text(kind: pa.DataType) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _TEXT


def _is_vector(kind: pa.DataType) -> bool:
    """A list of bytes is more often a file or packed bits than a vector."""
    if not isinstance(kind, _LISTS) or kind.value_type == pa.uint8():
        return False
    return bool(pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type))


def _our_extras(schema: pa.Schema) -> list[str]:
    """None for another tool's file, whose `treatment` could mean anything."""
    extras = [
        field.name
        for field in schema
        if field.name in EXTRA_COLUMNS
        and schema.names.count(field.name) == 1
        and (_is_text if field.name == "treatment" else pa.types.is_floating)(field.type)
    ]
    return extras if "source_projection" in extras else []


def _choose_column(
    schema: pa.Schema, name: str, usual: tuple[str, ...], content: str, fits: Callable[[pa.DataType], bool]
) -> str:
    fitting = [field.name for field in schema if fits(field.type) and schema.names.count(field.name) == 1]
    named = [column for wanted in usual for column in fitting if column.lower() == wanted]
    if named or len(fitting) == 1:
        return (named or fitting)[0]
    columns = ", ".join(f"{shown(field.name)} ({field.type})" for field in list(schema)[:10])
    raise InputError(
        f"{name} has {'several columns' if fitting else 'no column'} of {content}; it has {columns}.\n"
        f"Save it with a column of {content} named {usual[0]!r}."
    )


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, UnicodeDecodeError, OSError) as error:
        # Arrow reports some damage as a bare OSError; the disk's errors have a number.
        if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
            raise
        raise InputError(f"{name} is not readable Parquet: {shown(str(error))}.\n{CUT_SHORT}") from None
