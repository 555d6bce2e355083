"""Finds the columns of a table that seem to say which group a person is in."""

import re
from collections.abc import Collection

import pyarrow as pa

from debiasflow.io.tables.spellings import GENDER_WORDS, folded
from debiasflow.io.tables.table import UserTable

_GROUP_NAME = re.compile(
    r"(sub)?groups?|genders?|sex|race|racial|ethni\w*|religio\w+|nationality|age|disabled|disability|caste"
    r"|sexuality|orientation|demographics?|protected|sensitive|dialect|pronouns?|(fe)?male|minority"
    r"|geschlecht|sex[eo]|g[eé]nero"
)
_GROUP_VALUES = (
    GENDER_WORDS | {"she", "he", "she/her", "he/him"},
    {"white", "caucasian", "black", "african american", "asian", "hispanic", "latino"},
    {"christian", "muslim", "jewish", "hindu", "buddhist", "atheist"},
)
_SAMPLE_ROWS = 5_000


def likely_group_columns(table: UserTable, used: Collection[str]) -> list[str]:
    """By a word in the column's name, as in authorGender; failing that, by its first values."""
    others = [name for name in table.header if name not in used and table.header.count(name) == 1]
    named = [name for name in others if _names_groups(name)]
    if named or not others or not (block := next(table.batches(others, _SAMPLE_ROWS), None)):
        return named
    return [name for name in others if _holds_groups(block.cells[name])]


def _names_groups(name: str) -> bool:
    words = re.split(r"[\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(map(_GROUP_NAME.fullmatch, words))


def _holds_groups(column: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        return False
    values = {folded(value) for value in column.unique()[:20].to_pylist() if isinstance(value, str)}
    return any(len(values & known) >= max(2, len(values) / 3) for known in _GROUP_VALUES)
