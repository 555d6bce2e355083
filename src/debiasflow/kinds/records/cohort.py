"""The columns that the user named, and what they hold: each record's group, label and person."""

import shlex
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.core.labelled import NO_GROUP, first_in_each, person_codes
from debiasflow.core.warning import warn
from debiasflow.io.tables.categories import categories
from debiasflow.io.tables.group_columns import likely_group_columns
from debiasflow.kinds.records.reading import Records, open_records
from debiasflow.kinds.records.transform import MAX_CATEGORIES
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.runs.config import DataSettings

_Coded = tuple[Rows, list[str]]  # each row's code, and each code's name
_FIRST_ROWS = 5_000
_LEFT_OUT = {
    "without_group": "rows without a group",
    "without_label": "rows without a label",
    "small_groups": f"groups of fewer than {MIN_CELL} rows",
    "small_labels": f"labels of fewer than {MIN_CELL} rows",
    "in_small": "rows in those",
}


@dataclass(frozen=True)
class NamedColumns:
    groups: tuple[str, ...]
    label: str | None
    vector: str | None
    person: str | None
    ask_for_label: bool  # the user named no label, and didn't say "none"

    @classmethod
    def of(cls, data: DataSettings | None, recorded: dict[str, Any] | None = None) -> "NamedColumns":
        """A label counts only if it is named, since it decides the method. `recorded` is a version's."""
        given = (recorded or {}) | (data.model_dump(exclude_unset=True, exclude_none=True) if data else {})
        group, label = given.get("group_column") or "group", given.get("label_column")
        groups = tuple(dict.fromkeys([group] if isinstance(group, str) else group))
        person = given.get("person_column")
        for name, role, others in (label, "label", groups), (person, "person", (*groups, label)):
            if name and name in others:
                raise InputError(f"The column {name!r} is named as the {role}, and for another purpose too.")
        named_label = None if label is None or label.lower() == "none" else label
        return cls(groups, named_label, given.get("vector_column"), person, ask_for_label=label is None)

    def for_manifest(self) -> dict[str, Any]:
        names = {"group_column": self.groups, "label_column": self.label, "vector_column": self.vector}
        return names | ({"person_column": self.person} if self.person else {})

    @property
    def topic(self) -> str:
        return " and ".join(self.groups)

    @property
    def roles(self) -> dict[str, str]:
        roles = dict.fromkeys(self.groups, "group") | {self.label: "label", self.person: "person"}
        return {name: role for name, role in roles.items() if name}

    def open(self, source: Any, usual_vector_column: str | None = None) -> Records:
        return open_records(source, self.vector, usual_vector_column, list(self.roles))


@dataclass(frozen=True, eq=False)
class Cohort:
    """A row that is left out has the group NO_GROUP. Without a label column, every label is 0.

    A small group's mean says too much about its members, so it is left out, and never named.
    """

    columns: NamedColumns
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


