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
    replaced: Mapping[str, bytes] = {},
) -> None:
    """All rows of a set get that set's vector. Every other byte is the source's, but for `replaced` files."""
    for name, content in replaced.items():
        write_file(target / name, content)
    for name in (each for each in source.files if each not in replaced):
        with atomic_write(target / name) as scratch:
            copy_file(source.path / name, scratch)
            for tensor in (each for each in _tables(source) if each.file == name):
                table = tensor.rows(scratch, "r+")
                is_weight = tensor in source.token_weights
                for rows, vector in zip(sets, vectors, strict=True):
                    table[rows] = tensor.encode(
                        tensor.decode(table[rows]).mean(axis=0) if is_weight else vector
                    )
                table.flush()
                del table  # Windows can't rename a mapped file


def changed_files(source: ModelFolder, written: Path, rows: Rows, replaced: Mapping[str, bytes]) -> list[str]:
    """The files that are missing, added, or unlike the source's anywhere but in `rows` of the table."""
    found = {file.relative_to(written).as_posix() for file in written.rglob("*") if file.is_file()}

    def is_same(name: str) -> bool:
        old, new = source.path / name, written / name
        if name in replaced:
            return new.read_bytes() == replaced[name]
        tables = [each for each in _tables(source) if each.file == name]
        if not tables or old.stat().st_size != new.stat().st_size:
            return filecmp.cmp(old, new, shallow=False)
        first, second = np.memmap(old, np.uint8, "r"), np.memmap(new, np.uint8, "r")
        for start in range(0, len(first), BLOCK_BYTES):
            block = slice(start, start + BLOCK_BYTES)
            places = start + np.flatnonzero(first[block] != second[block])
            if not np.any([np.isin(_row_at(each, places), rows) for each in tables], axis=0).all():
                return False
        return True

    expected = {*source.files, *replaced}
    return sorted((found ^ expected) | {name for name in found & expected if not is_same(name)})


def _tables(model: ModelFolder) -> list[Tensor]:
    return [model.table, *model.copies, *model.token_weights]


def _row_at(tensor: Tensor, places: Rows) -> Rows:
    """Outside the tensor, the result is no row's number."""
    return (places - tensor.start) // ((tensor.stop - tensor.start) // tensor.shape[0])
