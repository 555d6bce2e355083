"""Finds the rows of a user's list that may be no entries: bullets, titles, and headers in other words.

A version's stored lists are never doubted, so these rules are free to get stricter.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from debiasflow.core.spelling import fold
from debiasflow.io.lists.sheet import PLAIN_HEADERS, WORD_HEADERS, Row, Sheet, mixes_words_and_figures
from debiasflow.io.lists.types import SET_KINDS

_BULLET = re.compile(r"(?:[-–—*+•·▪>]|\(?\d+[.):]|\d+ -) ?\"?[^\W\d]|[a-z]\) ")
_USUAL_HEADER = re.compile(
    r"\b(?:(?:sur|first|last|full)?name|candidate|applicant|employee|person|people|staff|"
    r"job|title|role|occupation|entry|entries|item|list|phrase|keyword)s?\b|:$",
    re.IGNORECASE,
)
_NUMBERED_COLUMN = re.compile(r"(?:word|term|col|column|group|side|[vxw])[ _]?[0-9ab]|[a-z]", re.I | re.ASCII)
_GROUP_LABELS = {"men", "women", "males", "females", "masculine", "feminine"}


def doubts_about(kind: str, sheet: Sheet, groups: Sequence[str], first_names: Iterable[str]) -> Iterator[str]:
    """The capitals of `first_names` mark no header."""
    odd_rows = [row for row in sheet.rows if _BULLET.match(" ".join(row.filled))][:1]
    if kind in SET_KINDS:
        rows, has_header = sheet.records([[group] for group in groups], header_may_be_entry=True)
        odd_rows += [row for row in rows if mixes_words_and_figures(row.cells)]
        if rows and not has_header:
            first, *others = (row.cells for row in rows)
            is_names = set(map(fold, first)) <= set(map(fold, first_names))
            if not is_names and _heads_sets(first, others, groups):
                yield _header_doubt(rows[0], ",".join(groups))
    elif kind in ("specific", "targets") and len(sheet.rows) > 1:
        _, positions = sheet.header([WORD_HEADERS], may_be_entry=True)
        if not positions and _heads_words(sheet.rows[0].filled, [row.filled for row in sheet.rows[1:]]):
            yield _header_doubt(sheet.rows[0], "word")
    for row in odd_rows:
        yield (
            f"{row.place}: {row.filled!r} has a bullet or a number. Write the entries alone, and start a "
            "title or a total with #. If this is an entry, write the list as JSON."
        )


def _header_doubt(row: Row, header: str) -> str:
    return (
        f"{row.place}: {row.filled!r} looks like a title or a header. Start a title with #, and write the "
        f"header as `{header}`. If this is an entry, put that header above it."
    )


def _heads_words(first: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    is_lower_case = all(cell == cell.lower() for cells in others for cell in cells)
    is_capitalized = all(cell[0].isupper() for cell in first)
    # In a list in lower case, `candidate` is a word like any other.
    if (is_capitalized or len(first) > 1 or not is_lower_case) and all(map(_is_usual_header, first)):
        return True
    has_only_figure = mixes_words_and_figures(first) and not any(map(mixes_words_and_figures, others))
    return len(others) > 1 and (has_only_figure or (is_capitalized and is_lower_case))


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


def _is_usual_header(cell: str) -> bool:
    return bool(_USUAL_HEADER.search(cell.replace("_", " ")))
