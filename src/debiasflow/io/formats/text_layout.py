"""What the start of a file says: its header, if it has one, and how many values a row has."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, takewhile

from debiasflow.core.errors import InputError
from debiasflow.io.formats.column_names import MEANT_AS_NUMBER, TITLE_LINES, are_column_names
from debiasflow.io.formats.faults import PASS_INSTEAD, check_width, shown_text
from debiasflow.io.formats.limits import MAX_ROW_BYTES

_MEANT_AS_NUMBER = re.compile(MEANT_AS_NUMBER.encode())
_FIELD = re.compile(rb"[^ \t\r]+")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*+([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t\r]*(?:\n|\Z)")
_FILLED_LINE = re.compile(rb"^[ \t\r]*+[^\n]+", re.MULTILINE)
# pandas starts its column names with a separator, and two of them look like word2vec's header.
_TWO_COLUMN_NAMES = re.compile(rb"(?:\xef\xbb\xbf)?(\t0\t1|\t1\t2| 0 1)\r?\n")
_LONE_QUOTE = re.compile(rb'^"(?!(?:[^"\n]|"")*+"[ \t])|^[^"\n]++"', re.MULTILINE)
SAMPLE_LINES = 100


@dataclass(frozen=True)
class Layout:
    width: int
    promised_rows: int | None
    # What comes before the first row.
    skipped_bytes: int
    skipped_lines: int
    # The separator, if a token that holds it or a quotation mark is in quotation marks, as pandas writes it.
    quotes_around: str | None = None


def read_header(head: bytes, name: str) -> Layout | None:
    """word2vec's first line: the number of rows and the width."""
    if not (header := _HEADER.match(head)) or _TWO_COLUMN_NAMES.match(head):
        return None
    check_width(int(header[2]), name)
    return Layout(int(header[2]), int(header[1]), header.end(), header[0].count(b"\n"))


def read_layout(head: bytes, name: str) -> Layout:
    if layout := read_header(head, name):
        return layout
    body = head.removeprefix(codecs.BOM_UTF8)
    found = list(islice(_FILLED_LINE.finditer(body), SAMPLE_LINES))
    lines = [line[0] for line in found]
    if not lines:
        raise InputError(f"{name} holds no vectors.\n{PASS_INSTEAD}")
    # The head may end in mid-line.
    width = _usual_width(lines[:-1] if len(head) > MAX_ROW_BYTES and len(lines) > 1 else lines)
    if not width:
        raise InputError(
            f"{name} is not an embedding file: its lines are like {shown_text(lines[0])}, "
            "not a token and then numbers such as -0.25, "
            "with spaces, tabs, commas or semicolons between them.\n" + PASS_INSTEAD
        )
    check_width(width, name)
    first = _first_row(lines, width)
    if _has_no_words(lines[first:]):
        raise InputError(
            f"{name} holds values but no words: each line starts with a fraction.\n"
            "Put each row's word first. If these numbers are the words, add a first line: ROWS WIDTH."
        )
    start = found[first].start() if first else 0
    separator = "\t" if all(line.count(b"\t") >= width for line in lines[first:][:TITLE_LINES]) else " "
    # In GloVe's own layout, with spaces and no column names, a quotation mark is always part of the token.
    quoted = (first or separator == "\t") and not _LONE_QUOTE.search(body, start)
    skipped = len(head) - len(body) + start
    return Layout(width, None, skipped, body[:start].count(b"\n"), separator if quoted else None)


def sample_lines(head: bytes) -> list[bytes]:
    return [line[0] for line in islice(_FILLED_LINE.finditer(head), SAMPLE_LINES)]


def _has_no_words(lines: list[bytes]) -> bool:
    firsts = [field for line in lines for field in _FIELD.findall(line)[:1]]
    fractions = sum(b"." in field for field in firsts)
    return fractions >= max(3, len(firsts) / 2) and all(map(_MEANT_AS_NUMBER.fullmatch, firsts))


def _first_row(lines: list[bytes], width: int) -> int:
    """The number of lines that column names, and any title above them, take up."""
    first = 0
    for at, line in enumerate(lines[:-1][: TITLE_LINES + 1]):
        fields = [field.decode(errors="replace") for field in _FIELD.findall(line)]
        below = [value.decode() for value in trailing_numbers(lines[at + 1])]
        if len(fields) - width in (0, 1) and are_column_names(fields[:-width], fields[-width:], below):
            first = at + 1
        elif len(trailing_numbers(line)) >= width:
            break
    return first


def trailing_numbers(line: bytes) -> list[bytes]:
    """From the end backwards. The first field is the token, even if it is a number."""
    fields = _FIELD.findall(line)[1 if _FIELD.match(line) else 0 :]
    return list(takewhile(_MEANT_AS_NUMBER.fullmatch, reversed(fields)))


def _usual_width(lines: list[bytes]) -> int:
    rows = [numbers for numbers in map(trailing_numbers, lines) if numbers]
    if 2 * len(rows) < len(lines) and not trailing_numbers(lines[0]):
        return 0
    # Where tabs separate all values, a number before the first tab is part of the token, as in "route 66".
    cells = [line.rstrip().split(b"\t")[1:] for line in lines]
    if all(len(each) > 1 and b" " not in b"".join(each) for each in cells):
        rows = [
            numbers[: len(each)]
            for line, each in zip(lines, cells, strict=True)
            if (numbers := trailing_numbers(line))
        ]
    votes = Counter(map(len, rows))
    # In a tie, believe the rows that can't be a phrase such as "route 66".
    certain = Counter(len(numbers) for numbers in rows if not numbers[-1].isdigit())
    return max(votes, key=lambda width: (votes[width], certain[width], width))
