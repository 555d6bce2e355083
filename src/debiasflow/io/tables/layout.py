"""What every reader of a text table works out: its separator, its rows, and where its named columns are."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

# In order of preference: a cell's text often holds a comma, and seldom a tab.
SEPARATORS = "\t;,|"
# How far down a header may stand.
HEADER_LINES = 100


class Record(NamedTuple):
    """A row of cells, and its lines, counted from 0. A quoted cell may hold line breaks."""

    cells: list[str]
    start: int
    stop: int


def records(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[Record]:
    """The rows that aren't empty. A `csv.Error` has the first line of its row as its last argument."""
    reader, start = csv.reader(lines, delimiter=separator, **dialect), 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(cells, start, reader.line_num)
            start = reader.line_num
    except csv.Error as error:
        raise csv.Error(*error.args, start) from None


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def plain_name(name: str) -> str:
    """Letter case, spaces and punctuation make no difference to a column's name."""
    return re.sub(r"[\W_]+", "", name.lower())


def positions(header: Sequence[str], columns: Iterable[Collection[str]]) -> list[int]:
    """Where each column is, or -1. A column is given as the names that it may have."""
    found = list(map(plain_name, header))
    wanted = (set(map(plain_name, names)) - {""} for names in columns)
    return [next((at for at, name in enumerate(found) if name in names), -1) for names in wanted]


def find_header(lines: Sequence[str], expected: Collection[str]) -> tuple[int, str, list[str]]:
    """The index, separator and cells of the first line that names the most of the expected columns."""
    options = []
    for separator in SEPARATORS:
        rows = {
            index: [cell.strip() for cell in split_line(line[: csv.field_size_limit()], separator)]
            for index, line in enumerate(lines)
            if line.strip()
        }
        [(usual, _)] = Counter(len(cells) for cells in reversed(rows.values())).most_common(1)
        for index, cells in rows.items():
            named = len(set(map(plain_name, expected)).intersection(map(plain_name, cells)))
            # With no name to go by, a title is narrower than the rows.
            is_full = not named and len(cells) >= usual > 1
            options.append(
                ((named, is_full, -index, len(cells), separator == ","), (index, separator, cells))
            )
    return max(options)[1]
