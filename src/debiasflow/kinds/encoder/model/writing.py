"""Copies a model with some rows of its token table replaced, and compares such a copy with its source."""

import filecmp
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.files import BLOCK_BYTES, atomic_write, write_file
from debiasflow.kinds.encoder.model.folder import ModelFolder, copy_file
from debiasflow.kinds.encoder.model.tensors import Tensor


def write_model(
    source: ModelFolder,
    target: Path,
    sets: Sequence[Rows],
    vectors: Matrix,
    replaced: Mapping[str, bytes],
) -> None:
    """All rows of a set get that set's vector. Every other byte is the source's, but for `replaced` files."""
    for name, content in replaced.items():
        write_file(target / name, content)
    for name in set(source.files) - set(replaced):
        with atomic_write(target / name) as scratch:
            copy_file(source.path / name, scratch)
            for tensor in _tables_in(source, name):
                table = tensor.rows(scratch, "r+")
                for rows, vector in zip(sets, vectors, strict=True):
                    if tensor in source.token_weights:
                        vector = tensor.decode(table[rows]).mean(axis=0)
                    table[rows] = tensor.encode(vector)
                table.flush()
                del table  # Windows can't rename a mapped file


def changed_files(source: ModelFolder, written: Path, rows: Rows, replaced: Mapping[str, bytes]) -> list[str]:
    """The files that are missing, added, or unlike the source's anywhere but in `rows` of the table."""
    present = {file.relative_to(written).as_posix() for file in written.rglob("*") if file.is_file()}

    def is_same(name: str) -> bool:
        old, new = source.path / name, written / name
        if name in replaced:
            return new.read_bytes() == replaced[name]
        tables = _tables_in(source, name)
        if not tables or old.stat().st_size != new.stat().st_size:
            return filecmp.cmp(old, new, shallow=False)
        first, second = np.memmap(old, np.uint8, "r"), np.memmap(new, np.uint8, "r")
        for start in range(0, len(first), BLOCK_BYTES):
            block = slice(start, start + BLOCK_BYTES)
            places = start + np.flatnonzero(first[block] != second[block])
            if not np.any([np.isin(_row_at(table, places), rows) for table in tables], axis=0).all():
                return False
        return True

    expected = {*source.files, *replaced}
    return sorted((present ^ expected) | {name for name in present & expected if not is_same(name)})


def _tables_in(model: ModelFolder, file: str) -> list[Tensor]:
    return [tensor for tensor in (model.table, *model.copies, *model.token_weights) if tensor.file == file]


def _row_at(tensor: Tensor, places: Rows) -> Rows:
    """Outside the tensor, the result is no row's number."""
    return (places - tensor.start) // ((tensor.stop - tensor.start) // tensor.shape[0])
