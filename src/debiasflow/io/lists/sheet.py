"""One list file as rows of cells, however it was saved."""

import csv
import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from debiasflow.core.errors import InputError
from debiasflow.core.text import decode
from debiasflow.io.lists import titles
from debiasflow.io.tables import layout
from debiasflow.io.tables.layout import HEADER_LINES, SEPARATORS

# Also Excel's note of the separator, and the fence around a list that was copied from Markdown.
_COMMENT = re.compile(r'[\s",;]*(#|sep=|```)')
_TRAILING_COMMENT = re.compile(r'("[^"]*")|\s#.*')  # the group keeps what is in quotes
_INVISIBLE = re.compile(r"[\u200b\ufeff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Row:
    place: str
    number: int  # of the line, or of the item in JSON
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Sheet:
    """Faults go to `faults` and reading goes on, so that all of them are reported together.

    `lenient` reads a list of format 1 (see `stored`), which takes more rows for entries or titles.
    """

    def __init__(self, name: str, content: bytes, faults: list[str], lenient: bool = False) -> None:
        self.name = name
        self.faults = faults
        self._has_lines = not name.lower().endswith(".json")
        self.is_strict = self._has_lines and not lenient
        self._separator: str | None = None
        try:
            text = decode(content, name)
            self.rows = list(self._lines(text) if self._has_lines else self._items(text))
        except InputError as error:
            faults.append(str(error))
            self.rows = []
        while self.is_strict and len(self.rows) > 1 and titles.is_total(self.rows[-1].filled):
            self.rows.pop()

    def records(
        self, columns: Sequence[Collection[str]], header_may_be_entry: bool = False
    ) -> tuple[list[Row], bool]:
        """Rows with one cell for each of `columns`, and whether a header named them.

        Each column is given as the names it may have in a header. `header_may_be_entry` says that those
        names are words too, as female,male is a pair.
        """
        return self._records(columns, *self._header(columns, header_may_be_entry))

    def _records(
        self, columns: Sequence[Collection[str]], start: int, positions: list[int] | None
    ) -> tuple[list[Row], bool]:
        header = self._cells(self.rows[start - 1], len(columns)) if positions else []
        records = []
        for row in self.rows[start:]:
            cells = self._cells(row, len(columns))
            if positions and any(cells[len(header) :]):
                self.faults.append(f"{row.place}: more entries than the header has columns.")
                continue
            chosen = [cells[at] for at in positions or range(len(cells)) if at < len(cells) and cells[at]]
            if len(chosen) == len(columns):
                records.append(Row(row.place, row.number, chosen))
            else:
                expected = ", ".join(next(iter(names)) for names in columns)
                hint = " Start a title with #." if row is self.rows[0] and self._has_lines else ""
                found = list(filter(None, cells))
                self.faults.append(f"{row.place}: expected {expected}, found {found!r}.{hint}")
        return records, positions is not None

    def words(self, header_names: Collection[str]) -> list[str]:
        start, positions = self._header([header_names], header_may_be_entry=True)
        if positions:
            records, _ = self._records([header_names], start, positions)
            return list(dict.fromkeys(row.cells[0] for row in records))
        # The paper's professions come with two scores each. A lone number in column one is a word.
        found = [
            [cell for cell in row.filled if _is_word(cell) or row.filled == row.cells[:1]]
            for row in self.rows
        ]
        rows = list(zip(self.rows, found, strict=True))
        has_scores = any(0 < len(words) < len(row.filled) for row, words in rows)
        crowded = next((row for row, words in rows if len(words) > 1), None)
        if has_scores and crowded and len(rows) > 1:
            self.faults.append(
                f"{crowded.place}: can't tell which of {crowded.filled!r} is a word to list. "
                "In a table, name the column of words `word`."
            )
        elif self.is_strict and len(rows) > 2:
            scored = [row for row in self.rows if titles.mixes_words_and_figures(row.filled)]
            if scored == self.rows[:1]:
                self.faults.append(
                    f"{scored[0].place}: {scored[0].filled!r} looks like a title, as no other line has "
                    "a number. Start a title with #."
                )
        return list(dict.fromkeys(word for words in found for word in words))

    def number(self, row: Row, cell: str) -> float:
        if _is_word(cell):
            self.faults.append(f"{row.place}: {cell!r} is not a number.")
        return _number(cell)

    def _header(
        self, columns: Sequence[Collection[str]], header_may_be_entry: bool
    ) -> tuple[int, list[int] | None]:
        """Where the data starts, and where each column is. Only titles may stand above a header."""
        table = [self._cells(row, len(columns)) for row in self.rows[:HEADER_LINES] if self._has_lines]
        for index, cells in enumerate(table):
            if -1 in (positions := layout.positions(cells, columns)):
                continue
            # female,male is a header at the top, and a pair like any other further down.
            if self.is_strict and header_may_be_entry:
                is_below_data = self._has_entry(table[: index + 1], positions)
            else:
                is_below_data = any(_is_record(above, positions) for above in table[:index])
            is_whole_list = len(self.rows) == 1 and len(cells) > len(columns)  # nurse, doctor, target
            return (0, None) if is_below_data or is_whole_list else (index + 1, positions)
        return 0, None

    def _has_entry(self, table: list[list[str]], positions: list[int]) -> bool:
        """Whether an entry stands above the last row of `table`, which is then no header."""
        *above, header = (
            [cells[at] if at < len(cells) else "" for at in sorted(positions)] for cells in table
        )
        header_row = self.rows[len(above)]
        is_set_apart = bool(above) and header_row.number > self.rows[len(above) - 1].number + 1
        kinds = [titles.above_header(cells, header, is_set_apart) for cells in above]
        if "unclear" in kinds and "entry" not in kinds:
            row = self.rows[kinds.index("unclear")]
            self.faults.append(
                f"{row.place}: can't tell whether {row.filled!r} is an entry, or a title above the header on "
                f"line {header_row.number}. Start a title with #, or put a header on the first line."
            )
        return "entry" in kinds

    def _cells(self, row: Row, width: int) -> list[str]:
        """A file with no separator may still be columns, with spaces between."""
        is_spaced = self._separator is None and width > 1 and len(row.cells) == 1
        return row.cells[0].split() if is_spaced else row.cells

    def _lines(self, text: str) -> Iterator[Row]:
        lines = {
            number: _TRAILING_COMMENT.sub(r"\1", line) if "#" in line else line
            for number, line in enumerate(re.split(r"\r\n|\r|\n", _INVISIBLE.sub("", text)), start=1)
            if line.strip() and not _COMMENT.match(line)
        }
        marks = {number: _marks(line) for number, line in lines.items()}
        counts = {mark: sum(mark in found for found in marks.values()) for mark in SEPARATORS}
        if 2 * max(counts.values()) >= len(lines):
            self._separator = max(counts, key=counts.__getitem__)
        for number, line in lines.items():
            place = f"{self.name}, line {number}"
            # A line pasted in from elsewhere may have a separator of its own.
            usual = [self._separator] if self._separator and self._separator in line else []
            separator = [*usual, *marks[number], ","][0]
            if line.count('"') % 2:
                self.faults.append(f"{place}: a quotation mark is not closed on this line.")
            elif len(line) > csv.field_size_limit():
                self.faults.append(f"{place}: too long. Write one entry on each line.")
            else:
                cells = layout.split_line(line, separator) if '"' in line else line.split(separator)
                yield from self._row(place, number, cells)

    def _items(self, text: str) -> Iterator[Row]:
        try:
            items = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.name}: not valid JSON: {error}.") from None
        if not isinstance(items, list):
            raise InputError(f"{self.name}: expected a JSON list of words, or of lists of words.")
        for number, item in enumerate(items, start=1):
            place, cells = f"{self.name}, item {number}", item if isinstance(item, list) else [item]
            if all(type(cell) in (str, int, float) for cell in cells):
                yield from self._row(place, number, list(map(str, cells)))
            else:
                self.faults.append(f"{place}: expected a word, or a list of words.")

    def _row(self, place: str, number: int, cells: list[str]) -> Iterator[Row]:
        row = Row(place, number, [" ".join(cell.split()) for cell in cells])
        if _CONTROL.search("".join(row.cells)):
            self.faults.append(f"{place}: {row.filled!r} holds a control character.")
        elif any(row.cells):
            yield row


def _marks(line: str) -> list[str]:
    """The separators in a line. A tab at either end, or beside another separator, is stray space."""
    if "\t" not in line and '"' not in line:  # the usual line, which needs no regular expression
        return [mark for mark in SEPARATORS if mark in line]
    bare = re.sub(r"\t?([;,|])\t?", r"\1", re.sub(r'"[^"]*"', "x", line).replace(" ", "").strip())
    return [mark for mark in SEPARATORS if mark in bare]


def _is_record(cells: list[str], positions: list[int]) -> bool:
    """Titles have gaps, several words to a cell, or colons."""
    return all(at < len(cells) and re.fullmatch("[^ :]+", cells[at]) for at in positions)


def _number(cell: str) -> float:
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def _is_word(cell: str) -> bool:
    return math.isnan(_number(cell))
