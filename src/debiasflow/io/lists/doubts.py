"""Finds the rows of a user's list that may be no entries: bullets, titles, and headers in other words.

A version's stored lists are never doubted, so these rules are free to get stricter.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from debiasflow.core.spelling import fold
from debiasflow.io.lists.sheet import PLAIN_HEADERS, WORD_HEADERS, Sheet, mixes_words_and_figures

_BULLET = re.compile(r"(?:[-–—*+•·▪>]|\(?\d+[.):]|\d+ -) ?\"?[^\W\d]|[a-z]\) ")
_USUAL_HEADER = re.compile(
    r"\b(?:(?:sur|first|last|full)?name|candidate|applicant|employee|person|people|staff|"
    r"job|title|role|occupation|entry|entries|item|list|phrase|keyword)s?\b|:$",
    re.IGNORECASE,
)
_NUMBERED_COLUMN = re.compile(r"(?:word|term|col|column|group|side|[vxw])[ _]?[0-9ab]|[a-z]", re.I | re.ASCII)
_GROUP_LABELS = {"men", "women", "males", "females", "masculine", "feminine"}


def _is_usual_header(cell: str) -> bool:
    return bool(_USUAL_HEADER.search(cell.replace("_", " ")))


def bullet_doubts(sheet: Sheet) -> list[str]:
    places = [row.place for row in sheet.rows if _BULLET.match(" ".join(row.filled))]
    advice = "Write the entries alone. If this is part of an entry, write the list as JSON."
    return [f"{place}: the line starts with a bullet or a number. {advice}" for place in places[:1]]


def word_doubts(sheet: Sheet) -> Iterator[str]:
    """For a list of single words."""
    if len(sheet.rows) < 2 or sheet.header([WORD_HEADERS], may_be_entry=True):
        return
    first, *others = (row.filled for row in sheet.rows)
    is_lower_case = all(cell == cell.lower() for cells in others for cell in cells)
    is_capitalized = all(cell[0].isupper() for cell in first)
    # In a list in lower case, `candidate` is a word like any other.
    stands_out = is_capitalized or len(first) > 1 or not is_lower_case
    has_only_figure = mixes_words_and_figures(first) and not any(map(mixes_words_and_figures, others))
    if (stands_out and all(map(_is_usual_header, first))) or (
        len(others) > 1 and (has_only_figure or (is_capitalized and is_lower_case))
    ):
        yield (
            f"{sheet.rows[0].place}: {first!r} looks like a title or a header. Start a title with #, and "
            "call the column `word`. If it is an entry, put that header above it."
        )


def set_doubts(sheet: Sheet, groups: Sequence[str], first_names: Collection[str]) -> Iterator[str]:
    """For a list with a word for each group. The capitals of the folded `first_names` mark no header."""
    rows, has_header = sheet.records([[group] for group in groups], header_may_be_entry=True)
    for row in rows:
        if mixes_words_and_figures(row.cells):
            yield (
                f"{row.place}: {row.cells!r} has a number beside a word. Start a title or a total with #. "
                "If it is an entry, write the list as JSON."
            )
    if rows and not has_header:
        first, *others = (row.cells for row in rows)
        if not all(fold(word) in first_names for word in first) and _heads_sets(first, others, groups):
            yield (
                f"{rows[0].place}: {first!r} looks like a header. Name the columns "
                f"{' and '.join(groups)} instead. If it is an entry, put such a header above it."
            )


def _heads_sets(first: Sequence[str], others: Sequence[Sequence[str]], groups: Sequence[str]) -> bool:
    labels = {group.lower() for group in groups}
    cell_words = [set(re.split(r"[ _]", cell.lower())) for cell in first]
    if all(words & labels and words & {*PLAIN_HEADERS} for words in cell_words):  # female_word,male_word
        return True
    if all(map(_NUMBERED_COLUMN.fullmatch, first)) or all(map(_is_usual_header, first)):
        return True
    if not all(cell[0].isupper() for cell in first):
        return False
    if all(words & (_GROUP_LABELS | labels) for words in cell_words):
        return True
    is_lower_case = all(cell.islower() for cells in others for cell in cells)
    return is_lower_case and (len(others) > 1 or any(words & labels for words in cell_words))
