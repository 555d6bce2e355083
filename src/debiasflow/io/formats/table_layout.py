"""Which columns of a table hold the words and the values.

The words are in the column called word, token or the like, or else in the only column of text.
The values are in the columns with numbered names, or else in every column of numbers.
"""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from debiasflow.core.errors import InputError
from debiasflow.io.formats.faults import check_width, no_words, shown
from debiasflow.io.formats.text_layout import LONG_COUNT, NUMBER, counts_up, is_number, sample_lines
from debiasflow.io.tables.delimited import FRACTION, HEADER_LINES, Row, find_layout, split_rows

# In order of preference.
_WORD_COLUMNS = ("word", "words", "token", "tokens", "term", "vocab", "key", "name")
# What pandas and R call the column of row labels, and what they rename it to when they read it back.
_INDEX_COLUMN = re.compile(r"|index|id|unnamed: [0-9]+|\.\.\.1", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"(\D*)([0-9]{1,9})")
_STARTS_LIKE_GLOVE = re.compile(rb'[^\s"0-9,;|]+(?: -?[0-9]+\.[0-9]+){2} ')
_ENDS_LIKE_GLOVE = re.compile(rf"[^,;|\s] +{NUMBER}\s*$")
_ENDS_IN_NUMBER = re.compile(rf"[\s,;|:]{NUMBER}$")

Column = Sequence[str]


@dataclass(frozen=True)
class TableLayout:
    separator: str
    quoted: bool
    decimal_mark: str
    columns: int
    word: int
    padded: bool  # spaces around words only line up the columns, as in "0, she, 0.5"
    values: tuple[int, ...]
    left_out: tuple[str, ...]
    # What comes before the first row.
    skipped_bytes: int
    skipped_lines: int


def _lines(text: bytes) -> Iterator[str]:
    return (line.decode(errors="replace") for line in io.BytesIO(text))


def filled_rows(text: bytes, separator: str, quoted: bool) -> Iterator[Row]:
    """This is slow, so it is for a sample, or for finding a faulty line."""
    lines = _lines(text if quoted else text.replace(b'"', b"'"))
    return (row for row in split_rows(lines, separator) if row.text.strip() and not row.is_empty)


def doubled_quotes(text: bytes, separator: str) -> bytes:
    """R's write.table puts a backslash before a quotation mark in a word, but doesn't escape a backslash."""
    return re.sub(rb'\\"(?![%s\r\n])' % re.escape(separator.encode()), b'""', text)


def read_table_layout(head: bytes, name: str) -> TableLayout | None:
    """None for what isn't a table, and for words and values that GloVe's layout describes as well."""
    body = head.removeprefix(codecs.BOM_UTF8)
    if _STARTS_LIKE_GLOVE.match(body):
        return None
    separator, first_line = _separator_and_first_line(body)
    sample, quoted = _sample(body, separator)
    names, rows = _split_header(sample, first_line)
    if not rows:
        return None
    [(count, _)] = Counter(len(row.cells) for row in reversed(rows)).most_common(1)
    whole_rows = [row for row in rows if len(row.cells) == count]
    columns = list(zip(*(row.values for row in whole_rows), strict=True))
    filled = [at for at in range(count) if any(columns[at])]
    numeric = [at for at in filled if _mostly([is_number(cell) for cell in columns[at][-9:]])]
    if len(filled) < 2 or not numeric or len(names) not in (0, count):
        return None
    word = _word_column(names, columns, filled, numeric)
    values = _named_values(names, numeric, word) if names else _unnamed_values(columns, filled, word)
    # In "she 0.5,-0.25" the first cell is a word and a value, so the comma doesn't separate every column.
    holds_value = _mostly([bool(_ENDS_IN_NUMBER.search(cell)) for cell in columns[word]])
    if not values or word not in filled or (holds_value and separator != "\t"):
        return None
    numbers = "".join(cell for at in values[:50] for cell in columns[at])
    decimal_mark = "," if "," in numbers and "." not in numbers else "."
    written_words = [row.cells[word] for row in whole_rows]
    if not names and separator in " \t":
        is_all_quoted = len(rows) > 1 and all(cell.startswith('"') for cell in written_words)
        is_numbered = word == 1 and counts_up(columns[0])
        is_tsv = separator == "\t" and (decimal_mark == "," or word == count - 1 or len(rows) < len(sample))
        if not (is_all_quoted or is_numbered or is_tsv):
            return None
    if not names or names[word].lower() not in _WORD_COLUMNS:
        _check_unnamed_words(name, names, word, columns[word], sorted({*filled} - {*numeric}))
    check_width(len(values), name)
    others = sorted({*filled} - {word, *values}) if names else []
    skipped_lines = rows[0].number - 1
    return TableLayout(
        separator=separator,
        quoted=quoted,
        decimal_mark=decimal_mark,
        columns=count,
        word=word,
        padded=_mostly([cell != cell.strip(" ") for cell in written_words]),
        values=tuple(values),
        left_out=tuple(names[at] for at in others if not _INDEX_COLUMN.fullmatch(names[at])),
        skipped_bytes=len(head) - len(body.split(b"\n", skipped_lines)[-1]),
        skipped_lines=skipped_lines,
    )


