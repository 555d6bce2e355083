"""Arrow's values as the text of a CSV cell or a JSON value. ValueError says that a value has no such text."""

import json
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.io.tables.nested import is_list


def cell_texts(values: pa.Array, as_json: bool = False) -> list[str | None]:
    """Lists and structs become JSON in either case."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_string(values.type) and not as_json:
        return list(values.to_pylist())
    if is_list(values.type) and _are_finite_floats(values.flatten()):
        # Arrow gives a float32 its few digits, where Python would give it seventeen.
        joined = pc.binary_join(values.cast(pa.list_(pa.string())), ", ")
        return list(pc.binary_join_element_wise("[", joined, "]", "").to_pylist())
    if _are_finite_floats(values.drop_null() if pa.types.is_floating(values.type) else values):
        # Without a point, 1.0 would be read back as an integer.
        texts = values.cast(pa.string())
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
        return list(pc.if_else(is_whole, pc.binary_join_element_wise(texts, ".0", ""), texts).to_pylist())
    if pa.types.is_time(values.type):  # Python's times have no nanoseconds
        values = values.cast(pa.string())
    return [None if value is None else _text(value, as_json) for value in values.to_pylist()]


def _are_finite_floats(values: pa.Array) -> bool:
    if not pa.types.is_floating(values.type) or values.null_count:
        return False
    return bool(pc.all(pc.is_finite(values.cast(pa.float64())), min_count=0).as_py())


def _text(value: Any, as_json: bool) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if not as_json and isinstance(value, str | date | timedelta | UUID):
        return str(value)
    return json.dumps(value, default=_as_string, ensure_ascii=False, allow_nan=not as_json)


def _as_string(value: Any) -> str:
    if isinstance(value, Decimal | date | time | timedelta | UUID):
        return str(value)
    raise ValueError
