"""Values inside other values, named by a dotted path such as response.body.data.embedding.

A path goes through a list only if that has one item, so that it names one value in each row.
"""

import json
import re
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.errors import InputError

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def one_array(column: pa.ChunkedArray) -> pa.Array:
    """`combine_chunks` would copy even a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def path_of(name: str, top_level: Container[str]) -> list[str]:
    """A column's own name may hold dots too."""
    return [name] if name in top_level else name.split(".")


def columns_in(name: str, values: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """A column, and then each that lies inside it, by its dotted path. All the items of a list count."""
    yield name, values
    if is_list(values.type) and pa.types.is_struct(values.type.value_type):
        values = values.flatten()
    if pa.types.is_struct(values.type):
        for field, inner in zip(values.type, values.flatten(), strict=True):
            yield from columns_in(f"{name}.{field.name}", inner)


def several_items(place: str, key: str) -> InputError:
    return InputError(f"{place}: several items of one list hold {key!r}.\nGive each a row of its own.")


def json_value(value: Any, path: Sequence[str], place: str) -> Any:
    for key in path:
        if isinstance(value, list) and len(value) > 1:
            raise several_items(place, key)
        if isinstance(value, list) and value:
            value = value[0]
        value = value.get(key) if isinstance(value, dict) else None
    return value


def json_spans(text: str, start: int) -> dict[str, tuple[int, int]]:
    """Where each value starts and ends, in the first JSON object from `start` on."""
    spans, at = {}, _skip(text, text.index("{", start) + 1)
    while text[at] != "}":
        key, at = _DECODER.raw_decode(text, at)
        first = _skip(text, at)
        spans[key] = first, _DECODER.raw_decode(text, first)[1]
        at = _skip(text, spans[key][1])
    return spans


def _skip(text: str, at: int) -> int:
    match = _BETWEEN.match(text, at)
    return match.end() if match else at


def only_items(lists: pa.Array | pa.ChunkedArray, if_several: Exception) -> pa.Array | pa.ChunkedArray:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if (lengths > 1).any():
        raise if_several
    return pc.list_flatten(lists).take(pa.array(np.cumsum(lengths) - 1, mask=lengths == 0))


def arrow_column(cells: pa.Table, name: str, origin: str) -> pa.Array | pa.ChunkedArray:
    """Null in the rows that lack the path."""
    if positions := cells.schema.get_all_field_indices(name):
        return cells.column(positions[0])
    top, *keys = name.split(".")
    values = cells[top]
    for key in keys:
        if is_list(values.type):
            values = only_items(values, several_items(origin, key))
        values = pc.struct_field(values, [key]) if _has(values.type, key) else pa.nulls(len(values))
    return values


def replaced(old: pa.Array, path: Sequence[str], new: pa.Array) -> pa.Array:
    """`old` with `new` at the path. Where `new` is null, the old value stays if its type does."""
    if not path:
        return pc.coalesce(new, old) if new.type == old.type and new.null_count > old.null_count else new
    if is_list(old.type):
        lengths = pc.list_value_length(old).fill_null(0).to_numpy()
        items = replaced(old.flatten(), path, new.filter(lengths > 0))
        lists = pa.ListArray.from_arrays(np.r_[0, np.cumsum(lengths)], items, mask=old.is_null())
        return lists.cast(old.type) if items.type == old.type.value_type else lists
    if not _has(old.type, path[0]):
        return old
    at, children, fields = old.type.get_field_index(path[0]), old.flatten(), list(old.type)
    children[at] = replaced(children[at], path[1:], new)
    fields[at] = fields[at].with_type(children[at].type)
    return pa.StructArray.from_arrays(children, fields=fields, mask=old.is_null())


def _has(kind: pa.DataType, key: str) -> bool:
    return bool(pa.types.is_struct(kind) and kind.get_field_index(key) >= 0)
