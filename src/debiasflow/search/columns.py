"""The columns of a search's tables, and above all the one that says whose each document is."""

import re
from collections.abc import Sequence

from debiasflow.core.batch import Rows
from debiasflow.core.errors import InputError
from debiasflow.io.tables.delimited import plain_name
from debiasflow.io.tables.name_columns import require_whole_name
from debiasflow.io.tables.table import UserTable
from debiasflow.rewriting.known.ambiguity import is_name
from debiasflow.rewriting.known.name import KnownName
from debiasflow.rewriting.known.person import is_person_name
from debiasflow.search.documents import has_slot

_PERSON = "candidate|applicant|person|employee|author|owner|student|member|user"
# This matches a column's plain name.
_NAME_HEADER = re.compile(
    rf"(?:{_PERSON})?s?(?:full|first|given|fore|last|family|sur|legal|display)?name|(?:nameof)?(?:{_PERSON})"
)
_LIKE_A_NAME = re.compile(r"[^\W\d_]+(?:[ .,'\u2019-]+[^\W\d_]+)*\.?")
_ROWS_TRIED = 200
_LONGEST_NAME = 80


def filled(table: UserTable, *spellings: str, advice: str = "") -> tuple[list[str], Rows]:
    """A column that has a value in every row, and each row's number for messages."""
    column = next(filter(None, map(table.find, spellings)), None) or table.require(spellings[0], advice)
    cells, numbers, _ = table.read([column])
    values = [value.strip() for value in cells[column].to_pylist()]
    if not values:
        raise InputError(f"{table.origin}: no rows under the header.")
    if "" in values:
        raise InputError(
            f"{table.place(numbers[values.index('')])}: the column {column!r} is empty. "
            "Fill it in, or remove the row."
        )
    return values, numbers


def read_people(table: UserTable, columns: Sequence[str], documents: list[str]) -> list[str] | None:
    """Each document's person. Several columns, such as a first and a last name, are joined."""
    if not columns:
        _refuse_unnamed_column(table, documents)
        return None
    if [column.lower() for column in columns] == ["none"]:
        return None
    names = [table.require(column) for column in dict.fromkeys(columns)]
    require_whole_name(table, names)
    cells, numbers, _ = table.read(names)
    people = [" ".join(" ".join(row.values()).split()) for row in cells.to_pylist()]
    for person, number in zip(people, numbers, strict=True):
        if not is_person_name(person):
            raise InputError(f"{table.place(number)}: the column {names[0]!r} holds no name.")
    _require_in_documents(table, people, documents)
    return people


def _require_in_documents(table: UserTable, people: list[str], documents: list[str]) -> None:
    """With the wrong column nothing would be swapped, and any ranker would pass. `blind` leaves an X."""
    rows = range(0, len(documents), max(1, len(documents) // _ROWS_TRIED))
    named = sum(
        has_slot(documents[row]) or bool(KnownName(documents[row], people[row]).spans) for row in rows
    )
    blinded = sum(bool(re.search(r"(?<!\w)X(?![\w-])", documents[row])) for row in rows)
    if named < len(rows) / 4 and blinded < len(rows) / 2:
        raise InputError(
            f"{table.origin}: only {named / len(rows):.0%} of the documents hold the name that --name-column "
            "gives them.\nCheck the column. If the documents hold no names, give --name-column none."
        )


def _refuse_unnamed_column(table: UserTable, documents: list[str]) -> None:
    if all(map(has_slot, documents)):
        return
    columns = [column for column in table.header if column and table.header.count(column) == 1]
    cells = next(table.batches(columns, _ROWS_TRIED)).cells
    likely = [column for column in columns if _holds_people(column, cells[column].to_pylist(), documents)]
    if likely:
        flags = " ".join(f"--name-column {column!r}" for column in likely)
        raise InputError(
            f"{table.origin}: the column {likely[0]!r} seems to say whose each document is.\n"
            f"Give {flags} to test the names that the documents hold, or else --name-column none."
        )


def _holds_people(column: str, values: list[object], documents: list[str]) -> bool:
    """By its header; failing that, because it holds full names that stand in their documents."""
    has_header = _NAME_HEADER.fullmatch(plain_name(column))
    count = 0
    for value, document in zip(values, documents, strict=False):
        if isinstance(value, str) and len(value) <= _LONGEST_NAME and _LIKE_A_NAME.fullmatch(value.strip()):
            name, text = value.strip().lower(), document.lower()
            is_full_name = " " in name and any(map(is_name, name.split()))
            count += bool(has_header or (is_full_name and name in text and name != text))
    return count > len(values) / 2
