"""What the start of a table says: its separator, and which columns hold the words and the values.

The words are in the column called word, token, term, vocab, key or name, or else in the only column of text.
The values are in the columns with numbered names, or else in every column of numbers.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice

from debiasflow.core.errors import InputError
from debiasflow.io.formats.column_names import (
    INDEX_COLUMN,
    NUMBER,
    TITLE_LINES,
    WORD_COLUMNS,
    are_column_names,
    counts_up,
    is_number,
)
from debiasflow.io.formats.faults import AS_PARQUET, check_width, shown
from debiasflow.io.formats.text_layout import SAMPLE_LINES, sample_lines
from debiasflow.io.tables.layout import SEPARATORS, Record, records

_ENDS_LIKE_GLOVE = re.compile(rf"[^,;|\s][ \t]+{NUMBER}\s*$".encode())
_ENDS_IN_NUMBER = re.compile(rf"[\s,;|:]{NUMBER}$")
_LIST_IN_A_CELL = re.compile(rf"(?m)^[^\n]{{0,200}}?[,;\t]\"?\[\s*{NUMBER}[,\s]+{NUMBER}".encode())
_NUMBERED_NAME = re.compile(r"(\D*)([0-9]{1,9})")


@dataclass(frozen=True)
class TableLayout:
    separator: str
    quoted: bool
    decimal_mark: str
    columns: int
    word: int
    # Whether spaces around words only line up the columns, as in "0, she, 0.5".
    padded: bool
    values: tuple[int, ...]
    left_out: tuple[str, ...]
    # What comes before the first row.
    skipped_bytes: int
    skipped_lines: int


def block_records(text: bytes, separator: str, quoted: bool, strict: bool = False) -> Iterator[Record]:
    """This is slow, so it is for a sample, or for finding a faulty line."""
    lines = io.StringIO(text.decode(errors="replace"), newline="\n")
    return records(lines, separator, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, strict=strict)


def read_table_layout(head: bytes, name: str) -> TableLayout | None:
    """None for what isn't a table, and for words and values that GloVe's own layout describes as well."""
    lines = sample_lines(head)
    like_glove = 2 * sum(bool(_ENDS_LIKE_GLOVE.search(line[-100:])) for line in lines) > len(lines)
    for separator in "\t " if like_glove else SEPARATORS + " ":
        if 2 * sum(separator.encode() in line for line in lines) >= len(lines) > 0 and (
            layout := _layout(head, name, separator)
        ):
            check_width(len(layout.values), name)
            return layout
    if not like_glove and _LIST_IN_A_CELL.search(b"\n".join(lines[:TITLE_LINES])):
        raise InputError(
            f"{name} is a table with a whole vector in each cell, such as [0.5, -0.25].\n"
            f"Give each value a column of its own. Or: {AS_PARQUET}"
        )
    return None


def _layout(head: bytes, name: str, separator: str) -> TableLayout | None:
    body = head.removeprefix(codecs.BOM_UTF8)
    sample, quoted = _sample(body, separator)
    if not sample:
        return None
    # The later rows are past any title and column names.
    later = [record.cells for record in sample[min(TITLE_LINES + 1, len(sample) // 2) :]]
    [(count, _)] = Counter(map(len, later)).most_common(1)
    columns = list(zip(*(cells for cells in later if len(cells) == count), strict=True))
    filled = [at for at in range(count) if any(map(str.strip, columns[at]))]
    numeric = [at for at in filled if 2 * sum(map(is_number, columns[at][-9:])) >= len(columns[at][-9:])]
    if len(filled) < 2 or not numeric:
        return None
    header, names = _find_header(sample, columns, numeric)
    rows = [record for record in sample[header + 1 :] if len(record.cells) == count]
    if not rows:
        return None
    columns = list(zip(*(record.cells for record in rows), strict=True))
    text = [at for at in filled if not all(map(is_number, columns[at]))]
    word = _word_column(names, filled, sorted({*text} - {*numeric}) or text, columns)
    values = _value_columns(names, filled, numeric, word, columns)
    # In "she 0.5,-0.25" the first cell is a word and a value, so the comma doesn't separate every column.
    if not values or 2 * sum(bool(_ENDS_IN_NUMBER.search(cell)) for cell in columns[word]) > len(rows):
        return None
    cells = [cell for at in values[:50] for cell in columns[at]]
    commas = any("," in cell for cell in cells) and not any("." in cell for cell in cells)
    others = sorted({*filled} - {word, *values})
    lines = body.split(b"\n", sample[-1].stop)
    if separator in "\t ":
        # Words and values alone are left to GloVe's reader, which allows phrases and uneven spacing.
        opened = [lines[record.start].startswith(b'"') for record in rows]
        # A writer quotes every word, or else only those that need it. Otherwise "a" is the token as written.
        needed = [bool({'"', separator, "\n"} & set(cell)) for cell in compress(columns[word], opened)]
        has_quotes = quoted and ((all(opened) and len(rows) > 1) or bool(names and needed and all(needed)))
        has_row_numbers = word == 1 and counts_up(columns[0])
        if separator == "\t":
            is_table = commas or word == count - 1 or (bool(names) and not counts_up(names[1:]))
        else:
            is_table = bool(names) and len(sample[header].cells) == count and (bool(others) or word > 0)
        if not (is_table or has_quotes or has_row_numbers):
            return None
    _check_words(name, names, word, columns[word], sorted({*filled} - {*numeric}))
    skipped_lines = sample[header].stop if names else 0
    return TableLayout(
        separator=separator,
        quoted=quoted,
        decimal_mark="," if commas else ".",
        columns=count,
        word=word,
        padded=2 * sum(cell != cell.strip(" ") for cell in columns[word]) > len(rows),
        values=tuple(values),
        left_out=tuple(names[at] for at in others if names and not INDEX_COLUMN.fullmatch(names[at])),
        skipped_bytes=len(head) - len(body) + sum(len(line) + 1 for line in lines[:skipped_lines]),
        skipped_lines=skipped_lines,
    )


def _sample(body: bytes, separator: str) -> tuple[list[Record], bool]:
    """The first rows, and whether quotation marks enclose cells. A lone one shows that they are just text."""
    for text, quoted in ((body, True), (doubled_quotes(body, separator), True), (body, False)):
        try:
            return list(islice(block_records(text, separator, quoted, strict=True), SAMPLE_LINES)), quoted
        except csv.Error:
            continue
    return [], False


def doubled_quotes(text: bytes, separator: str) -> bytes:
    """R's write.table puts a backslash before a quotation mark in a word, but doesn't escape a backslash."""
    return re.sub(rb'\\"(?![%s\r\n])' % separator.encode(), b'""', text)


def _find_header(
    sample: list[Record], columns: list[tuple[str, ...]], numeric: list[int]
) -> tuple[int, list[str]]:
    """The place of the column names in the sample, and the names; or -1 and none."""
    found: tuple[int, list[str]] = (-1, [])
    values = [columns[at][-1].strip() for at in numeric]
    for place, record in enumerate(sample[:-1][: TITLE_LINES + 1]):
        # R gives the column of row names no cell in the header.
        names = [""] * (len(record.cells) == len(columns) - 1) + [cell.strip() for cell in record.cells]
        if len(names) != len(columns):
            continue
        above = {at: names[at] for at in numeric if at or not INDEX_COLUMN.fullmatch(names[0])}
        labels = [cell for at, cell in enumerate(names) if at not in above]
        if are_column_names(labels, [*above.values()], values):
            found = place, names
        elif 2 * sum(is_number(names[at]) for at in numeric) > len(numeric):
            break
    return found


def _word_column(names: list[str], filled: list[int], text: list[int], columns: list[tuple[str, ...]]) -> int:
    lowered = [name.lower() for name in names]
    named = [lowered.index(wanted) for wanted in WORD_COLUMNS if wanted in lowered]
    if named:
        return named[0]
    # A first column that isn't row numbers holds the words, even if these first ones are numbers.
    if not text or (not names and text[0] < filled[-1] and not all(map(str.isdigit, columns[filled[0]]))):
        return filled[0]
    return text[0]


def _value_columns(
    names: list[str], filled: list[int], numeric: list[int], word: int, columns: list[tuple[str, ...]]
) -> list[int]:
    if not names:
        after = [at for at in filled if at > word]
        return after or [at for at in filled if at != word and not counts_up(columns[at])]
    # Names such as d0, d1, d2 mark the values, so that a column such as `count` isn't taken for one.
    numbered = {
        at: (match[1], int(match[2]))
        for at, name in enumerate(names)
        if at != word and not INDEX_COLUMN.fullmatch(name) and (match := _NUMBERED_NAME.fullmatch(name))
    }
    stems = [stem for stem, count in Counter(stem for stem, _ in numbered.values()).items() if count > 1]
    if stems:
        order = {at: (stems.index(stem), number) for at, (stem, number) in numbered.items() if stem in stems}
        return sorted(order, key=order.__getitem__)
    labels = [at for at, name in enumerate(names) if INDEX_COLUMN.fullmatch(name) and (name or at < word)]
    return [at for at in numeric if at != word and at not in labels]


def _check_words(name: str, names: list[str], word: int, words: tuple[str, ...], text: list[int]) -> None:
    if names and names[word].lower() in WORD_COLUMNS:
        return
    if names and len(text) > 1:
        listing = ", ".join(shown(names[at]) for at in text[:10])
        raise InputError(f"{name} has several columns of text: {listing}.\nName the column of words 'word'.")
    row_numbers = bool(names) and not names[word] and counts_up(words)
    fractions = 2 * sum(not cell.strip().isdigit() for cell in words) > len(words)
    if all(map(is_number, words)) and (row_numbers or fractions):
        raise InputError(
            f"{name} holds values but no words: every column has numbers.\n"
            "Add a column of words. If one of these columns holds the words, name it 'word'."
        )
