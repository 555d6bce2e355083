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
from threadpoolctl import threadpool_limits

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
from debiasflow.kinds.records.profile import Judge
from debiasflow.kinds.records.reading import Records, open_records
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.kinds.records.vector_columns import VectorColumns
from debiasflow.runs.cluster import connect
from debiasflow.store.outputs import Sort, empty_folder, output_path, spare_sources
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
    judge: Judge
    rows: int = 0

    def new_cells(self, table: UserTable, block: Block, format: str) -> list[pa.Array]:
        """The block's transformed vectors, for an output in this format."""
        vectors, present = self.columns.read(table, block)
        self.judge.add(vectors)
        self.rows += len(present)
        moved = self.transform.eraser(vectors)
        moved[~vectors.any(axis=1)] = 0  # as a failed call to a provider leaves it
        # In a CSV file, a vector is text only because everything is.
        like = None if table.format == "csv" and format != "csv" else block.cells
        return self.columns.cells_for(moved, present, like, keeps_type=table.format != "jsonl")

    def write(self, inputs: Sequence[Input], path: Path, name: str) -> stamps.Stamp | None:
        """Returns the record that must go beside the file, if it can't go inside."""
        for source in inputs:
            self.columns.require_in(source.table)
        format = format_of(name)
        compute = partial(self.new_cells, format=format)
        # Writing holds several copies of a block, so it takes smaller ones than reading does.
        replacement = Replacement(self.columns.columns, compute, self.columns.block_rows // 4)
        stamp = {"provenance": self.provenance, "export": {"format": "records"}, "file_sha256": stamps.BLANK}
        if format != "parquet":
            write_text(inputs, replacement, path, name)
            return stamp | {"file_sha256": file_sha256(path)}
        write_parquet(inputs, replacement, path, {stamps.KEY: json.dumps(stamp)})
        stamps.seal(path, at_end=True)
        return None

    def finish(self) -> dict[str, Any]:
        """Call this before the output takes its place, since it may refuse. Returns what `apply` does."""
        unlike = self.judge.finish(self.origin, self.provenance["ref"], self.allow_unlike)
        if without_vector := self.rows - self.judge.rows:
            warn(f"Rows without a vector, or with only zeros, which stay so: {without_vector:,}.")
        counts = {"rows": self.rows, "unlike": unlike, "without_vector": without_vector}
        return counts | {"provenance": self.provenance}


def apply(
    version: Version,
    source: Any,
    out: str | None,
    vector_column: str | None,
    dask: str | None,
    allow_unlike: bool,
) -> Any:
    transform, provenance = RecordTransform.of(version), Provenance.of(version).to_dict()
    if allow_unlike:  # the version was shown to be fit only for vectors like its own
        provenance |= {"fit_for": "", "uses": ""}
    records = open_records(source, vector_column, transform.vector_column)
    transform.require_width(records.vectors.width, records.origin, provenance["ref"])
    judge = Judge(transform.profile)
    application = _Application(transform, records.vectors, provenance, records.origin, allow_unlike, judge)
    if out is None:
        return _to_frame(application, records, source)
    spare_sources(out, version.root)
    if records.folder and not Path(out).suffix:
        return _to_folder(application, records, out, dask)
    if dask:
        warn("Dask is used only from a folder to a folder, so this runs here.")
    path = output_path(out, source if isinstance(source, str) else None, sort=Sort.RECORDS)
    return _to_file(application, records, path)


def _to_file(application: _Application, records: Records, path: Path) -> dict[str, Any]:
    inputs = records.inputs(progress_of("apply"))
    with atomic_write(path) as scratch, threadpool_limits(1):  # between blocks, more threads would only spin
        stamp = application.write(inputs, scratch, path.name)
        result = application.finish()
    if stamp:
        with atomic_write(stamps.sidecar(path)) as scratch:
            scratch.write_bytes(json_bytes(stamp))
    return result


def _to_folder(application: _Application, records: Records, out: str, dask: str | None) -> dict[str, Any]:
    with connect(dask) as cluster, _new_folder(out, records.origin) as folder:
        write_file(folder / _MARK, b"\n")
        if cluster and not cluster.sees(folder / _MARK):
            raise InputError(f"Not every Dask worker can write to {out}. Use S3 or a shared disk.")
        write = partial(_write_part, application, folder)
        for judge, rows in records.map(write, records.parts, cluster, progress_of("apply")):
            application.judge.merge(judge)
            application.rows += rows
        result = application.finish()
        remove(folder / _MARK)
    return result


def _write_part(whole: _Application, folder: Path, part: Part, progress: Progress) -> tuple[Judge, int]:
    application = replace(whole, judge=Judge(whole.transform.profile, part.name), rows=0)
    table, path = part.open(), folder / part.name
    if table.rows:  # Spark and Dask write parts without rows
        make_folder(path.parent)
        with nullcontext(path) if is_local(path) else atomic_write(path) as scratch:
            application.write([Input(table, progress=progress)], scratch, "part.parquet")
    return application.judge, application.rows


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
    application.finish()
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
