"""Lists with a name or a phrase on each line. No message quotes a line, since it may name a person."""

import re
from collections.abc import Collection

from debiasflow.core.text import refuse_if_any
from debiasflow.io.lists.doubts import bullet_doubts, is_usual_header
from debiasflow.io.lists.sheet import Row, Sheet

_HEADERS = ("name", "names", "full name", "phrase", "phrases")
_PART_OF_NAME = re.compile(r"(?:sur|last|family|second|middle)[ _-]?name", re.IGNORECASE)
_MAY_BE_HEADER = "this may be a header. Call the column `name` or `phrase`, above the first entry."


def parse_phrases(content: bytes, name: str) -> list[str]:
    return _entries(Sheet(name, content, faults=[]))


def parse_names(content: bytes, name: str, ordinary_words: Collection[str] = ()) -> list[str]:
    """`ordinary_words` are in lower case. One of them on the first line may be a header, not a name."""
    sheet = Sheet(name, content, faults=[])
    names = _entries(sheet)
    is_one_word = [" " not in entry for entry in names]
    if header := sheet.header([_HEADERS], may_be_entry=True):
        columns = sheet.rows[header.row]
        if len(columns.filled) > 1 and (
            2 * sum(is_one_word) > len(names) or any(map(_PART_OF_NAME.search, columns.cells))
        ):
            sheet.faults.append(
                f"{columns.place}: another column may hold the rest of each name. "
                "Put the whole names in a column called `name`, and remove the others."
            )
    elif sheet.is_text and len(names) > 1:
        is_only_single_word = is_one_word[0] and not any(is_one_word[1:])
        if is_only_single_word or names[0].lower().removesuffix("s") in ordinary_words:
            sheet.faults.append(f"{sheet.rows[0].place}: {_MAY_BE_HEADER}")
    refuse_if_any(sheet.faults)
    return names


def _entries(sheet: Sheet) -> list[str]:
    faults = sheet.faults
    if header := sheet.header([_HEADERS], may_be_entry=True):
        rows, width = sheet.rows[header.row + 1 :], len(sheet.rows[header.row].cells)
        [column] = header.positions
    else:
        rows, width, column = [Row(row.place, row.number, row.filled) for row in sheet.rows], 1, 0
        if sheet.is_text and len(rows) > 1 and is_usual_header(rows[0].cells[0]):
            faults.append(f"{rows[0].place}: {_MAY_BE_HEADER}")
    entries = []
    for row in rows:
        if any(row.cells[width:]) or not any(row.cells[column : column + 1]):
            faults.append(
                f"{row.place}: expected one entry. Write one on each line, in quotes if it has a comma, "
                "or call its column `name` or `phrase`."
            )
        else:
            entries.append(row.cells[column])
    if sheet.is_text:
        faults += bullet_doubts(sheet)
    if not entries and not faults:
        faults.append(f"{sheet.name} lists nothing. Write one entry on each line.")
    refuse_if_any(faults)
    return list(dict.fromkeys(entries))
