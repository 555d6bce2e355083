"""Streams new records through a published transform. Only the vectors change."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from debiasflow.core.digests import file_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import (
    atomic_folder,
    atomic_write,
    files_under,
    is_local,
    json_bytes,
    locate,
    make_folder,
    remove,
    write_file,
)
from debiasflow.core.parallel import Progress
from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.io.formats import stamps
from debiasflow.io.tables.parts import Part
from debiasflow.io.tables.table import Block, UserTable
from debiasflow.io.tables.writing import (
    Input,
    Replacement,
    format_of,
    with_new_values,
    write_parquet,
    write_text,
)
from debiasflow.kinds.records.columns import VectorColumns
from debiasflow.kinds.records.reading import Records, open_records
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.runs.cluster import connect
from debiasflow.store.outputs import Sort, empty_folder, output_path, spare_source
from debiasflow.store.version import Provenance, Version

# Marks a folder that is being written, and lets the workers show that they see it.
_MARK = "_INCOMPLETE"


@dataclass
class _Application:
    """A transform at work on one table or part, with what it has seen so far. It may go to a Dask worker."""

    transform: RecordTransform
    columns: VectorColumns
    provenance: dict[str, str]
    origin: str
    allow_unlike: bool

    def __post_init__(self) -> None:
        self.judge = self.transform.judge(self.provenance["ref"], self.origin, self.allow_unlike)
        self.rows = self.without_vector = 0

    def new_cells(self, table: UserTable, block: Block, format: str) -> list[pa.Array]:
        """The block's transformed vectors, for an output in this format."""
        vectors, present = self.columns.read(table, block)
        self.judge.add(vectors)
        is_zero = ~vectors.any(axis=1)  # as a failed call to a provider leaves it
        self.rows += len(present)
        self.without_vector += int((~present).sum() + is_zero.sum())
        moved = self.transform.eraser(vectors)
        moved[is_zero] = 0
        # In a CSV file, a vector is text only because everything is.
        like = None if table.format == "csv" != format else block.cells
        return self.columns.cells_for(moved, present, like, keeps_type=table.format != "jsonl")

    def write(self, inputs: Sequence[Input], path: Path, name: str) -> stamps.Stamp | None:
        """Returns the record that must go beside the file, if it can't go inside."""
        for source in inputs:
            self.columns.require_in(source.table)
        format = format_of(name)
        compute = partial(self.new_cells, format=format)
        # Writing holds several copies of a block, so it takes smaller ones than reading does.
        replacement = Replacement(self.columns.columns, compute, self.columns.block_rows // 2)
        stamp = {"provenance": self.provenance, "export": {"format": "records"}, "file_sha256": stamps.BLANK}
        if format != "parquet":
            write_text(inputs, replacement, path, name)
            return stamp | {"file_sha256": file_sha256(path)}
        write_parquet(inputs, replacement, path, {stamps.KEY: json.dumps(stamp)})
        stamps.seal(path, at_end=True)
        return None


def apply(
    version: Version,
    source: Any,
    out: str | None,
    vector_column: str | None,
    dask: str | None,
    allow_unlike: bool = False,
) -> Any:
    transform, provenance = RecordTransform.of(version), Provenance.of(version).to_dict()
    records = open_records(source, vector_column, transform.vector_column)
    transform.require_width(records.vectors.width, records.origin, provenance["ref"])
    application = _Application(transform, records.vectors, provenance, records.origin, allow_unlike)
    if out is None:
        frame = _to_frame(application, records, source)
        _warn_of(application)
        return frame
    spare_source(out, version.source)
    if records.folder and not Path(out).suffix:
        _to_folder(application, records, out, dask)
    else:
        if dask:
            warn("Dask is used only from a folder to a folder, so this runs here.")
        path = output_path(out, source if isinstance(source, str) else None, sort=Sort.RECORDS)
        _to_file(application, records, path)
    _warn_of(application)
    return {
        "rows": application.rows,
        "unlike": application.judge.unlike,
        "without_vector": application.without_vector,
        "provenance": provenance,
    }


def _warn_of(application: _Application) -> None:
    if application.without_vector:
        warn(f"Rows without a vector, or with only zeros, which stay so: {application.without_vector:,}.")
    if application.judge.unlike:
        warn(
            f"About {application.judge.unlike:,} of {application.rows:,} rows don't look like those that "
            f"{application.provenance['ref']} was fitted on. Another model's vectors are not debiased."
        )


def _to_file(application: _Application, records: Records, path: Path) -> None:
    inputs = records.inputs(progress_of("apply"))
    with atomic_write(path) as scratch:
        stamp = application.write(inputs, scratch, path.name)
        application.judge.finish()
    if stamp:
        with atomic_write(stamps.sidecar(path)) as scratch:
            scratch.write_bytes(json_bytes(stamp))


def _to_folder(application: _Application, records: Records, out: str, dask: str | None) -> None:
    with connect(dask) as cluster, _new_folder(out, records.origin) as folder:
        write_file(folder / _MARK, b"\n")
        if cluster and not cluster.sees(folder / _MARK):
            raise InputError(f"Not every Dask worker can write to {out}. Put it on S3 or a shared disk.")
        write = partial(_write_part, replace(application), folder)
        for written in records.map(write, records.parts, cluster, progress_of("apply")):
            application.judge.merge(written.judge)
            application.rows += written.rows
            application.without_vector += written.without_vector
        application.judge.finish()
        remove(folder / _MARK)


def _write_part(fresh: _Application, folder: Path, part: Part, progress: Progress) -> _Application:
    application, table = replace(fresh), part.open()
    path = folder / part.name
    if table.rows:  # Spark and Dask write parts without rows
        make_folder(path.parent)
        with nullcontext(path) if is_local(path) else atomic_write(path) as scratch:
            application.write([Input(table, progress=progress)], scratch, "part.parquet")
    return application


@contextmanager
def _new_folder(out: str, source: str) -> Iterator[Path]:
    """A local folder appears whole or not at all. One on S3 is emptied again after a failure."""
    if is_local(path := locate(out)):
        with atomic_folder(empty_folder(out, source)) as folder:
            yield folder
        return
    if files_under(path):
        raise InputError(f"{path} is already in use, and old parts would mix with new. Give a new folder.")
    output_path(path / "part.parquet", source, sort=Sort.RECORDS)
    try:
        yield path
    except BaseException:
        remove(path)
        raise


def _to_frame(application: _Application, records: Records, frame: Any) -> Any:
    """Only the vectors pass through Arrow, so the other columns and the index stay exactly as they are."""
    table, names = records.parts[0].open(), records.vectors.columns
    if not set(names) <= set(table.header):
        raise InputError(f"The vectors lie inside another column, at {names[0]!r}. Move them to their own.")
    replacement = Replacement(names, partial(application.new_cells, format="frame"))
    blocks = table.batches(names, records.vectors.block_rows)
    pieces = [with_new_values(block.cells, table, block, replacement) for block in blocks]
    application.judge.finish()
    new, result = pa.concat_tables(pieces, promote_options="permissive"), frame.copy(deep=False)
    for name in names:
        position = table.header.index(name)
        result.isetitem(position, _as_pandas(new[name], like=frame.iloc[:, position]))
    return result


def _as_pandas(cells: pa.ChunkedArray, like: Any) -> Any:
    if isinstance(like.dtype, pd.ArrowDtype):
        return pd.arrays.ArrowExtensionArray(cells)
    if isinstance(next(iter(like.dropna()), None), list | str):
        return pd.Series(cells.to_pylist(), like.index, like.dtype)
    return cells.to_numpy().copy()
