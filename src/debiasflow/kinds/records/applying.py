"""Streams new records through a published transform."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from debiasflow.core.digests import file_sha256
from debiasflow.core.errors import InputError
from debiasflow.core.files import atomic_write, files_under, is_local, json_bytes, locate, remove, write_file
from debiasflow.core.parallel import Progress, no_progress
from debiasflow.core.progress import progress_of
from debiasflow.core.warning import warn
from debiasflow.io.formats import stamps
from debiasflow.io.tables.opening import UserTable
from debiasflow.io.tables.text_rows import json_rows, text_lines
from debiasflow.kinds.records import writing
from debiasflow.kinds.records.columns import VectorColumns
from debiasflow.kinds.records.reading import Part, blocks, open_records
from debiasflow.kinds.records.transform import RecordTransform
from debiasflow.runs.cluster import connect
from debiasflow.store.file_sorts import Sort
from debiasflow.store.outputs import output_path
from debiasflow.store.provenance import Provenance
from debiasflow.store.version import Version

# Marks a folder that is being written, and lets the workers show that they see it.
_MARK = "_INCOMPLETE"


@dataclass(frozen=True)
class _Application:
    """What each part needs, on this machine or on a worker."""

    transform: RecordTransform
    columns: VectorColumns
    provenance: dict[str, str]

    def tables(
        self, part: Part, counts: Counter[str], progress: Progress, partitions: bool
    ) -> Iterator[pa.Table]:
        table = part.open()
        for block in blocks(table, self.columns, progress, whole=True):
            vectors, present = self.columns.read(table, block)
            zero = ~vectors.any(axis=1)  # as a failed call to a provider leaves it; it stays so
            unlike = self.transform.profile.is_unlike(vectors[~zero] if zero.any() else vectors)
            real = len(vectors) - int(zero.sum())
            counts.update(rows=len(present), without_vector=len(present) - real, unlike=unlike * real)
            moved, typed = self.transform.eraser(vectors), table.format in ("parquet", "frame")
            moved[zero] = 0
            cells = writing.with_vectors(block.cells, self.columns, moved, present, typed)
            for name, value in part.partitions.items() if partitions else ():
                cells = (
                    cells if name in table.header else cells.append_column(name, pa.repeat(value, len(cells)))
                )
            yield cells

    def write(self, parts: list[tuple[Part, Progress]], path: Path, merged: bool) -> Counter[str]:
        """These parts as one stamped file, whole or not at all."""
        format, counts = writing.format_of(path), Counter[str]()
        tables = (each for part, progress in parts for each in self.tables(part, counts, progress, merged))
        stamp = {"provenance": self.provenance, "export": {"format": "records"}, "file_sha256": stamps.BLANK}
        first = parts[0][0]
        source = first.open()
        with ExitStack() as stack:
            beside = format != "parquet" and stack.enter_context(atomic_write(stamps.sidecar(path)))
            scratch = stack.enter_context(atomic_write(path))
            originals = None
            if source.format == "jsonl":
                lines = text_lines(stack.enter_context(locate(first.source).open("rb")), source.origin)
                originals = json_rows(lines, source.origin)
                if format != "jsonl":
                    _require_known_keys(source, originals)
            if not beside:
                writing.write_parquet(tables, scratch, self.columns, stamp)
                stamps.seal(scratch, at_end=True)
                return counts
            with writing.text_file(scratch, path.name) as file:
                if format == "csv":
                    usual = source.separator if source.separator not in ("\t", None) else ","
                    writing.write_csv(tables, file, "\t" if ".tsv" in path.name.lower() else str(usual))
                else:
                    writing.write_jsonl(tables, file, self.columns, originals)
            beside.write_bytes(json_bytes(stamp | {"file_sha256": file_sha256(scratch)}))
        return counts

    def write_part(self, folder: Path, part: Part, progress: Progress) -> Counter[str]:
        # Spark and Dask write parts without rows.
        return self.write([(part, progress)], folder / part.name, False) if part.open().rows else Counter()


def apply(version: Version, source: Any, out: str | None, vector_column: str | None, dask: str | None) -> Any:
    transform, provenance, progress = (
        RecordTransform.of(version),
        Provenance.of(version).to_dict(),
        progress_of("apply"),
    )
    records = open_records(source, vector_column, transform.vector_column)
    transform.require_width(records.vectors.width, records.origin, provenance["ref"])
    application, frame = _Application(transform, records.vectors, provenance), None
    if out is None:
        counts, frame = _in_memory(application, source)
    elif records.folder and not Path(out).suffix:
        with connect(dask) as cluster, _new_folder(out, source) as folder:
            if cluster and not cluster.sees(folder / _MARK):
                raise InputError(f"Not every Dask worker can write to {out}. Put it on S3 or a shared disk.")
            written = records.map(partial(application.write_part, folder), records.parts, cluster, progress)
            counts = sum(written, Counter())
    else:
        if dask:
            warn("Dask is used only from a folder to a folder, so this runs here.")
        path = _file_path(out, source if isinstance(source, str) else None)
        counts = application.write(
            list(zip(records.parts, records.shares(progress), strict=True)), path, True
        )
    if counts["without_vector"]:
        warn(f"Rows without a vector, or with only zeros, which stay so: {counts['without_vector']:,}.")
    if counts["unlike"]:
        warn(
            f"{counts['unlike']:,} of {counts['rows']:,} rows don't look like those that {version.entry.ref} "
            "was fitted on. If the provider changed its model, they are not debiased: fit a new version."
        )
    return (
        frame
        if out is None
        else {key: counts[key] for key in ("rows", "unlike", "without_vector")} | {"provenance": provenance}
    )


def _in_memory(application: _Application, frame: Any) -> tuple[Counter[str], Any]:
    """Only the vectors pass through Arrow, so the other columns and the index stay exactly as they are."""
    names, counts = list(map(str, frame.columns)), Counter[str]()
    positions = [names.index(name) for name in application.columns.columns]
    part = Part(frame.iloc[:, positions], "", ())
    tables = application.tables(part, counts, no_progress, False)
    new, result = pa.concat_tables(tables, promote_options="permissive"), frame.copy(deep=False)
    for position, cells in zip(positions, new.columns, strict=True):
        result.isetitem(position, cells.to_numpy().copy())
    return counts, result


def _require_known_keys(table: UserTable, rows: Iterable[tuple[int, dict[str, Any]]]) -> None:
    for number, row in rows:
        if not row.keys() <= set(table.header):
            raise InputError(
                f"{table.place(number)}: a key that the first rows lack.\nWrite the output as .jsonl."
            )


def _file_path(out: str, source: str | None) -> Path:
    """Only an earlier output is replaced, since a table of original records can't be made again."""
    path = output_path(out, source, sort=Sort.RECORDS)
    beside = writing.format_of(path) != "parquet" and output_path(
        stamps.sidecar(path), source, sort=Sort.STAMP
    )
    if path.is_file() and path.stat().st_size and not (beside.is_file() if beside else _is_stamped(path)):
        raise InputError(
            f"{path} holds records that `apply` did not write.\nGive another name, or delete it first."
        )
    return path


def _is_stamped(path: Path) -> bool:
    with path.open("rb") as file, suppress(pa.ArrowException):
        return stamps.KEY.encode() in (pq.read_metadata(file).metadata or {})
    return False


@contextmanager
def _new_folder(out: str, source: str) -> Iterator[Path]:
    """A local folder appears whole or not at all."""
    path = locate(out)
    if path.is_file() or files_under(path):
        raise InputError(f"{path} is already in use, and old parts would mix with new. Give a new folder.")
    output_path(path / "part.parquet", source)
    folder = path.resolve().with_name(f".{secrets.token_hex(8)}.partial") if is_local(path) else path
    try:
        write_file(folder / _MARK, b"\n")
        yield folder
        remove(folder / _MARK)
        if is_local(path):
            remove(path.resolve())
            folder.replace(path.resolve())
    except BaseException:
        remove(folder)
        raise
