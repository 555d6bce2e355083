"""Rows with labels, on which a classifier is trained to see what embeddings do to it."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from debiasflow.core.batch import Matrix, Rows
from debiasflow.core.corpus import Corpus

FOLDS = 5
NO_GROUP = -1
# Most collections have a few copies: up to this share of their rows.
FEW_COPIES = 0.01


@dataclass(frozen=True, eq=False)
class Labelled:
    """One label for each row, and perhaps a group."""

    labels: Rows = field(repr=False)  # indices into `label_names`
    groups: Rows = field(repr=False)  # indices into `group_names`, or NO_GROUP
    label_names: list[str]
    group_names: list[str]
    # For each row, the first one with the same text or vector, which may be itself.
    copy_of: Rows | None = field(default=None, repr=False)
    noun: ClassVar[str] = "rows"

    def __len__(self) -> int:
        return len(self.labels)

    def distinct_rows(self) -> Rows:
        """All rows but those that repeat an earlier one, label and group included."""
        if self.copy_of is None:
            return np.arange(len(self))
        cells = self.labels.astype(np.int64) * (len(self.group_names) + 1) + self.groups + 1
        return np.sort(np.unique(cells * len(self) + self.copy_of, return_index=True)[1])

    def take(self, rows: Rows) -> "Labelled":
        copy_of = None if self.copy_of is None else first_copies(self.copy_of[rows, None])
        return Labelled(self.labels[rows], self.groups[rows], self.label_names, self.group_names, copy_of)


def first_copies(vectors: Matrix | Rows) -> Rows:
    """For each row of a matrix, the first one with the same bits."""
    whole = np.ascontiguousarray(vectors).view(f"V{vectors.shape[1] * vectors.itemsize}").ravel()
    _, firsts, places = np.unique(whole, return_index=True, return_inverse=True)
    return firsts[places]


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledTexts(Labelled):
    """Its `repr` shows no text."""

    texts: Corpus = field(repr=False)
    sha256: str  # of the file's bytes, or of a DataFrame's three columns
    text_column: str
    label_column: str
    group_column: str | None
    unlabelled: int  # rows that were left out for want of a label
    noun: ClassVar[str] = "texts"
