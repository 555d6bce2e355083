"""The embedding matrix for a model's own vocabulary."""

import hashlib
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from debiasflow.core.algebra import lengths, neutralize, unit
from debiasflow.core.batch import Batch, Matrix, Rows
from debiasflow.core.spelling import find_rows, unknown_word
from debiasflow.methods.sharing import SharedSets
from debiasflow.methods.transform import Transform

Unknown = Literal["random", "zeros", "mean", "error"]


class VocabularyMatrix(NamedTuple):
    matrix: Matrix
    missing: list[str]


def vocabulary_matrix(
    batch: Batch,
    vocabulary: list[str],
    unknown: Unknown,
    padding: str | None,
    seed: int,
    transform: Transform | None,
) -> VocabularyMatrix:
    words = np.array(vocabulary, dtype=object)
    tokens = pa.array(words, pa.string())
    rows = find_rows(batch.tokens, tokens).copy()
    # A missing word's random row is drawn from its key.
    keys = words.copy()
    if transform and (shared := transform.overrides.shared):
        sets = shared.set_of(tokens)
        absent = np.flatnonzero((rows < 0) & (sets >= 0))
        rows[absent] = _row_of_each_set(batch, shared)[sets[absent]]
        keys[absent] = [shared.members[index][0] for index in sets[absent]]
    is_padding = words == padding
    is_missing = (rows < 0) & ~is_padding
    missing: list[str] = words[is_missing].tolist()
    if missing and unknown == "error":
        raise unknown_word(batch.tokens, missing[0])

    matrix = batch.vectors[rows]
    matrix[is_padding | is_missing] = 0
    if missing and unknown != "zeros":
        stand_ins = batch.vectors.mean(axis=0, dtype=np.float64, keepdims=True)
        length = lengths(stand_ins)
        if unknown == "random":
            stand_ins = _noise(keys[is_missing].tolist(), batch.width, seed)
            length = lengths(batch.vectors).mean()
        if transform:  # or an unknown word would lean by chance
            stand_ins = neutralize(stand_ins, transform.basis)
        matrix[is_missing] = unit(stand_ins) * length
        # Equal rows can round differently in a matrix product, so each copies the first with its key.
        _, first, same = np.unique(keys[is_missing], return_index=True, return_inverse=True)
        matrix[is_missing] = matrix[is_missing][first[same]]
    return VocabularyMatrix(matrix, missing)


def _row_of_each_set(batch: Batch, shared: SharedSets) -> Rows:
    """A row that holds each set's vector, or -1. A missing counterpart borrows it."""
    rows, members = shared.rows_in(batch)
    set_rows = np.full(len(shared.members), -1)
    set_rows[shared.set_of(members.tokens)] = rows
    return set_rows


def _noise(words: list[str], width: int, seed: int) -> Matrix:
    """Drawn from the word and the seed alone, so a word keeps its vector when the vocabulary grows."""
    stream = b"".join(hashlib.shake_128(f"{seed} {word}".encode()).digest(2 * width) for word in words)
    return np.frombuffer(stream, "<i2").reshape(len(words), width) + 0.5
