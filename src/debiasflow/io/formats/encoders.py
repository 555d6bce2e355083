"""The bytes of each output format. All are streamed, so those with a header are told the shape."""

import json
import re
import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Batch
from debiasflow.core.parallel import thread_map
from debiasflow.io.formats.parquet import write_parquet
from debiasflow.io.formats.text_layout import counts_up

Shape = tuple[int, int]
Metadata = dict[str, str] | None


def write_one_parquet(pieces: Iterable[Batch], shape: Shape, path: Path, metadata: Metadata = None) -> None:
    write_parquet(pieces, path, metadata)


def write_glove(pieces: Iterable[Batch], shape: Shape, path: Path) -> None:
    blocks = thread_map(_text_rows, pieces)
    with path.open("wb") as file:
        first, _, rest = next(blocks).to_pybytes().partition(b"\n")
        # "7 1" would be taken for word2vec's header, and "word 0 1 2" for column names.
        values = first.decode().split(" ")[-shape[1] :]
        ambiguous = re.fullmatch(rb"\s*[0-9]+ [0-9]+", first) or counts_up(values)
        file.write(first + (b".0\n" if ambiguous else b"\n") + rest)
        file.writelines(blocks)


def write_word2vec(pieces: Iterable[Batch], shape: Shape, path: Path, binary: bool = False) -> None:
    with path.open("wb") as file:
        file.write(b"%d %d\n" % shape)
        file.writelines(thread_map(_binary_rows if binary else _text_rows, pieces))


def write_npy(pieces: Iterable[Batch], shape: Shape, path: Path) -> None:
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        file.writelines(_values(piece).data for piece in pieces)


def write_safetensors(pieces: Iterable[Batch], shape: Shape, path: Path, metadata: Metadata = None) -> None:
    # The safetensors package can only save a matrix that is whole in memory.
    tensor = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * shape[0] * shape[1]]}
    header = json.dumps({"embeddings": tensor} | ({"__metadata__": metadata} if metadata else {})).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.writelines(_values(piece).data for piece in pieces)


def write_vocabulary(tokens: pa.StringArray, path: Path) -> None:
    path.write_bytes(_joined(tokens, b"\n"))


def _values(batch: Batch) -> np.ndarray:
    return np.ascontiguousarray(batch.vectors, "<f4").ravel()


def _text_rows(batch: Batch) -> pa.Buffer:
    # Arrow writes the fewest digits that read back as the same float32.
    numbers = pa.array(_values(batch)).cast(pa.string())
    offsets = np.arange(0, len(numbers) + 1, batch.width, dtype=np.int32)
    return _joined(batch.tokens, b" ", pc.binary_join(pa.ListArray.from_arrays(offsets, numbers), " "), b"\n")


def _binary_rows(batch: Batch) -> pa.Buffer:
    rows = pa.Array.from_buffers(pa.binary(4 * batch.width), len(batch), [None, pa.py_buffer(_values(batch))])
    return _joined(batch.tokens, b" ", rows, b"\n")


def _joined(*columns: pa.Array | bytes) -> pa.Buffer:
    """Each row's columns, one row after another."""
    parts = [column if isinstance(column, bytes) else column.cast(pa.binary()) for column in columns]
    _, offsets, data = (rows := pc.binary_join_element_wise(*parts, b"")).buffers()
    return data[: np.frombuffer(offsets, np.int32, len(rows) + 1)[-1]]
