"""A whole embedding file in memory."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, batch_rows
from debiasflow.core.parallel import no_progress
from debiasflow.io.formats.notes import Mask, ReadNotes, zero_rows
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.streaming import open_stream


def read_all(
    path: Path, member: str | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Batch, ReadNotes]:
    values = bytearray()  # it grows in place, where joining the batches would hold the matrix twice
    tokens, is_zero, columns = [], [], []
    with open_stream(path, member, no_progress, options) as stream:
        for batch in stream:
            values += batch.vectors.ravel().data
            tokens.append(batch.tokens)
            is_zero.append(zero_rows(batch))
            columns.append(batch.columns)
    whole = Batch(
        pa.concat_arrays(tokens),
        np.frombuffer(values, np.float32).reshape(-1, batch.width),
        {name: np.concatenate([piece[name] for piece in columns]) for name in batch.columns},
    )
    notes, keep = stream.notes(whole.tokens, whole.width, np.concatenate(is_zero))
    return (_filter_in_place(whole, keep) if notes.duplicates else whole), notes


def _filter_in_place(whole: Batch, keep: Mask) -> Batch:
    kept, step = np.flatnonzero(keep), batch_rows(whole.width)
    vectors = whole.vectors[: len(kept)]
    for start in range(0, len(kept), step):
        vectors[start : start + step] = whole.vectors[kept[start : start + step]]
    columns = {name: column[kept] for name, column in whole.columns.items()}
    return Batch(whole.tokens.take(kept), vectors, columns)
