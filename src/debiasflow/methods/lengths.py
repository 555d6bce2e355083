"""Debiased rows at their source's lengths."""

from dataclasses import dataclass

import pyarrow as pa

from debiasflow.core.batch import Batch, Rows, Span, Table
from debiasflow.methods.transform import Transform


@dataclass(frozen=True)
class Restored:
    """A `Table` that restores each piece as it is read, so that an export still streams."""

    debiased: Table
    transform: Transform

    @property
    def tokens(self) -> pa.StringArray:
        return self.debiased.tokens

    @property
    def width(self) -> int:
        return self.debiased.width

    def __len__(self) -> int:
        return len(self.debiased)

    def spans(self) -> list[Span]:
        return self.debiased.spans()

    def read(self, start: int, stop: int) -> Batch:
        return self.transform.overrides.restore_lengths(self.debiased.read(start, stop))

    def take(self, rows: Rows) -> Batch:
        return self.transform.overrides.restore_lengths(self.debiased.take(rows))
