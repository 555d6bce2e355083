"""Rows with labels, on which a classifier is trained to see what embeddings do to it."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Rows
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
    # The same for the person, if a column names one, and for the rows that must share a fold.
    persons: Rows | None = field(default=None, repr=False, kw_only=True)
    family_of: Rows | None = field(default=None, repr=False, kw_only=True)
    noun: ClassVar[str] = "rows"

    def __len__(self) -> int:
        return len(self.labels)

    def distinct_rows(self) -> Rows:
        """All rows but those that repeat an earlier one, label and group included."""
        cells = self.labels.astype(np.int64) * (len(self.group_names) + 1) + self.groups + 1
        return first_in_each(cells, self.copy_of)

    def take(self, rows: Rows) -> "Labelled":
        copy_of, persons, family_of = (
            None if firsts is None else first_equal(firsts[rows])
            for firsts in (self.copy_of, self.persons, self.family_of)
        )
        names = self.label_names, self.group_names
        return Labelled(
            self.labels[rows], self.groups[rows], *names, copy_of, persons=persons, family_of=family_of
        )


def first_equal(codes: Rows) -> Rows:
    """For each row, the first one with the same code."""
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return firsts[places]


def first_in_each(codes: Rows, firsts: Rows | None) -> Rows:
    """Of the rows that have the same code and the same value in `firsts`, such as a person, the first."""
    if firsts is None:
        return np.arange(len(codes))
    return np.sort(np.unique(codes.astype(np.int64) * (firsts.max(initial=0) + 1) + firsts, True)[1])


def person_codes(cells: pa.ChunkedArray) -> Rows:
    """For each row, the first one of the same person. A row that names nobody stands alone."""
    names = pc.utf8_lower(pc.utf8_trim_whitespace(cells.fill_null("")))
    firsts = pc.index_in(names, value_set=names).to_numpy()
    return np.where(pc.equal(names, "").to_numpy(), np.arange(len(names)), firsts)


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledTexts(Labelled):
    """Its `repr` shows no text."""

    texts: Corpus = field(repr=False)
    sha256: str  # of the file's bytes; empty for a DataFrame
    text_column: str
    label_column: str
    group_column: str | None
    unlabelled: int  # rows that were left out for want of a label
    person_column: str | None = None
    noun: ClassVar[str] = "texts"
