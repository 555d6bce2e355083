"""A whole embedding file in memory."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, Matrix, batch_rows
from debiasflow.io.formats.notes import Mask, ReadNotes, zero_rows
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.streaming import open_stream


class _GrowingArray:
    """Joining the batches would hold the matrix twice. Room that is never filled takes no memory."""

    def __init__(self) -> None:
        self.values, self.count, self._share_read = np.empty(1 << 23, np.float32), 0, 1.0

    def note_progress(self, done: int, total: int | None) -> None:
        self._share_read = done / total if done and total else 1.0

    def extend(self, values: Matrix) -> None:
        start, self.count = self.count, self.count + len(values)
        if self.count > len(self.values):
            # Room for the whole file at its density so far, so that one early copy is usually the last.
            larger = np.empty(int(1.5 * self.count / self._share_read), np.float32)
            larger[:start] = self.values[:start]
            self.values = larger
        self.values[start : self.count] = values


def read_all(
    path: Path, member: str | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Batch, ReadNotes]:
    matrix = _GrowingArray()
    tokens, is_zero, columns = [], [], []
    with open_stream(path, member, matrix.note_progress, options) as stream:
        for batch in stream:
            matrix.extend(batch.vectors.ravel())
            tokens.append(batch.tokens)
            is_zero.append(zero_rows(batch))
            columns.append(batch.columns)
    whole = Batch(
        pa.concat_arrays(tokens),
        matrix.values[: matrix.count].reshape(-1, batch.width),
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
