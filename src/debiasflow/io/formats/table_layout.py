"""Which columns of a CSV table hold the words and the values. `io.tables` finds the separator and titles.

The words are in the column called word, token or the like, or else in the only column of text.
The values are in the columns with numbered names, or else in every column of numbers.
"""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from statistics import mode
from typing import NamedTuple

from debiasflow.core.errors import InputError
from debiasflow.io.formats.faults import check_width, no_words, shown
from debiasflow.io.formats.table_block import TableLayout, doubled_quotes
from debiasflow.io.formats.text_layout import LONG_COUNT, NUMBER, counts_up, is_number, sample_lines
from debiasflow.io.tables.delimited import FRACTION, HEADER_LINES, CsvRow, find_layout, split_rows

# In order of preference.
_WORD_COLUMNS = ("word", "words", "token", "tokens", "term", "vocab", "key", "name")
# What pandas and R call the column of row labels, and what they rename it to when they read it back.
_INDEX_COLUMN = re.compile(r"|index|id|unnamed: [0-9]+|\.\.\.1", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"(\D*)([0-9]{1,9})")
_STARTS_LIKE_GLOVE = re.compile(rb'[^\s"0-9,;|]+(?: -?[0-9]+\.[0-9]+){2} ')
_ENDS_LIKE_GLOVE = re.compile(rf"[^,;|\s] +{NUMBER}\s*$".encode())
_ENDS_IN_NUMBER = re.compile(rf"[\s,;|:]{NUMBER}$")


class _Column(NamedTuple):
    position: int
    name: str  # empty in a table without a header
    cells: tuple[str, ...]

    @property
    def is_numeric(self) -> bool:
        return _mostly(map(is_number, self.cells[-9:]))


def read_table_layout(head: bytes, name: str) -> TableLayout | None:
    """None for what isn't a table, and for words and values that GloVe's layout describes as well."""
    if _STARTS_LIKE_GLOVE.match(head):
        return None
    separator, first_line = _separator_and_first_line(head)
    sample, quoted = _sample(head, separator)
    names, rows = _split_header(sample, first_line)
    count = mode(len(row.cells) for row in reversed(rows)) if rows else 0
    if count < 2 or len(names) not in (0, count):
        return None
    whole_rows = [row for row in rows if len(row.cells) == count]
    cells = zip(*(row.values for row in whole_rows), strict=True)
    columns = list(map(_Column, range(count), names or [""] * count, cells))
    word = _word_column(columns)
    others = [column for column in columns if column is not word]
    values = _named_values(others, word) if names else _unnamed_values(others, word)
    # In "she 0.5,-0.25" the first cell is a word and a value, so the comma doesn't separate every column.
    holds_value = separator != "\t" and _mostly(map(_ENDS_IN_NUMBER.search, word.cells))
    if holds_value or not any(word.cells) or not any(column.is_numeric for column in values):
        return None
    numbers = "".join(cell for column in values[:50] for cell in column.cells)
    decimal_mark = "," if "," in numbers and "." not in numbers else "."
    written_words = [row.cells[word.position] for row in whole_rows]
    if not names and separator in " \t":
        is_all_quoted = len(rows) > 1 and all(cell.startswith('"') for cell in written_words)
        is_numbered = word.position == 1 and counts_up(columns[0].cells)
        is_tsv = separator == "\t" and (decimal_mark == "," or word is columns[-1] or len(rows) < len(sample))
        if not (is_all_quoted or is_numbered or is_tsv):
            return None
    if word.name.lower() not in _WORD_COLUMNS:
        _check_guessed_words(word, columns, bool(names), name)
    check_width(len(values), name)
    unused = sorted(set(others) - set(values))
    return TableLayout(
        separator=separator,
        quoted=quoted,
        decimal_mark=decimal_mark,
        padded=_mostly(cell != cell.strip(" ") for cell in written_words),
        columns=count,
        word=word.position,
        values=[column.position for column in values],
        left_out=[column.name for column in unused if not _INDEX_COLUMN.fullmatch(column.name)],
        lines_above=rows[0].number - 1,
    )


def _mostly(answers: Iterable[object]) -> bool:
    votes = Counter(map(bool, answers))
    return votes[True] > votes[False]


def _first_lines(text: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in islice(io.BytesIO(text), HEADER_LINES)]


