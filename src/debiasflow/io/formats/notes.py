"""What a reader found worth telling: repeated words, zero rows, and what it left out."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from debiasflow.core.batch import Batch
from debiasflow.io.formats.faults import shown

Mask = NDArray[np.bool_]
_EXAMPLES = 10


@dataclass(frozen=True)
class ReadNotes:
    """`rows` and `zero_rows` count the rows that were kept; `duplicates` those that were dropped."""

    format: str
    rows: int
    width: int
    duplicates: int
    duplicate_examples: list[str]
    zero_rows: int
    skipped_tokens: int = 0
    ignored_columns: list[str] = field(default_factory=list)

    def warnings(self) -> list[str]:
        messages = []
        if self.duplicates:
            examples = ", ".join(map(shown, self.duplicate_examples))
            messages.append(
                f"Duplicate rows dropped: {self.duplicates:,} ({examples}). "
                "The first row of each word was kept."
            )
        if self.skipped_tokens:
            messages.append(f"Rows skipped because their token can't be decoded: {self.skipped_tokens:,}.")
        if columns := self.ignored_columns:
            names = ", ".join(map(shown, columns[:_EXAMPLES])) + (", ..." if columns[_EXAMPLES:] else "")
            messages.append(f"Columns left out: {len(columns):,} ({names}). Only words and vectors are read.")
        return messages


@dataclass
class Omissions:
    """What a reader has left out so far: the number of tokens that it skipped, and the names of columns."""

    tokens: int = 0
    columns: list[str] = field(default_factory=list)


def zero_rows(batch: Batch) -> Mask:
    return ~(batch.vectors != 0).any(axis=1)


def take_notes(
    format: str, tokens: pa.StringArray, width: int, zero: Mask, omitted: Omissions
) -> tuple[ReadNotes, Mask]:
    """The notes, and which rows to keep: the first of each word."""
    keep = np.ones(len(tokens), dtype=bool)
    if pc.count_distinct(tokens).as_py() < len(tokens):
        keep = pc.index_in(tokens, value_set=tokens).to_numpy() == np.arange(len(tokens))
    repeats = tokens.take(np.flatnonzero(~keep))
    examples = repeats.unique()[:_EXAMPLES].to_pylist()
    rows, zeros = int(keep.sum()), int((zero & keep).sum())
    notes = ReadNotes(format, rows, width, len(repeats), examples, zeros, omitted.tokens, omitted.columns)
    return notes, keep
