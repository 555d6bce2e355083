"""The rows of a CSV file, and the one rule for its separator, titles and header.

Cells are cut out as they were written, so that a row can be written back byte for byte. Arrow's and Python's
CSV readers can't do that: they drop the quotation marks, and so the difference between `""` and no value.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

# In order of preference: a cell's text often holds a comma, and seldom a tab.
SEPARATORS = "\t;,|"
# How far down a header may stand.
HEADER_LINES = 100
MAX_ROW_CHARACTERS = 1 << 20
# The start of a fraction or of a list of them, which no column's name looks like.
FRACTION = re.compile(r"[\s\[{(]*-?[0-9]*[.,][0-9]")
# In a list: a comment, Excel's note of the separator, or the fence of a copy from Markdown.
COMMENT = re.compile(r'[\s",;]*(#|sep=|```)')
_OPENED = ' *"(?:[^"]++|"")*+'
_QUOTED = re.compile(f'{_OPENED}" *')


class CsvRow(NamedTuple):
    number: int  # of its first line, from 1
    text: str  # with its line ending
    cells: list[str]  # as written; none if a quotation mark is not closed where its cell ends

    @property
    def values(self) -> list[str]:
        return [unquoted(cell).strip() for cell in self.cells]

    @property
    def is_empty(self) -> bool:
        return bool(self.cells) and not any(unquoted(cell).strip() for cell in self.cells)


class Layout(NamedTuple):
    separator: str
    header: CsvRow  # in a table that has no header, the first row below the titles
    named: int  # how many of the expected names the header has


def split_rows(lines: Iterable[str], separator: str) -> Iterator[CsvRow]:
    """Every row, also the empty ones. `lines` keep their endings, since a quoted cell may hold some."""
    mark = re.escape(separator)
    cell = f'{_OPENED}" *|(?! *")[^{mark}\r\n]*+'
    if separator == "\t":  # PostgreSQL and many others quote nothing between tabs: "Yes," she said
        cell += '|"[^"\t\r\n]*"[^"\t\r\n][^\t\r\n]*+'
    whole_cell = re.compile(rf"{mark}({cell})(?={mark}|\Z)")
    ends_open = re.compile(rf"(?:{mark}(?:{cell})(?={mark}))*+{mark}{_OPENED}\Z")

    def cells_of(text: str) -> list[str]:
        body = text.rstrip("\r\n")
        if '"' not in body:
            return body.split(separator)
        cells = whole_cell.findall(separator + body)
        return cells if separator.join(cells) == body else []

    numbered = enumerate(lines, start=1)
    for number, text in numbered:
        cells = cells_of(text)
        if not cells and ends_open.match(separator + text):
            for _, line in numbered:
                text += line
                may_close = '"' in line.replace('""', "")
                if len(text) > MAX_ROW_CHARACTERS or (may_close and not ends_open.match(separator + text)):
                    cells = cells_of(text)
                    break
        yield CsvRow(number, text, cells)


def unquoted(cell: str) -> str:
    if '"' in cell and _QUOTED.fullmatch(cell):
        return cell.strip(" ")[1:-1].replace('""', '"')
    return cell


def quoted(value: str, separator: str, always: bool = False) -> str:
    """A cell that reads back as this value. An empty one without quotation marks would be no value."""
    if always or not value or separator in value or '"' in value or "\n" in value or "\r" in value:
        return '"' + value.replace('"', '""') + '"'
    return value


def plain_name(name: str) -> str:
    """Letter case, spaces and punctuation make no difference to a column's name."""
    return re.sub(r"[\W_]+", "", name.lower())


def find_layout(lines: Sequence[str], expected: Collection[str] = ()) -> Layout:
    """Judged by a file's first lines. A table of one column gets the comma as its separator.

    The header is the first row that has the most of the `expected` names. If no row has any, it is the first
    that is no title. The separator is the one that finds the most names, and then splits the most rows alike.
    """
    names = set(map(plain_name, expected)) - {""}
    best, best_score = Layout(",", CsvRow(1, "", []), 0), (-1, 0, False)
    for separator in SEPARATORS:
        rows = [row for row in split_rows(lines, separator) if row.cells and not row.is_empty]
        if not rows:
            continue
        widths = Counter(len(row.cells) for row in reversed(rows))
        [(usual_width, _)] = widths.most_common(1)
        header = max(rows, key=lambda row: _count_names(row, names))
        if not (named := _count_names(header, names)):
            header = next((row for row in rows if not _is_title(row, usual_width)), rows[0])
        width = len(header.cells)
        score = (named, widths[width] if width > 1 else 0, width == 1 and separator == ",")
        if score > best_score:
            best, best_score = Layout(separator, header, named), score
    return best


def _count_names(row: CsvRow, names: set[str]) -> int:
    if not names or any(FRACTION.match(cell.lstrip(' "')) for cell in row.cells):
        return 0
    return len(names.intersection(map(plain_name, row.cells)))


def _is_title(row: CsvRow, width: int) -> bool:
    """A title is narrower than the table, though a spreadsheet pads it with empty cells."""
    values = row.values
    return len(values) < width or 2 * sum(map(bool, values)) < width or (width > 1 and not any(values[1:]))
