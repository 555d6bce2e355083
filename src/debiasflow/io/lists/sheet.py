"""One list file as rows of cells, however it was saved.

A version stores its lists byte for byte, and this module reads them again. So what it makes of a file that it
accepts must never change, and a new reason to refuse a file belongs in `doubts`.
"""

import csv
import json
import math
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from debiasflow.core.errors import InputError
from debiasflow.core.spelling import Unfolded
from debiasflow.core.text import decode
from debiasflow.io.tables.delimited import COMMENT, SEPARATORS, plain_name

# A list of targets may well hold `target` or `occupation`, but the plain headers only ever head a column.
PLAIN_HEADERS = ("word", "words", "term", "token")
WORD_HEADERS = (*PLAIN_HEADERS, "profession", "professions", "occupation", "target", "targets")

_TRAILING_COMMENT = re.compile(r'("[^"]*")|\s#.*')  # the group keeps what is in quotes
_INVISIBLE = re.compile(r"[\u200b\ufeff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# 47, 2026-01-31, 12 pairs; but not 1990s or 20-year-old.
_FIGURE = re.compile(r"[^\w]*\d(?:[\d\W]*|[\d\W]* .*)")
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|count|average|mean", re.IGNORECASE)
_MAX_PHRASE_WORDS = 4
_HEADER_ROWS = 100

# Each column is given as the names that it may have in a header.
Columns = Sequence[Collection[str]]
# The cells of each line, or of each item in JSON, by its number. None stands for one that can't be read.
NumberedCells = dict[int, list[str] | None]


class Row(NamedTuple):
    place: str
    number: int  # of the line, or of the item in JSON
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Sheet:
    """Faults go to `faults` and reading goes on, so that all of them are reported together.

    `format` is explained in `stored`.
    """

    def __init__(self, name: str, content: bytes, faults: list[str], format: int = 2) -> None:
        self.faults, self._format = faults, format
        self._as_word = Unfolded if format == 1 else str
        self._is_text = not name.lower().endswith(".json")
        rows, row_faults, self._separator = _read_rows(name, content, self._is_text)
        faults += row_faults
        self.rows = list(rows)
        while self._is_text and format > 1 and len(self.rows) > 1 and _is_total(self.rows[-1].filled):
            self.rows.pop()

    def records(self, columns: Columns, header_may_be_entry: bool = False) -> tuple[list[Row], bool]:
        """Rows with one cell for each of `columns`, and whether a header named them."""
        start, positions = self.header(columns, header_may_be_entry)
        header = self._cells(self.rows[start - 1], columns) if positions else []
        records = []
        for row in self.rows[start:]:
            cells = self._cells(row, columns)
            chosen = list(filter(None, _cells_at(cells, positions) if positions else cells))
            if len(chosen) == len(columns) and not (header and any(cells[len(header) :])):
                records.append(Row(row.place, row.number, list(map(self._as_word, chosen))))
            else:
                expected = ", ".join(header or (next(iter(names)) for names in columns))
                self.faults.append(
                    f"{row.place}: expected {expected}, found {cells!r}. Start a title with #."
                )
        return records, bool(positions)

    def words(self) -> list[str]:
        """The column of words. Without a header, every cell but the scores that stand beside a word."""
        if self.header([WORD_HEADERS], may_be_entry=True)[1]:
            records, _ = self.records([WORD_HEADERS], header_may_be_entry=True)
            return list(dict.fromkeys(row.cells[0] for row in records))
        rows = [
            (row, [cell for cell in row.filled if math.isnan(to_number(cell)) or row.filled == row.cells[:1]])
            for row in self.rows
        ]
        has_scores = any(0 < len(words) < len(row.filled) for row, words in rows)
        crowded = next((row for row, words in rows if len(words) > 1), None)
        if has_scores and crowded and len(rows) > 1:
            self.faults.append(f"{crowded.place}: several words beside numbers. Call their column `word`.")
        return list(dict.fromkeys(self._as_word(word) for _, words in rows for word in words))

    def header(self, columns: Columns, may_be_entry: bool) -> tuple[int, list[int]]:
        """The index of the first row of data, and where the header has each column, if there is one.

        Only titles may stand above a header. `may_be_entry` says that its names are words too, as
        female,male is a pair.
        """
        table = [self._cells(row, columns) for row in self.rows[:_HEADER_ROWS] if self._is_text]
        for index, cells in enumerate(table):
            if -1 in (positions := _positions(cells, columns)):
                continue
            *above, names = (_cells_at(row, sorted(positions)) for row in table[: index + 1])
            if self._format > 1 and may_be_entry:
                is_below_data = self._has_entry(above, names)
            else:  # a title has an empty cell, a space or a colon
                is_below_data = any(all(re.fullmatch("[^ :]+", cell) for cell in row) for row in above)
            is_whole_list = len(self.rows) == 1 and len(cells) > len(columns)  # nurse, doctor, target
            return (0, []) if is_below_data or is_whole_list else (index + 1, positions)
        return 0, []

    def _has_entry(self, above: list[list[str]], names: list[str]) -> bool:
        """Whether one of the rows `above` is an entry, so that `names` is one too."""
        line = self.rows[len(above)].number
        is_set_apart = bool(above) and line > self.rows[len(above) - 1].number + 1
        roles = [_role_above_header(cells, names, is_set_apart) for cells in above]
        if "unclear" in roles and "entry" not in roles:
            self.faults.append(
                f"{self.rows[roles.index('unclear')].place}: can't tell whether this is an entry, or a title "
                f"above the header on line {line}. Start a title with #, or put a header on the first line."
            )
        return "entry" in roles

    def _cells(self, row: Row, columns: Columns) -> list[str]:
        """A file with no separator may still be columns, with spaces between."""
        is_spaced = self._separator is None and len(columns) > 1 and len(row.cells) == 1
        return row.cells[0].split() if is_spaced else row.cells


@lru_cache(maxsize=32)  # most of a user's lists are the bundled ones
def _read_rows(name: str, content: bytes, is_text: bool) -> tuple[list[Row], list[str], str | None]:
    """The rows that are not empty, the faults, and the separator that most lines have."""
    try:
        text = decode(content, name)
        numbered, separator = _text_cells(text) if is_text else (_json_cells(text, name), None)
    except InputError as error:
        return [], [str(error)], None
    rows, faults = [], []
    for number, raw_cells in numbered.items():
        place = f"{name}, {'line' if is_text else 'item'} {number}"
        cells = [" ".join(cell.split()) for cell in raw_cells or []]
        if raw_cells is None or _CONTROL.search("".join(cells)):
            faults.append(f"{place}: expected a few words, with no control character or unclosed quotation.")
        elif any(cells):
            rows.append(Row(place, number, cells))
    return rows, faults, separator


def _text_cells(text: str) -> tuple[NumberedCells, str | None]:
    lines = {
        number: _TRAILING_COMMENT.sub(r"\1", line) if "#" in line else line
        for number, line in enumerate(re.split(r"\r\n|\r|\n", _INVISIBLE.sub("", text)), start=1)
        if line.strip() and not COMMENT.match(line)
    }
    marks = list(map(_marks, lines.values()))
    counts = {mark: sum(mark in line_marks for line_marks in marks) for mark in SEPARATORS}
    usual = max(counts, key=counts.__getitem__) if 2 * max(counts.values()) >= len(lines) else None
    numbered = {}
    for (number, line), line_marks in zip(lines.items(), marks, strict=True):
        # A line pasted in from elsewhere may have a separator of its own.
        numbered[number] = _split(line, usual if usual and usual in line else next(iter(line_marks), ","))
    return numbered, usual


def _json_cells(text: str, name: str) -> NumberedCells:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON: {error}.") from None
    if not isinstance(items, list):
        raise InputError(f"{name}: expected a JSON list of words, or of lists of words.")
    rows = (item if isinstance(item, list) else [item] for item in items)
    return {
        number: list(map(str, cells)) if all(type(cell) in (str, int, float) for cell in cells) else None
        for number, cells in enumerate(rows, start=1)
    }


def _marks(line: str) -> list[str]:
    """The separators in a line. A tab at either end, or beside another separator, is stray space."""
    if "\t" in line or '"' in line:
        line = re.sub(r"\t?([;,|])\t?", r"\1", re.sub(r'"[^"]*"', "x", line).replace(" ", "").strip())
    return [mark for mark in SEPARATORS if mark in line]


def _split(line: str, separator: str) -> list[str] | None:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        return None
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _positions(header: Sequence[str], columns: Columns) -> list[int]:
    """Where each column is, or -1."""
    cells = list(map(plain_name, header))
    wanted = (set(map(plain_name, names)) - {""} for names in columns)
    return [next((at for at, cell in enumerate(cells) if cell in names), -1) for names in wanted]


def _cells_at(cells: list[str], positions: list[int]) -> list[str]:
    return [cells[at] if at < len(cells) else "" for at in positions]


def mixes_words_and_figures(cells: Sequence[str]) -> bool:
    return 0 < sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) < len(cells)


