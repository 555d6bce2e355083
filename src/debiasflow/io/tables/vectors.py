"""Vectors in a table's cells, as lists, as text or as single numbers; and new ones in the same form.

ValueError says that a cell holds something else.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Matrix
from debiasflow.io.tables.nested import is_list, one_array, only_items

FORMS = (
    "A vector is a list of numbers, text such as [0.1, -0.2] or {0.1,-0.2}, "
    "or a numbered column for each dimension."
)
# How R, pandas and PostgreSQL write a missing value, in lower case.
_MISSING = pa.array(["", "na", "n/a", "<na>", "nan", "none", "null", "\\n"])
_NUMERIC = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_null)
_AROUND = "[]{}() \r\n"


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def as_array(cells: pa.ChunkedArray) -> pa.Array:
    """Text is trimmed, and null where it stands for no value. A tensor of one dimension becomes a list."""
    array = one_array(cells)
    if isinstance(array.type, pa.FixedShapeTensorType) and len(array.type.shape) == 1:
        return array.storage
    if not is_text(array.type):
        return array
    text = pc.ascii_trim_whitespace(array.cast(pa.string()))
    return pc.if_else(pc.is_in(pc.ascii_lower(text), _MISSING), None, text)


def read_lists(cells: pa.Array, exact: bool) -> tuple[np.ndarray, Matrix]:
    """Each cell's number of values, and all the values."""
    if cells.null_count == len(cells):
        return np.zeros(len(cells), int), np.zeros(0, np.float32)
    if is_text(cells.type):
        # JSON, PostgreSQL's braces, or what NumPy prints, which is how pandas saves an array in a CSV file.
        if not pc.all(pc.match_substring_regex(cells, r"^[\[{(]")).as_py():
            raise ValueError
        text = pc.ascii_trim(cells, _AROUND)
        text = pc.if_else(pc.equal(text, ""), None, text)
        if not pc.all(has_commas := pc.match_substring(text, ",")).as_py():
            text = pc.if_else(has_commas, text, pc.binary_join(pc.ascii_split_whitespace(text), ","))
        cells = pc.split_pattern(text, ",")
        values = pc.ascii_trim_whitespace(cells.flatten())
    elif is_list(cells.type) and is_list(cells.type.value_type):  # Cohere's list of one vector
        return read_lists(only_items(cells, ValueError()), exact)
    elif is_list(cells.type):
        values = cells.flatten()
    else:
        raise ValueError
    return pc.list_value_length(cells).fill_null(0).to_numpy(), read_numbers(values, exact)


def read_numbers(cells: pa.Array, exact: bool, decimal_commas: bool = False) -> Matrix:
    """In float32, unless `exact` and the cells are float64. An empty cell is NaN."""
    if is_text(cells.type) and decimal_commas:
        cells = pc.replace_substring(cells, ",", ".")
    elif not is_text(cells.type) and not any(is_numeric(cells.type) for is_numeric in _NUMERIC):
        raise ValueError
    kind = pa.float64() if exact and cells.type == pa.float64() else pa.float32()
    return cells.cast(kind, safe=False).to_numpy(zero_copy_only=False)


def as_lists(vectors: Matrix, like: pa.ChunkedArray | None, keeps_type: bool) -> pa.Array:
    """In the form of the cells `like`. Lists of anything but floats become lists of float32."""
    lists = pa.ListArray.from_arrays(np.arange(len(vectors) + 1) * vectors.shape[1], vectors.ravel())
    if like is not None and is_text(like.type):
        return _as_text(lists, as_array(like)).cast(like.type)
    if like is not None and is_list(like.type) and is_list(like.type.value_type):
        inner = as_lists(vectors, pc.list_flatten(like), keeps_type)
        lists = pa.ListArray.from_arrays(np.arange(len(vectors) + 1), inner)
        return lists.cast(like.type) if inner.type == like.type.value_type else lists
    kind = like.type if like is not None and keeps_type else pa.null()
    has_floats = pa.types.is_floating(getattr(kind, "value_type", pa.null()))
    return lists.cast(kind if has_floats else pa.list_(pa.float32()))


def _as_text(lists: pa.Array, like: pa.Array) -> pa.Array:
    """With the brackets and the spacing of the first vector in `like`."""
    examples = (text for cell in like if (text := cell.as_py()) and text.strip(_AROUND))
    example = next(examples, "[]")
    start, _, end = example.partition(example.strip(_AROUND) or " ")
    comma = re.search(", ?", example)
    joined = pc.binary_join(lists.cast(pa.list_(pa.string())), comma[0] if comma else " ")
    return pc.binary_join_element_wise(start.strip(), joined, end.strip(), "")


def as_columns(vectors: Matrix, like: pa.Table | None, keeps_type: bool) -> list[pa.Array]:
    """A column for each dimension, in the form of the columns `like`. Integers become float32."""
    columns = [pa.array(values) for values in np.ascontiguousarray(vectors.T)]
    if like is None:
        return columns
    texts = [column.cast(pa.string()) for column in like.columns if is_text(column.type)]
    has_commas = any(pc.any(pc.match_substring(column, ",")).as_py() for column in texts)
    for at, kind in enumerate(like.schema.types):
        if is_text(kind):
            text = columns[at].cast(pa.string())
            columns[at] = (pc.replace_substring(text, ".", ",") if has_commas else text).cast(kind)
        else:
            stays = keeps_type and pa.types.is_floating(kind)
            columns[at] = columns[at].cast(kind if stays else pa.float32())
    return columns
