"""Rows with labels, on which a classifier is trained to see what embeddings do to it."""

from dataclasses import dataclass, field

from debiasflow.core.batch import Rows
from debiasflow.core.corpus import Corpus

FOLDS = 5
NO_GROUP = -1


@dataclass(frozen=True, eq=False)
class Labelled:
    """One label for each row, and perhaps a group."""

    labels: Rows = field(repr=False)  # indices into `label_names`
    groups: Rows = field(repr=False)  # indices into `group_names`, or NO_GROUP
    label_names: list[str]
    group_names: list[str]

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledTexts(Labelled):
    """Its `repr` shows no text."""

    texts: Corpus = field(repr=False)
    sha256: str  # of the file's bytes, or of a DataFrame's three columns
    text_column: str
    label_column: str
    group_column: str | None
    unlabelled: int  # rows that were left out for want of a label
