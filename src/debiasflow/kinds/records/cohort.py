"""Each record's group and label, which are held in memory for as long as a run lasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import NO_GROUP, first_in_each, person_codes
from debiasflow.core.warning import warn
from debiasflow.io.tables.categories import categories
from debiasflow.io.tables.parts import Part
from debiasflow.kinds.records.methods import MAX_CATEGORIES
from debiasflow.kinds.records.reading import Records
from debiasflow.metrics.group_rates import MIN_CELL

_LEFT_OUT = {
    "without_group": "rows without a group",
    "without_label": "rows without a label",
    "small_groups": f"groups of fewer than {MIN_CELL} rows",
    "small_labels": f"labels of fewer than {MIN_CELL} rows",
    "in_small": "rows in those",
}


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
    left_out: dict[str, int]  # with the keys of `_LEFT_OUT`

    @property
    def shape(self) -> tuple[int, int]:
        """The number of labels, and of groups."""
        return len(self.label_names) or 1, len(self.group_names)

    def by_part(self, records: Records) -> list[tuple[Part, int, Rows, Rows]]:
        """Each part with the number of its first row, its groups and its labels."""
        ends = np.cumsum(self.part_rows)[:-1]
        starts, groups, labels = [0, *ends.tolist()], np.split(self.groups, ends), np.split(self.labels, ends)
        return list(zip(records.parts, starts, groups, labels, strict=True))


def read_cohort(records: Records, roles: Mapping[str, str]) -> Cohort:
    """`roles` says of each column whether it is a "group", the "label" or the "person"."""
    group_columns = [name for name in roles if roles[name] == "group"]
    label_column = next((name for name in roles if roles[name] == "label"), None)
    parts = [part.strings(roles) for part in records.parts]
    coded, persons = {}, None
    for at, (name, role) in enumerate(roles.items()):
        chunks = [chunk for part in parts for chunk in part[at].chunks]
        if role == "person":
            persons = person_codes(pa.chunked_array(chunks, pa.string()))
            continue
        coded[name] = categories(pa.chunked_array(chunks, pa.string()), role, name, records.origin)
    groups, group_names = coded[group_columns[0]]
    for name in group_columns[1:]:
        groups, group_names = _intersect(groups, group_names, *coded[name])
    labels, label_names = coded[label_column] if label_column else (np.zeros_like(groups), [""])
    without_group, without_label = int((groups < 0).sum()), int(((groups >= 0) & (labels < 0)).sum())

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
    left_out = {
        "without_group": without_group,
        "without_label": without_label,
        "small_groups": len(group_names) - len(kept_groups),
        "small_labels": len(label_names) - len(kept_labels),
        "in_small": int((~kept).sum()) - without_group - without_label,
    }
    for key, count in left_out.items():
        if count:
            warn(f"Left out, {_LEFT_OUT[key]}: {count:,}.")
    group_names = [group_names[code] for code in kept_groups]
    label_names = [label_names[code] for code in kept_labels] if label_column else []
    return Cohort(
        groups, labels, persons, group_names, label_names, [len(part[0]) for part in parts], left_out
    )


def _intersect(first: Rows, names: list[str], second: Rows, more: list[str]) -> tuple[Rows, list[str]]:
    codes, pairs = _renumber(first.astype(np.int64) * len(more) + second, (first >= 0) & (second >= 0))
    return codes, [f"{names[pair // len(more)]} & {more[pair % len(more)]}" for pair in pairs]


def _renumber(codes: Rows, kept: np.ndarray) -> tuple[Rows, list[int]]:
    """New codes without gaps, and the old code of each."""
    new = np.full(len(codes), NO_GROUP, np.int32)
    old, new[kept] = np.unique(codes[kept], return_inverse=True)
    return new, old.tolist()
