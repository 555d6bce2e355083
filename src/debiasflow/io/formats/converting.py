"""Streams any source into a folder of ordered Parquet parts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from debiasflow.core.batch import Batch, batch_rows, concatenate
from debiasflow.core.files import atomic_write, is_local
from debiasflow.core.parallel import Mapper, Progress, no_progress
from debiasflow.io.formats.faults import RowFault, check_row_count
from debiasflow.io.formats.notes import Mask, ReadNotes, take_notes, zero_rows
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.parquet import VectorFile, part_name, write_parquet
from debiasflow.io.formats.streaming import open_stream
from debiasflow.io.formats.text import LineParser, range_chunks
from debiasflow.io.formats.text_block import parse_block
from debiasflow.io.formats.text_layout import Layout

# About 64 MiB of vectors: what one repeated word costs to rewrite.
PART_GROUPS = 16
RANGE_BYTES = 64 << 20


@dataclass(frozen=True)
class _Part:
    path: Path
    zero: Mask
    last_token: str

    @property
    def rows(self) -> int:
        return len(self.zero)


def convert(
    path: Path,
    member: str | None,
    folder: Path,
    progress: Progress = no_progress,
    cluster: Mapper | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
) -> ReadNotes:
    """Progress is in bytes of the source. A `cluster` shares out uncompressed text, and nothing else."""
    with open_stream(path, member, progress, options) as stream:
        if cluster is not None and stream.plain_text:
            parts = _convert_ranges(path, stream.plain_text, folder, progress, cluster)
        else:
            groups = _row_groups(stream.batches)
            parts = [
                _write_part(chain([first], islice(groups, PART_GROUPS - 1)), folder / part_name(number))
                for number, first in enumerate(groups)
            ]
    written = VectorFile(folder)
    zero = np.concatenate([part.zero for part in parts])
    notes, keep = take_notes(stream.format, written.tokens, written.width, zero, stream.omitted)
    boundaries = np.cumsum([part.rows for part in parts])[:-1]
    for part, kept in zip(parts, np.split(keep, boundaries), strict=True):
        if not kept.all():
            _drop_rows(part.path, kept)
    return notes


def _row_groups(pieces: Iterable[Batch]) -> Iterator[Batch]:
    """The same words and vectors, in batches of `batch_rows`."""
    held: list[Batch] = []
    for piece in pieces:
        start, size = 0, batch_rows(piece.width)
        while start < len(piece):
            stop = start + size - sum(map(len, held))
            held.append(Batch(piece.tokens[start:stop], piece.vectors[start:stop]))
            if stop <= len(piece):
                yield concatenate(held)
                held = []
            start = stop
    if held:
        yield concatenate(held)


def _write_part(groups: Iterable[Batch], path: Path) -> _Part:
    zero, last_tokens = [], []

    def noted(group: Batch) -> Batch:
        zero.append(zero_rows(group))
        last_tokens.append(group.tokens[-1].as_py())
        return group

    # A worker may die in mid-write, or run beside its own repeat.
    with atomic_write(path) as scratch:
        write_parquet(map(noted, groups), scratch)
    return _Part(path, np.concatenate(zero), last_tokens[-1])


def _drop_rows(path: Path, keep: Mask) -> None:
    if not keep.any():
        path.unlink()
        return
    part = VectorFile(path)
    pieces = (part.read(start, stop).take(np.flatnonzero(keep[start:stop])) for start, stop in part.spans())
    _write_part(filter(len, pieces), path)


def _convert_ranges(
    path: Path, layout: Layout, folder: Path, progress: Progress, cluster: Mapper
) -> list[_Part]:
    size = path.stat().st_size
    starts = range(layout.skipped_bytes, size, RANGE_BYTES)
    # Workers have working folders of their own.
    source, target = (place.absolute() if is_local(place) else place for place in (path, folder))
    jobs = [
        (start, min(start + RANGE_BYTES, size), target / part_name(number))
        for number, start in enumerate(starts)
    ]
    parts, lines = [], layout.skipped_lines
    for job, outcome in zip(jobs, cluster(partial(_convert_range, source, layout), jobs), strict=True):
        if isinstance(outcome, RowFault):
            raise outcome.after(lines).error(path.name, "line")
        part, part_lines = outcome
        parts += [part] if part else []
        lines += part_lines
        progress(job[1], size)
    last_token = parts[-1].last_token if parts else None
    check_row_count(sum(part.rows for part in parts), layout.promised_rows, path.name, last_token)
    return parts


def _convert_range(
    path: Path, layout: Layout, job: tuple[int, int, Path]
) -> tuple[_Part | None, int] | RowFault:
    """The part, unless the range has no row, and the range's number of lines."""
    start, stop, target = job
    parser = LineParser(partial(parse_block, layout=layout, options=DEFAULT_OPTIONS))
    try:
        groups = _row_groups(parser.batches(range_chunks(path, start, stop, layout.skipped_bytes)))
        first = next(groups, None)
        return _write_part(chain([first], groups), target) if first else None, parser.lines
    except RowFault as fault:
        # Returned, so that the cluster neither retries it nor reports it ahead of an earlier one.
        return fault
