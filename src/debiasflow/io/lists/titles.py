"""Tells the rows that people put round a list, such as titles, headers and totals, from its entries."""

import re
from collections.abc import Sequence
from typing import Literal

_MAX_PHRASE_WORDS = 4
# 47, 2026-01-31, 12 pairs; but not 1990s or 20-year-old.
_FIGURE = re.compile(r"[^\w]*\d(?:[\d\W]*|[\d\W]* .*)")
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|count|average|mean", re.IGNORECASE)
_COLUMN_LABEL = re.compile(r"(?:word|term|col|column|group|side|[vxw])[ _]?[0-9ab]|[a-z]", re.IGNORECASE)
_GROUP_LABELS = {"men", "women", "males", "females", "masculine", "feminine"}
# A list of targets may well hold `target` or `occupation`, but these only ever head a column.
_PLAIN_HEADERS = {"word", "words", "term", "token"}


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def mixes_words_and_figures(cells: Sequence[str]) -> bool:
    return 0 < sum(map(is_figure, cells)) < len(cells)


def is_total(cells: Sequence[str]) -> bool:
    """As a spreadsheet's last row has it: Total,47. In lower case, total,47 is a word with its count."""
    label, *rest = cells if len(cells) > 1 else cells[0].split(":")
    is_label = label[:1].isupper() and _TOTAL.fullmatch(label.rstrip(": "))
    return bool(is_label and rest and all(map(is_figure, rest)))


def above_header(
    cells: Sequence[str], header: Sequence[str], set_apart: bool
) -> Literal["title", "entry", "unclear"]:
    """What a row is, when it stands above one that may be a header or an entry, such as female,male."""
    if not all(cells) or mixes_words_and_figures(cells):
        return "title"
    phrases = [cell.split() for cell in cells]
    if any(":" in cell for cell in cells) or max(map(len, phrases)) > _MAX_PHRASE_WORDS:
        return "title"
    if max(map(len, phrases)) == 1:
        return "entry"
    is_plain_header = header[0].lower() in _PLAIN_HEADERS
    if not cells[0][0].isupper():
        return "title" if is_plain_header and (set_apart or header[0][0].isupper()) else "entry"
    if len(cells) > 1 and set(phrases[0]).intersection(*phrases[1:]):  # Catholic nun,Catholic priest
        return "entry"
    is_header = is_plain_header or (len(header) > 1 and header[0][0].isupper())
    return "title" if is_header or set_apart else "unclear"


def looks_like_header(first: Sequence[str], others: Sequence[Sequence[str]], groups: Sequence[str]) -> bool:
    """Whether the first set of a list that has no header of ours seems to be a header in other words."""
    labels = {group.lower() for group in groups}
    parts = [set(re.split(r"[ _]", cell.lower())) for cell in first]
    if all(words & labels and words & _PLAIN_HEADERS for words in parts):  # female_word,male_word
        return True
    if all(_COLUMN_LABEL.fullmatch(cell) and cell.isascii() for cell in first):
        return True
    if not all(cell[0].isupper() for cell in first):
        return False
    if all(words & (_GROUP_LABELS | labels) for words in parts):
        return True
    alone_in_capitals = all(cell.islower() for cells in others for cell in cells)
    return alone_in_capitals and (len(others) > 1 or any(words & labels for words in parts))
