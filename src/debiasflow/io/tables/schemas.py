"""The one schema of a Parquet file that holds several parts or blocks, and changes no value of theirs."""

import inspect
import io
import json
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from debiasflow.core.errors import InputError
from debiasflow.io.tables.cell_text import cell_texts
from debiasflow.io.tables.table import UserTable, cannot_keep
from debiasflow.io.tables.typed import ParquetTable, stored_types
from debiasflow.io.tables.vectors import is_text

_APART = "Write a folder as a folder, and .jsonl as .jsonl."
# These say nothing that Arrow's own type doesn't.
_PLAIN_TYPES = {"None", "Int", "Null", "INT96"}
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


def require_distinct_names(table: UserTable) -> None:
    for name, count in Counter(table.header).items():
        if count > 1 and (name or table.format != "csv"):
            raise cannot_keep(table.origin, name, "another has the same name", "Rename one of them.")


def without_rows(schema: pa.Schema) -> pa.Table:
    """Arrow's own `empty_table` fails on tensors."""
    return pa.table([pa.nulls(0, kind) for kind in schema.types], schema=schema)


def common_schema(tables: Sequence[UserTable]) -> pa.Schema:
    """A column or a nested key that some rows lack is null there."""
    fields: dict[str, pa.Field] = {}
    schemas = [(table, schema) for table in tables for schema in table.schemas(typed=True)]
    for table, schema in schemas:
        require_distinct_names(table)
        for field in schema:
            earlier = fields.setdefault(field.name, field)
            if earlier != field:
                fields[field.name] = _common_field(earlier, field, table)
    in_all = set(fields).intersection(*(schema.names for _, schema in schemas))
    merged = [field if name in in_all else field.with_nullable(True) for name, field in fields.items()]
    return pa.schema(merged, schemas[0][1].metadata)


def _common_field(earlier: pa.Field, later: pa.Field, table: UserTable) -> pa.Field:
    """The wider of two types. `conformed` refuses any value that still doesn't fit."""
    pair = [earlier, later]
    if pa.types.is_dictionary(earlier.type) != pa.types.is_dictionary(later.type):
        at = int(pa.types.is_dictionary(later.type))
        pair[at] = pair[at].with_type(pair[at].type.value_type)
    with suppress(pa.ArrowException):
        [common] = pa.unify_schemas([pa.schema([field]) for field in pair], promote_options="permissive")
        # JSON has one type for all numbers.
        if table.format == "jsonl" or all(_only_widens(field.type, common.type) for field in pair):
            return common
    reason = f"it holds {later.type} here, and {earlier.type} in earlier rows"
    raise cannot_keep(table.origin, later.name, reason, _APART)


def _only_widens(old: pa.DataType, new: pa.DataType) -> bool:
    """Arrow would also turn integers and decimals into floats, and text into bytes."""
    if pa.types.is_struct(old):
        return all(_only_widens(field.type, new.field(field.name).type) for field in old)
    if old.num_fields:  # a list or a map
        return _only_widens(old.field(0).type, new.field(0).type)
    stays_exact = pa.types.is_floating(old) or not pa.types.is_floating(new)
    return old == pa.null() or (stays_exact and is_text(old) == is_text(new))


def for_parquet(schema: pa.Schema, first: UserTable, dropped_keys: Collection[str]) -> pa.Schema:
    """pandas and Spark trust their own notes of the types, so those of a changed column must go."""
    # Parquet has no empty struct, so `{}` is stored as JSON.
    fields = [field.with_type(pa.json_()) if "struct<>" in str(field.type) else field for field in schema]
    original = first.schema if isinstance(first, ParquetTable) else schema
    changed = {field.name for field in fields} - {field.name for field in set(fields) & set(original)}
    entries = (schema.metadata or {}).items()
    metadata = {key: text for key, text in entries if key.decode() not in dropped_keys}
    if changed:
        metadata.pop(_SPARK_SCHEMA, None)
    if changed and (notes := schema.pandas_metadata):
        changed -= {name for name in notes["index_columns"] if isinstance(name, str)}
        notes["columns"] = [note for note in notes["columns"] if note.get("field_name") not in changed]
        metadata[b"pandas"] = json.dumps(notes).encode()
    return pa.schema(fields, metadata)


def parquet_options(schema: pa.Schema, tables: Sequence[UserTable]) -> dict[str, Any]:
    """Those that keep the sources' Parquet types. A type that Arrow can't write again is refused."""
    sources = [table for table in tables if isinstance(table, ParquetTable)]
    kinds = {kind for table in sources for _, kind in table.stored_types}
    options = {"use_deprecated_int96_timestamps": "INT96" in kinds and "Timestamp" not in kinds}
    if "write_time_adjusted_to_utc" in inspect.signature(pq.ParquetWriter).parameters:  # only in newer Arrow
        options["write_time_adjusted_to_utc"] = "UTC time" in kinds
    try:
        pq.write_table(without_rows(schema), trial := io.BytesIO(), **options)
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"{tables[0].origin} has a column that Parquet can't hold: {error}") from None
    written = stored_types(pq.read_metadata(trial).schema)
    for table in sources:
        for name, kind in sorted(table.stored_types - written):
            # Vectors of decimals become floats. Any other decimal stays one.
            if kind not in _PLAIN_TYPES | {"Decimal"}:
                reason = f"Arrow can't write Parquet's type {kind}"
                raise cannot_keep(table.origin, name, reason, "Save that column as text or a number first.")
    return options


def conformed(cells: pa.Table, schema: pa.Schema, origin: str) -> pa.Table:
    if cells.schema == schema:
        return cells
    columns, names = [], set(cells.column_names)
    for field in schema:
        column = cells[field.name] if field.name in names else pa.nulls(len(cells), field.type)
        try:
            if field.type == pa.json_() != column.type:
                column = pa.array(cell_texts(column.combine_chunks(), as_json=True), pa.string())
            columns.append(column.cast(field.type))
        except (pa.ArrowException, ValueError):
            raise cannot_keep(origin, field.name, f"a value doesn't fit {field.type}", _APART) from None
    return pa.table(columns, schema=schema)
