"""A list of names or phrases as people keep it: typed, pasted from a document, or saved from a spreadsheet.

No message quotes an entry, since the entries are people's names.
"""

import json
import re
from contextlib import suppress

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.text import decode, read_small
from debiasflow.io.tables.delimited import HEADER_LINES, Row, find_layout, plain_name, split_rows

# These match a column's plain name.
_OWNER = (
    "(?:candidate|applicant|interviewee|employee|staff|person|people"
    "|member|customer|client|student|patient)s?"
)
_WHOLE = re.compile(f"{_OWNER}|.{{0,20}}names?|phrases?")
_PIECES = [
    re.compile(f"(?:{_OWNER})?(?:{piece})(?:names?)?")
    for piece in ("first|given|fore|name", "middle", "last|family|sur")
]
_COMMENT = re.compile(r'[\s",;]*(#|sep=|```)')
_BULLET = re.compile(
    r"^(?:[-*+\u2013]\s+|[•·◦▪]\s*|\(?[0-9]+[.)]\s*|[0-9]+ [-\u2013] |\(?[a-z]\)\s+)(?:\[[ xX]\]\s+)?"
)
_ADVICE = (
    "Write `name` on the first line, and under it one whole entry on each line, in quotes if it has a comma."
)


def read_entries(place: str) -> list[str]:
    """The different entries of a text file, a table or a JSON list, in their order."""
    text = decode(read_small(locate(place)), place)
    entries = _json_entries(text, place) if place.lower().endswith(".json") else _table_entries(text, place)
    if not (entries := [" ".join(entry.split()) for entry in entries if entry.strip()]):
        raise InputError(f"{place} lists nothing. Write one entry on each line.")
    return list(dict.fromkeys(entries))


def _json_entries(text: str, place: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(entries := json.loads(text), list) and all(isinstance(entry, str) for entry in entries):
            return entries
    raise InputError(f"{place}: expected a JSON list of strings.")


def _table_entries(text: str, place: str) -> list[str]:
    lines = [
        "" if _COMMENT.match(line) else _BULLET.sub("", re.sub(r"\s#.*", "", line).strip(" "))
        for line in re.sub("[\u200b\ufeff]", "", text).splitlines()
    ]
    top = lines[:HEADER_LINES]
    cells = {plain_name(cell) for line in top for cell in re.split("[\t;,|]", line)}
    headings = [cell for cell in cells if any(pattern.fullmatch(cell) for pattern in (_WHOLE, *_PIECES))]
    separator, header, named = find_layout(top, headings)
    rows = [row for row in split_rows(lines, separator) if not row.is_empty]
    if not named:
        return _without_header(rows, place)
    for row in rows:
        is_entry = len(row.cells) == len(header.cells) and all(row.values) and row.text.istitle()
        is_set_apart = not lines[header.number - 2].strip(separator) or re.search("[:0-9]", row.text)
        if row.number < header.number and is_entry and not is_set_apart:
            raise InputError(f"{place}, line {row.number}: can't tell whether this is a title.\n{_ADVICE}")
        if row.number > header.number and (not row.cells or any(row.values[len(header.cells) :])):
            raise InputError(f"{place}, line {row.number}: more cells than the header has.\n{_ADVICE}")
    columns = _entry_columns(list(map(plain_name, header.values)))
    body = [row.values for row in rows if row.number > header.number and row.values != header.values]
    entries = [" ".join(values[at] for at in columns if at < len(values)) for values in body]
    # Single words beside other columns may be first names, whose surnames would be lost.
    if not columns or (sum(map(bool, header.values)) > 1 and not any(" " in entry for entry in entries)):
        raise InputError(f"{place}: can't tell which columns make up an entry.\n{_ADVICE}")
    return entries


def _entry_columns(names: list[str]) -> list[int]:
    """A first, a middle and a last name; or else the one column of whole entries."""
    first, middle, last = (
        [at for at, name in enumerate(names) if piece.fullmatch(name)] for piece in _PIECES
    )
    if len(first) == len(last) == 1:
        return first + middle + last
    if first and last:
        return []
    whole = [at for at, name in enumerate(names) if _WHOLE.fullmatch(name)]
    # Beside `name`, neither `username` nor `candidate` raises a doubt.
    whole = (
        [at for at in whole if re.fullmatch(f"(?:{_OWNER}|full)?names?", names[at])] or whole or first + last
    )
    return whole if len(whole) == 1 else []


def _without_header(rows: list[Row], place: str) -> list[str]:
    entries = []
    for row in rows:
        if len(filled := list(filter(None, row.values))) != 1:
            raise InputError(f"{place}, line {row.number}: can't tell whether this is one entry.\n{_ADVICE}")
        if entries or not filled[0].endswith(":"):
            entries += filled
    if len(entries) > 1 and " " not in entries[0] and all(" " in entry for entry in entries[1:]):
        raise InputError(f"{place}, line {rows[0].number}: can't tell whether this is a header.\n{_ADVICE}")
    return entries
