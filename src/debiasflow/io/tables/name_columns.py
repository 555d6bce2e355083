"""The columns of a table that each hold a part of a person's name."""

import re
from collections.abc import Sequence

from debiasflow.core.errors import InputError
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.table import UserTable

_PART = re.compile("(candidate|applicant)?(first|given|fore|f|middle|last|family|sur|l)name|first|last")


def name_parts(table: UserTable) -> list[str]:
    return [column for column in table.header if _PART.fullmatch(plain_name(column))]


def require_whole_name(table: UserTable, columns: Sequence[str]) -> None:
    """Refuse columns such as `name` that leave out another, such as `surname`."""
    parts = name_parts(table)
    may_be_partial = columns and all(column in parts or plain_name(column) == "name" for column in columns)
    if may_be_partial and (unused := [column for column in parts if column not in columns]):
        raise InputError(
            f"{table.origin}: the column {unused[0]!r} seems to hold a part of each name, which would stay "
            "in the texts.\nGive it with another --name-column, or rename it if it holds something else."
        )
