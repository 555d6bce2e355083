"""What the start of GloVe or word2vec text says: its header, if it has one, and how many values a row has."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile
from statistics import mode
from typing import NamedTuple

from debiasflow.core.errors import InputError
from debiasflow.io.formats.faults import PASS_INSTEAD, check_width, no_words, shown

# Valid for both Python's regular expressions and Arrow's.
NUMBER = r"(?:[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf)))"
# Misspelt numbers such as 0,5 and (0.5) count towards the width, or they would vanish into the tokens.
MEANT_AS_NUMBER = rf"(?:{NUMBER}|(?:[-+(.,]|−)*[0-9][-+0-9.,eE)]*)"
# No real vector counts 0, 1, 2 and so on for this long, but column names do.
LONG_COUNT = 8

_MEANT_AS_NUMBER = re.compile(MEANT_AS_NUMBER.encode())
_FIELD = re.compile(rb"[^ \t\r]+")
_HEADER = re.compile(rb"\s*+([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t\r]*(?:\n|\Z)")
_FILLED_LINE = re.compile(rb"^[ \t\r]*+[^\n]+", re.MULTILINE)
# pandas starts its column names with a separator, and two of them look like word2vec's header.
_TWO_COLUMN_NAMES = re.compile(rb"(\t0\t1|\t1\t2| 0 1)\r?\n")
_LONE_QUOTE = re.compile(rb'^"(?!(?:[^"\n]|"")*+"\t)|^[^"\n]++"', re.MULTILINE)


class Header(NamedTuple):
    """word2vec's first line."""

    rows: int
    width: int
    text: bytes


def is_number(cell: str) -> bool:
    return bool(_MEANT_AS_NUMBER.fullmatch(cell.encode()))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on, as pandas numbers things, or start at 1, as R does."""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


def sample_lines(head: bytes) -> list[bytes]:
    return [line[0] for line in islice(_FILLED_LINE.finditer(head), 100)]


def trailing_numbers(line: bytes) -> list[bytes]:
    """From the end backwards. The first field is the token, even if it is a number."""
    fields = _FIELD.findall(line)[1 if _FIELD.match(line) else 0 :]
    return list(takewhile(_MEANT_AS_NUMBER.fullmatch, reversed(fields)))


def read_header(head: bytes, name: str) -> Header | None:
    if not (header := _HEADER.match(head)) or _TWO_COLUMN_NAMES.match(head):
        return None
    check_width(int(header[2]), name)
    return Header(int(header[1]), int(header[2]), header[0])


def read_width(head: bytes, name: str) -> int:
    """For text without a header, whose width is that of most of its first lines."""
    lines = sample_lines(head)
    if not (width := _usual_width(lines)):
        start = shown(head.strip().partition(b"\n")[0].decode(errors="replace"))
        raise InputError(f"{name} is not an embedding file: it starts with {start}.\n{PASS_INSTEAD}")
    check_width(width, name)
    firsts = [field for line in lines for field in _FIELD.findall(line)[:1]]
    fractions = sum(b"." in field for field in firsts)
    if fractions >= max(3, len(firsts) / 2) and all(map(_MEANT_AS_NUMBER.fullmatch, firsts)):
        raise no_words(name)
    if width >= LONG_COUNT and counts_up(lines[0].decode(errors="replace").split()[-width:]):
        raise InputError(
            f"{name}: its first line names the columns, but its rows don't have one cell under each name.\n"
            "Remove that line, or save the table as CSV."
        )
    return width


def is_quoted(head: bytes, width: int) -> bool:
    """pandas quotes some words between tabs. Between spaces, a quotation mark is part of the token."""
    return all(line.count(b"\t") >= width for line in sample_lines(head)[:10]) and not _LONE_QUOTE.search(
        head
    )


def _usual_width(lines: list[bytes]) -> int:
    rows = [numbers for numbers in map(trailing_numbers, lines) if numbers]
    if not rows or (2 * len(rows) < len(lines) and not trailing_numbers(lines[0])):
        return 0
    # Where tabs separate all values, a number before the first tab is part of the token, as in "route 66".
    after_tabs = [line.rstrip().split(b"\t")[1:] for line in lines]
    if all(len(cells) > 1 and b" " not in b"".join(cells) for cells in after_tabs):
        return mode(map(len, after_tabs))
    votes = Counter(map(len, rows))
    # In a tie, believe the rows that can't be a phrase such as "route 66".
    certain = Counter(len(numbers) for numbers in rows if not numbers[-1].isdigit())
    return max(votes, key=lambda width: (votes[width], certain[width], width))
