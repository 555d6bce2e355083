"""Tells a line of column names from a row of values."""

import re
from collections.abc import Sequence

# Valid for both Python's regular expressions and Arrow's.
NUMBER = r"(?:[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf)))"
# Misspelt numbers such as 0,5 and (0.5) count towards the width, or they would vanish into the tokens.
MEANT_AS_NUMBER = rf"(?:{NUMBER}|(?:[-+(.,]|−)*[0-9][-+0-9.,eE)]*)"

# In order of preference.
WORD_COLUMNS = ("word", "words", "token", "tokens", "term", "vocab", "key", "name")
# What pandas and R call the column of row labels, and what they rename it to when they read it back.
INDEX_COLUMN = re.compile(r"|index|id|unnamed: [0-9]+|\.\.\.1", re.IGNORECASE)
# How many lines of a title may come before the column names.
TITLE_LINES = 10

_MEANT_AS_NUMBER = re.compile(MEANT_AS_NUMBER)
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]+")
# No real vector counts 0, 1, 2 and so on for this long.
_CERTAIN_WIDTH = 8


def is_number(cell: str) -> bool:
    return bool(_MEANT_AS_NUMBER.fullmatch(cell.strip()))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on, as pandas numbers things, or start at 1, as R does."""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


def are_column_names(labels: Sequence[str], names: Sequence[str], values: Sequence[str]) -> bool:
    """`names` stand above the columns of values, and `labels` above the rest. `values` are a later row's."""
    if not counts_up(names):
        filled = list(filter(None, names))
        if not filled or len(filled) < len(names) - 1 or len(set(filled)) < len(filled):
            return False
        # An added column, such as `count`, may stand beside numbered ones.
        numbers = list(filter(is_number, names))
        return not numbers or (counts_up(numbers) and are_column_names(labels, numbers, values))
    if len(names) >= _CERTAIN_WIDTH:
        return True
    known = any(label.lower() in WORD_COLUMNS or INDEX_COLUMN.fullmatch(label) for label in labels or [""])
    return known and not all(map(_WHOLE_NUMBER.fullmatch, values))
