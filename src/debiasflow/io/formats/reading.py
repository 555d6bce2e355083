"""A whole embedding file in memory."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, Matrix, batch_rows
from debiasflow.io.formats.notes import Mask, ReadNotes, take_notes, zero_rows
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.streaming import open_stream

_FIRST_VALUES = 1 << 23


class _GrowingArray:
    """Joining the batches would hold the matrix twice. Room that is never filled takes no memory."""

    def __init__(self) -> None:
        self._values = np.empty(_FIRST_VALUES, np.float32)
        self._count = 0
        self._share_read = 1.0

    def note_progress(self, done: int, total: int | None) -> None:
        self._share_read = done / total if done and total else 1.0

    def extend(self, values: Matrix) -> None:
        stop = self._count + len(values)
        if stop > len(self._values):
            # Room for the whole file at its density so far, so that one early copy is usually the last.
            larger = np.empty(int(1.5 * stop / self._share_read), np.float32)
            larger[: self._count] = self.filled()
            self._values = larger
        self._values[self._count : stop] = values
        self._count = stop

    def filled(self) -> Matrix:
        return self._values[: self._count]


def read_all(
    path: Path, member: str | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Batch, ReadNotes]:
    values = _GrowingArray()
    tokens, zero, columns = [], [], []
    with open_stream(path, member, values.note_progress, options) as stream:
        for batch in stream.batches:
            values.extend(batch.vectors.ravel())
            tokens.append(batch.tokens)
            zero.append(zero_rows(batch))
            columns.append(batch.columns)
    whole = Batch(
        pa.concat_arrays(tokens),
        values.filled().reshape(-1, batch.width),
        {name: np.concatenate([piece[name] for piece in columns]) for name in batch.columns},
    )
    notes, keep = take_notes(stream.format, whole.tokens, whole.width, np.concatenate(zero), stream.omitted)
    return (_filter_in_place(whole, keep) if notes.duplicates else whole), notes


def _filter_in_place(whole: Batch, keep: Mask) -> Batch:
    kept, step = np.flatnonzero(keep), batch_rows(whole.width)
    vectors = whole.vectors[: len(kept)]
    for start in range(0, len(kept), step):
        vectors[start : start + step] = whole.vectors[kept[start : start + step]]
    columns = {name: column[kept] for name, column in whole.columns.items()}
    return Batch(whole.tokens.take(kept), vectors, columns)