def _separator_and_first_line(head: bytes) -> tuple[str, int]:
    """The line is that of the first row below any titles."""
    if _mostly(_ENDS_LIKE_GLOVE.search(line[-100:]) for line in sample_lines(head)):
        return " ", 1
    layout = find_layout(_first_lines(head), expected=("word", "token"))
    return layout.separator, layout.header.number


def _sample(head: bytes, separator: str) -> tuple[list[CsvRow], bool]:
    """The first rows, and whether quotation marks enclose cells. A lone one shows that they are just text."""
    attempts = [(head, True), (doubled_quotes(head, separator), True), (head.replace(b'"', b"'"), False)]
    for text, quoted in attempts:
        rows = [row for row in split_rows(_first_lines(text), separator) if not row.is_empty]
        if all(row.cells for row in rows):
            return rows, quoted
    return [], False


def _split_header(sample: list[CsvRow], first_line: int) -> tuple[list[str], list[CsvRow]]:
    """The column names, if there are any, and the rows of data."""
    titles = [row for row in sample if row.number < first_line]
    rows = sample[len(titles) :]
    if len(rows) < 2:
        return [], sample
    below = rows[1].values
    # R's header has no cell above the row names, so it may have been taken for a title.
    for header, data in [(rows[0], rows[1:]), *((title, rows) for title in titles[-1:])]:
        names = header.values
        if len(names) == len(below) - 1:
            names = ["", *names] if below[-1] else [*names, ""]
        if len(names) == len(below) and _are_names(names, below):
            return names, data
    # A first row that was cut short is no title, but a fault to report.
    has_values = any(title.values[1:] and all(map(is_number, title.values[1:])) for title in titles)
    return [], sample if has_values else rows


def _are_names(cells: list[str], below: list[str]) -> bool:
    numbers = list(filter(is_number, cells))
    if not numbers:
        names = list(filter(None, cells))
        return len(set(names)) == len(names) >= len(list(filter(None, below))) - 1
    # The numbers 0, 1, 2 may be column names, as pandas writes them, or the values of a short vector.
    has_label = any(cell.lower() in _WORD_COLUMNS or _INDEX_COLUMN.fullmatch(cell) for cell in cells)
    has_fractions = any(map(FRACTION.match, below))
    if has_label and len(numbers) >= LONG_COUNT:  # a spreadsheet may have formatted them, as 1.00 or 1E+00
        numbers = [re.sub(r"([.,]0+)?(E\+00)?$", "", number) for number in numbers]
    return counts_up(numbers) and (len(numbers) >= LONG_COUNT or (has_label and has_fractions))


def _word_column(columns: list[_Column]) -> _Column:
    named = [column for name in _WORD_COLUMNS for column in columns if column.name.lower() == name]
    filled = [column for column in columns if any(column.cells)]
    # The first words of a sorted vocabulary may all be numbers.
    return (named or [column for column in filled if not column.is_numeric] or filled)[0]


def _unnamed_values(others: list[_Column], word: _Column) -> list[_Column]:
    filled = [column for column in others if any(column.cells)]
    after = [column for column in filled if column.position > word.position]
    return after or [column for column in filled if not counts_up(column.cells)]


def _named_values(others: list[_Column], word: _Column) -> list[_Column]:
    """Names such as d0, d1, d2 mark the values, so that a column such as `count` isn't taken for one."""
    # A column without a name holds row labels only if it stands before the words.
    unlabelled = [
        column
        for column in others
        if not _INDEX_COLUMN.fullmatch(column.name) or (not column.name and column.position > word.position)
    ]
    families = defaultdict(list)
    for column in unlabelled:
        if match := _NUMBERED_NAME.fullmatch(column.name):
            families[match[1]].append((int(match[2]), column))
    numbered = [column for family in families.values() if len(family) > 1 for _, column in sorted(family)]
    return numbered or [column for column in unlabelled if column.is_numeric]


def _check_guessed_words(word: _Column, columns: list[_Column], has_header: bool, name: str) -> None:
    texts = [shown(column.name) for column in columns if any(column.cells) and not column.is_numeric]
    if has_header and len(texts) > 1:
        listing = ", ".join(texts[:10])
        raise InputError(f"{name} has several columns of text: {listing}.\nName the column of words 'word'.")
    are_row_numbers = has_header and not word.name and counts_up(word.cells)
    are_fractions = _mostly(not cell.isdigit() for cell in word.cells)
    if all(map(is_number, word.cells)) and (are_row_numbers or are_fractions):
        raise no_words(name)
