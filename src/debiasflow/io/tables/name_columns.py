"""The columns of a table that each hold a part of a person's name."""

import re
from collections.abc import Sequence
from itertools import islice

from debiasflow.core.errors import InputError
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.table import UserTable

_PART = re.compile("(candidate|applicant)?(first|given|fore|f|middle|last|family|sur|l)name|first|last")
_ROWS_TRIED = 200


def name_parts(table: UserTable) -> list[str]:
    return [column for column in table.header if _PART.fullmatch(plain_name(column))]


def require_whole_name(table: UserTable, columns: Sequence[str]) -> None:
    """Refuse columns such as `name` if another, such as `surname`, holds words that they lack."""
    parts = name_parts(table)
    unused = [column for column in parts if column not in columns]
    if not (
        columns and unused and all(column in parts or plain_name(column) == "name" for column in columns)
    ):
        return
    for block in islice(table.batches([*columns, *unused], _ROWS_TRIED), 1):
        for row in block.cells.to_pylist():
            name = {word for column in columns for word in _words(row[column])}
            if lacking := [column for column in unused if not _words(row[column]) <= name]:
                raise InputError(
                    f"{table.origin}: the column {lacking[0]!r} seems to hold a part of each name, which "
                    "would stay in the texts.\nGive it with another --name-column, or rename it."
                )


def _words(cell: object) -> set[str]:
    return set(re.findall(r"\w+", str(cell or "").casefold()))
