"""Tensors as ranges of bytes in safetensors files, so that rows can change while all else stays."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors import safe_open

from debiasflow.core.batch import Matrix
from debiasflow.kinds.encoder.model.layout import FETCH_AGAIN
from debiasflow.kinds.encoder.model.libraries import as_input_error

# NumPy has no bfloat16, which is the upper half of a float32.
FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    name: str
    file: str  # from the model's folder
    dtype: str
    shape: tuple[int, ...]
    start: int
    stop: int

    def rows(self, file: Path, mode: Literal["r", "r+"] = "r") -> np.memmap:
        """The bytes of each row, mapped from `file`."""
        shape = (self.shape[0], (self.stop - self.start) // self.shape[0])
        return np.memmap(file, np.uint8, mode, self.start, shape)

    def decode(self, rows: np.ndarray) -> Matrix:
        values = np.ascontiguousarray(rows).view(FLOATS[self.dtype])
        if self.dtype == "BF16":
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)

    def encode(self, vectors: Matrix) -> np.ndarray:
        """Rounds to the nearest value of the tensor's type."""
        values: np.ndarray = np.ascontiguousarray(vectors, np.float32)
        if self.dtype == "BF16":
            bits = values.view(np.uint32)
            values = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        return values.astype(FLOATS[self.dtype]).view(np.uint8)


def tensors_in(folder: Path, file: str) -> list[Tensor]:
    with as_input_error(f"{folder / file} is not a whole safetensors file", FETCH_AGAIN):
        safe_open(folder / file, "numpy")  # checks the header, but doesn't tell the offsets
    with (folder / file).open("rb") as opened:
        size = int.from_bytes(opened.read(8), "little")
        header = json.loads(opened.read(size))
    header.pop("__metadata__", None)
    tensors = []
    for name, entry in header.items():
        start, stop = (8 + size + offset for offset in entry["data_offsets"])
        tensors.append(Tensor(name, file, entry["dtype"], tuple(entry["shape"]), start, stop))
    return tensors
