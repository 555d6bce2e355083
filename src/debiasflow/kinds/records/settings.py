"""The columns that the user named."""

import shlex
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa

from debiasflow.core.errors import InputError
from debiasflow.io.tables.group_columns import likely_group_columns
from debiasflow.kinds.records.cohort import Cohort, read_cohort
from debiasflow.kinds.records.reading import Records, open_records
from debiasflow.metrics.group_rates import MIN_CELL
from debiasflow.runs.config import DataSettings

_FIRST_ROWS = 5_000


@dataclass(frozen=True)
class Columns:
    group_column: tuple[str, ...]
    label_column: str | None
    vector_column: str | None
    person_column: str | None = None
    ask_for_label: bool = False  # the user named no label, and didn't say "none"

    @classmethod
    def of(cls, data: DataSettings | None, recorded: dict[str, Any] | None = None) -> "Columns":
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

    def record(self) -> dict[str, Any]:
        """For the manifest."""
        keys = ["group_column", "label_column", "vector_column"]
        if self.person_column:
            keys.append("person_column")
        return {key: getattr(self, key) for key in keys}

    @property
    def topic(self) -> str:
        return " and ".join(self.group_column)

    @property
    def roles(self) -> dict[str, str]:
        optional = {self.label_column: "label", self.person_column: "person"}
        return dict.fromkeys(self.group_column, "group") | {
            key: role for key, role in optional.items() if key
        }

    def open(self, source: Any, usual: str | None = None) -> Records:
        return open_records(source, self.vector_column, usual, list(self.roles))

    def cohort(self, records: Records) -> Cohort:
        named = records.parts[0].columns_for(self.roles)
        if self.ask_for_label and (likely := _likely_labels(records, {*self.roles, *named.values()})):
            raise InputError(
                f"{records.origin}: no label was named, but {' or '.join(map(repr, likely[:5]))} seems to "
                "hold one. Without it, nothing tests whether a classifier stays accurate and becomes fair.\n"
                f"Pass --label-column {shlex.quote(likely[0])}, or --label-column none to go without. "
                "In Python, this is `label_column`."
            )
        return read_cohort(records, self.roles)


def _likely_labels(records: Records, named: set[str]) -> list[str]:
    """The other columns in which several values repeat, unless they seem to be groups."""
    table = records.parts[0].open()
    used = {*named, *records.vectors.columns}
    used |= set(likely_group_columns(table, used))
    names = dict.fromkeys([*table.header, *records.parts[0].partitions])
    others = [name for name in names if name not in used and table.header.count(name) < 2]
    # The first rows rule out ids and texts. The others are read whole, since the table may be sorted.
    if in_files := [name for name in others if name in table.header]:
        for block in islice(table.batches(in_files, _FIRST_ROWS), 1):
            others = [name for name in others if name not in in_files or _repeats(block.cells[name])]
    likely = []
    for name in others:
        parts = [part for part in records.parts if name in [*part.partitions, *part.open().header]]
        chunks = [chunk for part in parts for chunk in part.strings({name: "label"})[0].chunks]
        counts = pa.chunked_array(chunks, pa.string()).to_pandas().value_counts().drop("", errors="ignore")
        if (counts >= MIN_CELL).sum() > 1:
            likely.append(name)
    return likely


def _repeats(column: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        return False
    return 2 * column.to_pandas().nunique() < len(column)
