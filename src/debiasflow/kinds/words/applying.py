"""Streams a source through a transform into Parquet, on threads or on a cluster."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from debiasflow.core.batch import Batch, Span, even_spans
from debiasflow.core.files import atomic_write, remove
from debiasflow.core.parallel import Mapper, Progress, thread_map
from debiasflow.io.formats.converting import PART_GROUPS
from debiasflow.io.formats.parquet import VectorFile, part_name, write_parquet
from debiasflow.methods.transform import Transform


def write_transformed(
    source: VectorFile, transform: Transform, target: Path, cluster: Mapper | None, progress: Progress
) -> None:
    """`target` becomes one file or, on a cluster, a folder of parts."""
    # A row's last bit depends on its place in a span, so the spans must not depend on the file's layout.
    spans = even_spans(source)
    if cluster:
        starts = range(0, len(spans), PART_GROUPS)
        parts = [(target / part_name(at // PART_GROUPS), spans[at : at + PART_GROUPS]) for at in starts]
        for rows_done in cluster(partial(_write_part, source, transform), parts):
            progress(rows_done, len(source))
        for leftover in target.glob("*.partial"):  # of a worker that was killed
            remove(leftover)
        return

    def debiased() -> Iterator[Batch]:
        for span, batch in zip(spans, thread_map(partial(_apply, source, transform), spans), strict=True):
            yield batch
            progress(span[1], len(source))

    with threadpool_limits(1):  # the batches already use every core
        write_parquet(debiased(), target)


def _apply(source: VectorFile, transform: Transform, span: Span) -> Batch:
    return transform.apply(source.read(*span))


def _write_part(source: VectorFile, transform: Transform, part: tuple[Path, list[Span]]) -> int:
    path, spans = part
    with atomic_write(path) as scratch:
        write_parquet((_apply(source, transform, span) for span in spans), scratch)
    return spans[-1][1]