def _is_total(cells: Sequence[str]) -> bool:
    """As a spreadsheet's last row has it: Total,47. In lower case, total,47 is a word with its count."""
    label, *rest = cells if len(cells) > 1 else cells[0].split(":")
    is_label = label[:1].isupper() and _TOTAL.fullmatch(label.rstrip(": "))
    return bool(is_label and rest and all(map(_FIGURE.fullmatch, rest)))


def _role_above_header(
    cells: Sequence[str], header: Sequence[str], is_set_apart: bool
) -> Literal["title", "entry", "unclear"]:
    phrases = [cell.split() for cell in cells]
    longest, has_colon = max(map(len, phrases)), ":" in "".join(cells)
    if not all(cells) or mixes_words_and_figures(cells) or has_colon or longest > _MAX_PHRASE_WORDS:
        return "title"
    if longest == 1:
        return "entry"
    is_plain_header = header[0].lower() in PLAIN_HEADERS
    if not cells[0][0].isupper():
        return "title" if is_plain_header and (is_set_apart or header[0][0].isupper()) else "entry"
    if len(cells) > 1 and set(phrases[0]).intersection(*phrases[1:]):  # Catholic nun,Catholic priest
        return "entry"
    is_header = is_plain_header or (len(header) > 1 and header[0][0].isupper())
    return "title" if is_header or is_set_apart else "unclear"


def to_number(cell: str) -> float:
    """NaN for a word."""
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan
