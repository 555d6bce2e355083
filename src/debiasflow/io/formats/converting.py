"""Streams any source into a folder of ordered Parquet parts."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from debiasflow.core.batch import Batch, batch_rows, concatenate
from debiasflow.core.files import atomic_write, is_local
from debiasflow.core.parallel import Mapper, Progress, no_progress
from debiasflow.io.formats.faults import RowFault, check_row_count
from debiasflow.io.formats.lines import Body, LineParser, range_chunks
from debiasflow.io.formats.notes import Mask, ReadNotes, zero_rows
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.parquet import VectorFile, part_name, write_parquet
from debiasflow.io.formats.streaming import open_stream

# About 64 MiB of vectors: what one repeated word costs to rewrite.
PART_GROUPS = 16
RANGE_BYTES = 64 << 20

# The parts that were written, each with which of its rows are zero.
_Written = dict[Path, Mask]


def convert(
    path: Path,
    member: str | None,
    folder: Path,
    progress: Progress = no_progress,
    cluster: Mapper | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
) -> ReadNotes:
    """Progress is in bytes of the source. A `cluster` shares out uncompressed text, and nothing else."""
    parts: _Written = {}
    with open_stream(path, member, progress, options) as stream:
        if cluster is not None and stream.plain_text:
            parts = _convert_ranges(path, stream.plain_text, folder, progress, cluster)
        else:
            groups = _row_groups(stream)
            while part := _write_part(islice(groups, PART_GROUPS), folder / part_name(len(parts))):
                parts |= part
    written = VectorFile(folder)
    notes, keep = stream.notes(written.tokens, written.width, np.concatenate(list(parts.values())))
    boundaries = np.cumsum(list(map(len, parts.values())))[:-1]
    for part_path, kept in zip(parts, np.split(keep, boundaries), strict=True):
        if not kept.all():
            _drop_rows(part_path, kept)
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


def _write_part(groups: Iterator[Batch], path: Path) -> _Written:
    """Without rows, no part is written."""
    is_zero = []

    def noted(group: Batch) -> Batch:
        is_zero.append(zero_rows(group))
        return group

    if (first := next(groups, None)) is None:
        return {}
    # A worker may die in mid-write, or run beside its own repeat.
    with atomic_write(path) as scratch:
        write_parquet(map(noted, chain([first], groups)), scratch)
    return {path: np.concatenate(is_zero)}


def _drop_rows(path: Path, keep: Mask) -> None:
    part = VectorFile(path)
    pieces = (part.read(start, stop).take(np.flatnonzero(keep[start:stop])) for start, stop in part.spans())
    if not _write_part(filter(len, pieces), path):
        path.unlink()


def _convert_ranges(path: Path, body: Body, folder: Path, progress: Progress, cluster: Mapper) -> _Written:
    size = path.stat().st_size
    starts = range(body.first_byte, size, RANGE_BYTES)
    # Workers have working folders of their own.
    source, target = (place.absolute() if is_local(place) else place for place in (path, folder))
    jobs = [
        (start, min(start + RANGE_BYTES, size), target / part_name(number))
        for number, start in enumerate(starts)
    ]
    parts: _Written = {}
    lines, outcomes = body.lines_above, cluster(partial(_convert_range, source, body), jobs)
    for (_, stop, _), (outcome, sound_lines) in zip(jobs, outcomes, strict=True):
        lines += sound_lines
        if isinstance(outcome, RowFault):
            raise outcome.error(path.name, "line", lines)
        parts |= outcome
        progress(stop, size)
    last_token = VectorFile(list(parts)[-1]).tokens[-1].as_py() if parts else None
    check_row_count(sum(map(len, parts.values())), body.promised_rows, path.name, last_token)
    return parts


def _convert_range(path: Path, body: Body, job: tuple[int, int, Path]) -> tuple[_Written | RowFault, int]:
    """With the number of lines that were parsed."""
    start, stop, target = job
    parser = LineParser(body.parse)
    groups = _row_groups(parser.batches(range_chunks(path, start, stop, body.first_byte)))
    try:
        return _write_part(groups, target), parser.lines
    except RowFault as fault:
        # Returned, so that the cluster neither retries it nor reports it ahead of an earlier one.
        return fault, parser.lines
