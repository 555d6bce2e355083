"""Each record's group and label, which are held in memory for as long as a run lasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import NO_GROUP, first_in_each, person_codes
from debiasflow.core.parallel import Progress
from debiasflow.io.tables.categories import categories
from debiasflow.kinds.records.methods import MAX_CATEGORIES
from debiasflow.kinds.records.reading import Part, Records
from debiasflow.metrics.group_rates import MIN_CELL


@dataclass(frozen=True, eq=False)
class Cohort:
    """A row that is left out has the group NO_GROUP. Without a label column, every label is 0.

    A small group's mean says too much about its members, so it is left out, and never named.
    """

    groups: Rows = field(repr=False)
    labels: Rows = field(repr=False)
    persons: Rows | None = field(repr=False)  # if a column names them
    group_names: list[str]
    label_names: list[str]
    part_rows: list[int] = field(repr=False)
    without_group: int
    without_label: int  # of the rows with a group
    small_groups: int
    small_labels: int
    in_small: int  # the rows of those groups and labels

    @property
    def shape(self) -> tuple[int, int]:
        """The number of labels, and of groups."""
        return len(self.label_names) or 1, len(self.group_names)

    def by_part(self, records: Records) -> list[tuple[Part, int, Rows, Rows]]:
        """Each part with the number of its first row, its groups and its labels."""
        ends = np.cumsum(self.part_rows)[:-1]
        return list(
            zip(
                records.parts,
                [0, *ends.tolist()],
                np.split(self.groups, ends),
                np.split(self.labels, ends),
                strict=True,
            )
        )

    def warnings(self) -> list[str]:
        counts = {"rows without a group": self.without_group, "rows without a label": self.without_label}
        counts[f"groups of fewer than {MIN_CELL} rows"] = self.small_groups
        counts[f"labels of fewer than {MIN_CELL} rows"] = self.small_labels
        counts["rows in those"] = self.in_small
        return [f"Left out, {what}: {count:,}." for what, count in counts.items() if count]


def read_cohort(records: Records, roles: Mapping[str, str], progress: Progress) -> Cohort:
    """`roles` says of each column whether it is a "group", the "label" or the "person"."""
    group_columns = [name for name in roles if roles[name] == "group"]
    label_column = next((name for name in roles if roles[name] == "label"), None)
    pieces = list(records.map(lambda part, _: part.strings(roles), records.parts, None, progress))
    coded, persons = {}, None
    for at, (name, role) in enumerate(roles.items()):
        chunks = [chunk for piece in pieces for chunk in piece[at].chunks]
        if role == "person":
            persons = person_codes(pa.chunked_array(chunks, pa.string()))
            continue
        coded[name] = categories(pa.chunked_array(chunks, pa.string()), role, name, records.origin)
    groups, group_names = coded[group_columns[0]]
    for name in group_columns[1:]:
        groups, group_names = _intersect(groups, group_names, *coded[name])
    labels, label_names = coded[label_column] if label_column else (np.zeros_like(groups), [""])
    missing = int((groups < 0).sum()), int(((groups >= 0) & (labels < 0)).sum())

    kept, before = (groups >= 0) & (labels >= 0), None
    while kept.sum() != before:  # leaving out a label can make a group too small
        before = kept.sum()
        for codes in groups, labels:
            usable = codes[kept]
            people = first_in_each(usable, None if persons is None else persons[kept])
            kept[kept] = np.bincount(usable[people])[usable] >= MIN_CELL
    (groups, kept_groups), (labels, kept_labels) = _renumber(groups, kept), _renumber(labels, kept)
    for role, count in ("group", len(kept_groups)), ("label", len(kept_labels)):
        if role in roles.values() and not 2 <= count <= MAX_CATEGORIES:
            columns = ", ".join(repr(name) for name in roles if roles[name] == role)
            unit = "usable rows" if persons is None else "people"
            raise InputError(
                f"{records.origin}: the {role}s in {columns} that have at least {MIN_CELL} {unit} "
                f"number {count:,}, and must number from 2 to {MAX_CATEGORIES}."
            )
    return Cohort(
        groups,
        labels,
        persons,
        [group_names[at] for at in kept_groups],
        [label_names[at] for at in kept_labels] if label_column else [],
        [len(piece[0]) for piece in pieces],
        *missing,
        len(group_names) - len(kept_groups),
        len(label_names) - len(kept_labels),
        int(len(kept) - kept.sum() - sum(missing)),
    )


def _intersect(first: Rows, names: list[str], second: Rows, more: list[str]) -> tuple[Rows, list[str]]:
    codes, pairs = _renumber(first.astype(np.int64) * len(more) + second, (first >= 0) & (second >= 0))
    return codes, [f"{names[pair // len(more)]} & {more[pair % len(more)]}" for pair in pairs]


def _renumber(codes: Rows, kept: np.ndarray) -> tuple[Rows, list[int]]:
    """New codes without gaps, and the old code of each."""
    new = np.full(len(codes), NO_GROUP, np.int32)
    old, new[kept] = np.unique(codes[kept], return_inverse=True)
    return new, old.tolist()
