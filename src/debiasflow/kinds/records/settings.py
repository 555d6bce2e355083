"""The columns that the user named."""

from dataclasses import dataclass
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.parallel import no_progress
from debiasflow.core.warning import warn
from debiasflow.kinds.records.cohort import Cohort, read_cohort
from debiasflow.kinds.records.reading import Records, open_records
from debiasflow.runs.config import DataSettings


@dataclass(frozen=True)
class Columns:
    """The fields are keys of `[data]`, as the manifest records them."""

    group_column: tuple[str, ...]
    label_column: str | None
    vector_column: str | None

    @classmethod
    def of(cls, data: DataSettings | None, recorded: dict[str, Any] | None = None) -> "Columns":
        """A label counts only if it is named, since it decides the method. `recorded` is a version's."""
        given = (recorded or {}) | (data.model_dump(exclude_unset=True, exclude_none=True) if data else {})
        group, label = given.get("group_column") or "group", given.get("label_column")
        groups = tuple(dict.fromkeys([group] if isinstance(group, str) else group))
        if label in groups:
            raise InputError(f"The column {label!r} can't be both the label and a group.")
        return cls(groups, None if label == "none" else label, given.get("vector_column"))

    @property
    def topic(self) -> str:
        return " and ".join(self.group_column)

    @property
    def roles(self) -> dict[str, str]:
        return dict.fromkeys(self.group_column, "group") | (
            {self.label_column: "label"} if self.label_column else {}
        )

    def open(self, source: Any, usual: str | None = None) -> Records:
        return open_records(source, self.vector_column, usual, [*self.group_column, self.label_column or ""])

    def cohort(self, records: Records) -> Cohort:
        if taken := {*self.group_column, self.label_column} & set(records.vectors.columns):
            raise InputError(f"{records.origin}: the column {taken.pop()!r} is part of the vector.")
        cohort = read_cohort(records, self.roles, no_progress)
        for message in cohort.warnings():
            warn(message)
        return cohort