def _mostly(answers: Sequence[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def _separator_and_first_line(body: bytes) -> tuple[str, int]:
    """The line is that of the first row below any titles."""
    if _mostly([bool(_ENDS_LIKE_GLOVE.search(line[-100:].decode("latin-1"))) for line in sample_lines(body)]):
        return " ", 1
    layout = find_layout(list(islice(_lines(body), HEADER_LINES)), expected=("word", "token"))
    return layout.separator, layout.header.number


def _sample(body: bytes, separator: str) -> tuple[list[Row], bool]:
    """The first rows, and whether quotation marks enclose cells. A lone one shows that they are just text."""
    for text in (body, doubled_quotes(body, separator)):
        rows = list(islice(filled_rows(text, separator, quoted=True), HEADER_LINES))
        if all(row.cells for row in rows):
            return rows, True
    return list(islice(filled_rows(body, separator, quoted=False), HEADER_LINES)), False


def _split_header(sample: list[Row], first_line: int) -> tuple[list[str], list[Row]]:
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


def _word_column(names: list[str], columns: Sequence[Column], filled: list[int], numeric: list[int]) -> int:
    lowered = [name.lower() for name in names]
    if named := [lowered.index(wanted) for wanted in _WORD_COLUMNS if wanted in lowered]:
        return named[0]
    text = sorted({*filled} - {*numeric})
    # A first column that isn't row numbers holds the words, even if these first ones are numbers.
    if not text or (not names and text[0] < filled[-1] and not all(map(str.isdigit, columns[filled[0]]))):
        return filled[0]
    return text[0]


def _unnamed_values(columns: Sequence[Column], filled: list[int], word: int) -> list[int]:
    after = [at for at in filled if at > word]
    return after or [at for at in filled if at != word and not counts_up(columns[at])]


def _named_values(names: list[str], numeric: list[int], word: int) -> list[int]:
    """Names such as d0, d1, d2 mark the values, so that a column such as `count` isn't taken for one."""
    numbered = {
        at: (match[1], int(match[2]))
        for at, name in enumerate(names)
        if at != word and not _INDEX_COLUMN.fullmatch(name) and (match := _NUMBERED_NAME.fullmatch(name))
    }
    stems = [stem for stem, count in Counter(stem for stem, _ in numbered.values()).items() if count > 1]
    if stems:
        order = {at: (stems.index(stem), number) for at, (stem, number) in numbered.items() if stem in stems}
        return sorted(order, key=order.__getitem__)
    labels = [at for at, name in enumerate(names) if _INDEX_COLUMN.fullmatch(name) and (name or at < word)]
    return [at for at in numeric if at != word and at not in labels]


def _check_unnamed_words(name: str, names: list[str], word: int, words: Column, text: list[int]) -> None:
    if names and len(text) > 1:
        listing = ", ".join(shown(names[at]) for at in text[:10])
        raise InputError(f"{name} has several columns of text: {listing}.\nName the column of words 'word'.")
    are_row_numbers = bool(names) and not names[word] and counts_up(words)
    if all(map(is_number, words)) and (are_row_numbers or _mostly([not cell.isdigit() for cell in words])):
        raise no_words(name)
