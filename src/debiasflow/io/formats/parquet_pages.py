"""A faster way to read the vectors of Parquet that we wrote.

Arrow spends most of its time on the markers that say, for each value, which list it is in and that it isn't
null. In uncompressed row groups of one shape these are the same bytes every time. So if a column equals what
Arrow writes for that shape in every byte but the values, the values can be copied straight out of it.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from debiasflow.core.batch import Matrix, Rows

# Floats barely compress, and compression, dictionaries and statistics each slow writing severalfold.
WRITER_OPTIONS = {
    "compression": "none",
    "use_dictionary": False,
    "write_statistics": False,
    "write_batch_size": 1 << 16,
}


@dataclass(frozen=True)
class PageLayout:
    """Where the values lie in the bytes of a column of vectors, and what all its other bytes are."""

    size: int
    value_runs: list[slice]
    other_places: Rows
    other_bytes: NDArray[np.uint8]

    def values(self, column: bytes | pa.Buffer) -> Matrix | None:
        """None if the column was written in any other way, or is damaged."""
        data = np.frombuffer(column, np.uint8)
        if len(data) != self.size or not np.array_equal(data[self.other_places], self.other_bytes):
            return None
        return np.concatenate([data[run] for run in self.value_runs]).view("<f4")


@lru_cache(maxsize=8)
def page_layout(rows: int, width: int) -> PageLayout:
    """Found by writing two columns whose values differ in every byte."""
    zeros, ones = (
        _written(np.full(4 * rows * width, byte, np.uint8).view(np.float32), width) for byte in (0, 1)
    )
    is_value = zeros != ones
    edges = np.flatnonzero(np.diff(is_value, prepend=False, append=False)).reshape(-1, 2).tolist()
    others = np.flatnonzero(~is_value)
    return PageLayout(len(zeros), [slice(*run) for run in edges], others, zeros[others])


def vector_array(values: Matrix, width: int) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(pa.array(values), width)


def _written(values: Matrix, width: int) -> NDArray[np.uint8]:
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"vector": vector_array(values, width)}), sink, **WRITER_OPTIONS)
    file = sink.getvalue()
    column = pq.read_metadata(pa.BufferReader(file)).row_group(0).column(0)
    return np.frombuffer(file, np.uint8, column.total_compressed_size, column.data_page_offset)