def read_cohort(records: Records, columns: NamedColumns) -> Cohort:
    origin, roles, label, person = records.origin, columns.roles, columns.label, columns.person
    if columns.ask_for_label:
        _refuse_unnamed_label(records, {*roles, *records.parts[0].columns_for(roles).values()})
    parts = [part.strings(roles) for part in records.parts]
    cells = {name: _joined([part[at] for part in parts]) for at, name in enumerate(roles)}
    coded = {name: categories(cells[name], roles[name], name, origin) for name in roles if name != person}
    groups, group_names = reduce(_intersect, [coded[name] for name in columns.groups])
    labels, label_names = coded[label] if label else (np.zeros_like(groups), [""])
    persons = person_codes(cells[person]) if person else None

    is_whole = (groups >= 0) & (labels >= 0)
    kept = _outside_small(is_whole, groups, labels, persons)
    left_out = {
        "without_group": int((groups < 0).sum()),
        "without_label": int(((groups >= 0) & (labels < 0)).sum()),
        "in_small": int((is_whole & ~kept).sum()),
    }
    (groups, kept_groups), (labels, kept_labels) = _renumber(groups, kept), _renumber(labels, kept)
    left_out["small_groups"] = len(group_names) - len(kept_groups)
    left_out["small_labels"] = len(label_names) - len(kept_labels)
    for role, count in ("group", len(kept_groups)), ("label", len(kept_labels)):
        named = ", ".join(repr(name) for name in roles if roles[name] == role)
        if named and not 2 <= count <= MAX_CATEGORIES:
            unit = "usable rows" if persons is None else "people"
            raise InputError(
                f"{origin}: the {role}s in {named} that have at least {MIN_CELL} {unit} "
                f"number {count:,}, and must number from 2 to {MAX_CATEGORIES}."
            )
    for key, description in _LEFT_OUT.items():
        if left_out[key]:
            warn(f"Left out, {description}: {left_out[key]:,}.")
    group_names = [group_names[code] for code in kept_groups]
    label_names = [label_names[code] for code in kept_labels] if label else []
    part_rows = [len(part[0]) for part in parts]
    return Cohort(columns, groups, labels, persons, group_names, label_names, part_rows, left_out)


def _joined(pieces: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pa.string())


def _intersect(first: _Coded, second: _Coded) -> _Coded:
    (codes, names), (more_codes, more_names) = first, second
    count = len(more_names)
    codes, pairs = _renumber(codes.astype(np.int64) * count + more_codes, (codes >= 0) & (more_codes >= 0))
    return codes, [f"{names[pair // count]} & {more_names[pair % count]}" for pair in pairs]


def _outside_small(is_whole: np.ndarray, groups: Rows, labels: Rows, persons: Rows | None) -> np.ndarray:
    kept, before = is_whole.copy(), None
    while kept.sum() != before:  # leaving out a label can make a group too small
        before = kept.sum()
        for codes in groups, labels:
            usable = codes[kept]
            people = first_in_each(usable, None if persons is None else persons[kept])
            kept[kept] = np.bincount(usable[people])[usable] >= MIN_CELL
    return kept


def _renumber(codes: Rows, kept: np.ndarray) -> tuple[Rows, list[int]]:
    """New codes without gaps, and the old code of each."""
    new = np.full(len(codes), NO_GROUP, np.int32)
    old, new[kept] = np.unique(codes[kept], return_inverse=True)
    return new, old.tolist()


def _refuse_unnamed_label(records: Records, named: set[str]) -> None:
    """A likely label is another column in which several values repeat, unless it seems to hold groups."""
    table, partitions = records.parts[0].open(), records.parts[0].partitions
    used = {*named, *records.vectors.columns}
    used |= set(likely_group_columns(table, used))
    others = [name for name in table.header if name not in used and table.header.count(name) == 1]
    # The first rows rule out ids and texts. The others are read whole, since the table may be sorted.
    if others and (block := next(table.batches(others, _FIRST_ROWS), None)):
        others = [name for name in others if _repeats(block.cells[name])]
    others += [name for name in partitions if name not in used and name not in table.header]
    likely = []
    for name in others:
        parts = [part for part in records.parts if name in [*part.partitions, *part.open().header]]
        counts = _joined([part.strings({name: "label"})[0] for part in parts]).to_pandas().value_counts()
        if (counts.drop("", errors="ignore") >= MIN_CELL).sum() > 1:
            likely.append(name)
    if likely:
        raise InputError(
            f"{records.origin}: no label was named, but {' or '.join(map(repr, likely[:5]))} seems to "
            "hold one. Without it, nothing tests whether a classifier stays accurate and becomes fair.\n"
            f"Pass --label-column {shlex.quote(likely[0])}, or --label-column none to go without. "
            "In Python, this is `label_column`."
        )


def _repeats(column: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        return False
    return 2 * column.to_pandas().nunique() < len(column)
