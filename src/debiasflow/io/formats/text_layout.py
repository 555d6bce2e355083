"""What the start of a file says: its header, if it has one, and how many values a row has."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from debiasflow.core.errors import InputError
from debiasflow.io.formats.faults import MAX_ROW_BYTES, PASS_INSTEAD, check_width, no_words, shown_text

# Valid for both Python's regular expressions and Arrow's.
NUMBER = r"(?:[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf)))"
# Misspelt numbers such as 0,5 and (0.5) count towards the width, or they would vanish into the tokens.
MEANT_AS_NUMBER = rf"(?:{NUMBER}|(?:[-+(.,]|−)*[0-9][-+0-9.,eE)]*)"
# No real vector counts 0, 1, 2 and so on for this long, but column names do.
LONG_COUNT = 8

_MEANT_AS_NUMBER = re.compile(MEANT_AS_NUMBER.encode())
_FIELD = re.compile(rb"[^ \t\r]+")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*+([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t\r]*(?:\n|\Z)")
_FILLED_LINE = re.compile(rb"^[ \t\r]*+[^\n]+", re.MULTILINE)
# pandas starts its column names with a separator, and two of them look like word2vec's header.
_TWO_COLUMN_NAMES = re.compile(rb"(?:\xef\xbb\xbf)?(\t0\t1|\t1\t2| 0 1)\r?\n")
_LONE_QUOTE = re.compile(rb'^"(?!(?:[^"\n]|"")*+"\t)|^[^"\n]++"', re.MULTILINE)
_SAMPLE_LINES = 100


@dataclass(frozen=True)
class Layout:
    width: int
    promised_rows: int | None
    # What comes before the first row.
    skipped_bytes: int
    skipped_lines: int
    quoted: bool = False  # a token that holds a quotation mark is in quotation marks, as in pandas' TSV


def is_number(cell: str) -> bool:
    return bool(_MEANT_AS_NUMBER.fullmatch(cell.encode()))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on, as pandas numbers things, or start at 1, as R does."""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


def read_header(head: bytes, name: str) -> Layout | None:
    """word2vec's first line: the number of rows and the width."""
    if not (header := _HEADER.match(head)) or _TWO_COLUMN_NAMES.match(head):
        return None
    check_width(int(header[2]), name)
    return Layout(int(header[2]), int(header[1]), header.end(), header[0].count(b"\n"))


def read_layout(head: bytes, name: str) -> Layout:
    """For text without a header, whose width is that of most of its first lines."""
    body = head.removeprefix(codecs.BOM_UTF8)
    if not (lines := sample_lines(body)):
        raise InputError(f"{name} holds no vectors.\n{PASS_INSTEAD}")
    # The head may end in mid-line.
    width = _usual_width(lines[:-1] if len(head) > MAX_ROW_BYTES and len(lines) > 1 else lines)
    if not width:
        raise InputError(
            f"{name} is not an embedding file: it starts with {shown_text(lines[0])}.\n{PASS_INSTEAD}"
        )
    check_width(width, name)
    if _has_no_words(lines):
        raise no_words(name)
    if width >= LONG_COUNT and counts_up(lines[0].decode(errors="replace").split()[-width:]):
        raise InputError(
            f"{name}: its first line names the columns, but its rows don't have one cell under each name.\n"
            "Remove that line, or save the table as CSV."
        )
    # Between spaces, as in GloVe, a quotation mark is always part of the token.
    quoted = all(line.count(b"\t") >= width for line in lines[:10]) and not _LONE_QUOTE.search(body)
    return Layout(width, None, len(head) - len(body), 0, quoted)


def sample_lines(head: bytes) -> list[bytes]:
    return [line[0] for line in islice(_FILLED_LINE.finditer(head), _SAMPLE_LINES)]


def _has_no_words(lines: list[bytes]) -> bool:
    firsts = [field for line in lines for field in _FIELD.findall(line)[:1]]
    fractions = sum(b"." in field for field in firsts)
    return fractions >= max(3, len(firsts) / 2) and all(map(_MEANT_AS_NUMBER.fullmatch, firsts))


def trailing_numbers(line: bytes) -> list[bytes]:
    """From the end backwards. The first field is the token, even if it is a number."""
    fields = _FIELD.findall(line)[1 if _FIELD.match(line) else 0 :]
    return list(takewhile(_MEANT_AS_NUMBER.fullmatch, reversed(fields)))


def _usual_width(lines: list[bytes]) -> int:
    rows = [numbers for numbers in map(trailing_numbers, lines) if numbers]
    if 2 * len(rows) < len(lines) and not trailing_numbers(lines[0]):
        return 0
    # Where tabs separate all values, a number before the first tab is part of the token, as in "route 66".
    after_tabs = [line.rstrip().split(b"\t")[1:] for line in lines]
    if all(len(cells) > 1 and b" " not in b"".join(cells) for cells in after_tabs):
        return Counter(map(len, after_tabs)).most_common(1)[0][0] if rows else 0
    votes = Counter(map(len, rows))
    # In a tie, believe the rows that can't be a phrase such as "route 66".
    certain = Counter(len(numbers) for numbers in rows if not numbers[-1].isdigit())
    return max(votes, key=lambda width: (votes[width], certain[width], width))
