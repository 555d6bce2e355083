"""A list of names or phrases as people keep it: typed, pasted from a document, or saved from a spreadsheet.

No message quotes an entry, since the entries are people's names.
"""

import io
import json
import re
from contextlib import suppress

from debiasflow.core.errors import InputError
from debiasflow.core.files import locate
from debiasflow.core.text import read_small
from debiasflow.io.tables.delimited import COMMENT, HEADER_LINES, CsvRow, find_layout, split_rows
from debiasflow.io.tables.opening import table_in
from debiasflow.io.tables.text import BOM, decoded_lines

_ROLES = "candidate|applicant|interviewee|employee|staff|person|people|member|customer|client|student|patient"
# These match a column's name in lower case, with a space between its words.
_OWNER = f"(?:{_ROLES})s?"
_NAME = re.compile(f"(?:{_OWNER} ?|full ?)?names?|phrases?")
_MAYBE_NAME = re.compile(rf"{_OWNER}|(?:\w+ )+names?|names? (?:of|to) .*")
_PIECES = [
    re.compile(f"(?:{_OWNER} ?)?(?:{piece})(?: ?names?)?")
    for piece in ("first|given|fore|name|f ?name", "middle", "last|family|sur|l ?name")
]
_HEADINGS = (*_PIECES, _NAME, _MAYBE_NAME)
_BULLET = re.compile(
    r"""^(?:[^\w\s\x00-\x1f"'.,;|(\[{@$]+\s*"""  # a mark that starts no phrase, cell or quotation
    r"|\(?[0-9]+[.):](?![0-9])\s*|[0-9]+ [-\u2013\u2014] |\(?[a-z]\)\s+)"  # or a number or letter
    r"(?:\[[ xX]\]\s+)?"  # and a box to tick
)
_ADVICE = "Write `name` or `phrase` on the first line, and under it one whole entry on each line."


def read_entries(place: str) -> list[str]:
    """The different entries of a text file, a table or a JSON list, in their order."""
    content = read_small(path := locate(place))
    if place.lower().endswith(".json") and content.lstrip(BOM.encode() + b" \r\n").startswith(b"["):
        entries = _json_entries(content, place)
    elif (table := table_in(content, str(path))).format == "csv":
        text = "".join(decoded_lines(io.BytesIO(content), place)).removeprefix(BOM)
        entries = _table_entries(re.sub("[“”]", '"', text), place)
    else:
        records = (record for block in table.batches() for record in block.cells.to_pylist())
        rows = [[str(record.get(name) or "") for name in table.header] for record in records]
        entries = _under_header(table.header, rows, place)
    if not (entries := [" ".join(entry.split()) for entry in entries if entry.strip()]):
        raise InputError(f"{place} lists nothing. Write one entry on each line.")
    if not all(re.sub("[\u200c\u200d]", "", entry).isprintable() for entry in entries):
        raise InputError(f"{place}: an entry holds a control character. Save the list as plain text.")
    return list(dict.fromkeys(entries))


def _json_entries(content: bytes, place: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        entries: list[str] = json.loads(content)
        if all(isinstance(entry, str) for entry in entries):
            return entries
    raise InputError(f"{place}: expected a JSON list of strings.")


def _table_entries(text: str, place: str) -> list[str]:
    lines = [
        "\n" if COMMENT.match(line) else _BULLET.sub("", re.sub(r"\s#.*", "", line).strip(" ")) + "\n"
        for line in re.sub(r"[\u200b\u200e\u200f\xad\ufeff]|\*\*", "", text).splitlines()
    ]
    top = lines[:HEADER_LINES]
    cells = {_words(cell) for line in top for cell in re.split("[\t;,|]", line)}
    headings = [cell for cell in cells if any(form.fullmatch(cell) for form in _HEADINGS)]
    # A title such as "Names to hide" may stand above the header `name`.
    separator, header, named = find_layout(top, list(filter(_NAME.fullmatch, headings)) or headings)
    rows = [row for row in split_rows(lines, separator) if not row.is_empty]
    if not named:
        return _under_header(["name"], [[entry] for entry in _without_header(rows, place)], place)
    _refuse_entries_above(header, [row for row in rows if row.number < header.number], place)
    body = [row for row in rows if row.number > header.number and row.values != header.values]
    for row in body:
        if not row.cells or any(row.values[len(header.cells) :]):
            raise InputError(f"{place}, line {row.number}: more cells than the header has.\n{_ADVICE}")
    return _under_header(header.values, [row.values for row in body], place)


def _under_header(header: list[str], rows: list[list[str]], place: str) -> list[str]:
    columns = _entry_columns(list(map(_words, header)))
    entries = [" ".join(row[at] for at in columns if at < len(row)) for row in rows]
    if columns and _words(header[columns[0]]).startswith("phrase"):
        return entries
    # Many single words beside another column of words may be first names, whose surnames would be lost.
    singles = (row for row, entry in zip(rows, entries, strict=True) if entry and " " not in entry)
    doubtful = [row for row in singles if sum(cell[:1].isalpha() for cell in row) > 1]
    if not columns or (len(columns) == 1 and 3 * len(doubtful) > len(rows)):
        raise InputError(f"{place}: can't tell which columns make up an entry.\n{_ADVICE}")
    # 7 Eleven is a phrase, but numbers that start at 1 or stand before every entry may only count them.
    are_numbered = len(entries) > 1 and all(re.match("[0-9]+ ", entry) for entry in entries)
    if are_numbered or any(re.search(r"^1 |[,(<]|(^| )[\[{]", entry) for entry in entries):
        raise InputError(
            f"{place}: an entry has a number, a comma or a bracket that the texts may not have.\nWrite just "
            "the name, with the given name first. To match entries as they are, put them under `phrase`."
        )
    return entries


def _words(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=Name)", " ", cell).lower()))


def _refuse_entries_above(header: CsvRow, above: list[CsvRow], place: str) -> None:
    """A title has empty cells, a colon, a number or the word name, or else an empty line sets it apart."""
    full_rows = [row for row in above if sum(map(bool, row.values)) == len(header.cells)]
    like_entries = [row for row in full_rows if not re.search(r"(?i)[:0-9]|\bnames?\b", row.text)]
    if len(like_entries) > 1 or (like_entries and above[-1].number == header.number - 1):
        number = like_entries[0].number
        raise InputError(f"{place}, line {number}: can't tell whether this is a title.\n{_ADVICE}")


def _entry_columns(names: list[str]) -> list[int]:
    """A first, a middle and a last name; or else the one column of whole entries."""
    first, middle, last, whole, maybe_whole = (
        [at for at, name in enumerate(names) if form.fullmatch(name)] for form in _HEADINGS
    )
    if len(first) == len(last) == 1:
        return first + middle + last
    columns = first + last if first and last else whole or maybe_whole or first + last
    return columns if len(columns) == 1 else []


def _without_header(rows: list[CsvRow], place: str) -> list[str]:
    entries: list[str] = []
    for row in rows:
        if len(filled := list(filter(None, row.values))) != 1:
            raise InputError(f"{place}, line {row.number}: can't tell whether this is one entry.\n{_ADVICE}")
        if entries or not filled[0].endswith(":"):
            entries += filled
    if len(entries) > 1 and " " not in entries[0] and all(" " in entry for entry in entries[1:]):
        raise InputError(f"{place}, line {rows[0].number}: can't tell whether this is a header.\n{_ADVICE}")
    return entries
