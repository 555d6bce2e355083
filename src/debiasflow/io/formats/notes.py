"""What a reader found worth telling: repeated words, zero rows, and what it left out."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from debiasflow.core.batch import Batch
from debiasflow.io.formats.faults import shown

Mask = NDArray[np.bool_]
EXAMPLES = 10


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
            names = ", ".join(map(shown, columns[:EXAMPLES])) + (", ..." if columns[EXAMPLES:] else "")
            messages.append(f"Columns left out: {len(columns):,} ({names}). Only words and vectors are read.")
        return messages


def zero_rows(batch: Batch) -> Mask:
    return ~(batch.vectors != 0).any(axis=1)
