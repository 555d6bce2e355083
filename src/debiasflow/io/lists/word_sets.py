"""The lists that have a word for each group: definitional sets, equalize sets and counterparts."""

from collections.abc import Sequence

from debiasflow.core.spelling import fold
from debiasflow.io.lists.sheet import Row, Sheet
from debiasflow.io.lists.types import WordSet

# Each set with the row that it was read from.
Listed = list[tuple[Row, WordSet]]


def read_sets(sheet: Sheet, groups: Sequence[str]) -> Listed:
    rows, ordered = sheet.records([[group] for group in groups], header_may_be_entry=True)
    sets = [(row, WordSet(tuple(row.cells), ordered)) for row in rows]
    for row, word_set in sets:
        if len(folded(word_set)) < len(groups):
            sheet.faults.append(f"{row.place}: {row.cells!r} has the same word twice.")
    return sets


def distinct(sets: Listed) -> list[WordSet]:
    """Each set once, in the order that a header gave it, if any did."""
    kept: dict[frozenset[str], WordSet] = {}
    for _, word_set in sets:
        earlier = kept.get(frozenset(word_set.words))
        if earlier is None or (word_set.ordered and not earlier.ordered):
            kept[frozenset(word_set.words)] = word_set
    return list(kept.values())


def column_faults(sets: Listed) -> list[str]:
    """A word must stay in one group's column. In two, it would chain unrelated sets together."""
    first_seen: dict[str, tuple[Row, int]] = {}
    faults = []
    for row, word_set in sets:
        for column, word in enumerate(word_set.words if word_set.ordered else ()):
            first_row, first_column = first_seen.setdefault(fold(word), (row, column))
            if first_column != column and first_row != row:
                faults.append(f"{row.place}: {word!r} is in another column at {first_row.place}.")
    return faults


def split_by_conflict(sets: Listed, outranking: Listed) -> tuple[Listed, Listed]:
    """Those of `sets` that can be equalized along with `outranking` and with each other, and the rest.

    A word can be in only one equalized set, or one of its sets would be left unequal.
    """
    owners = {word: folded(word_set) for _, word_set in outranking for word in folded(word_set)}
    fitting: Listed = []
    conflicting: Listed = []
    for row, word_set in sets:
        words = folded(word_set)
        if all(owners.get(word, words) == words for word in words):
            owners |= dict.fromkeys(words, words)
            fitting.append((row, word_set))
        else:
            conflicting.append((row, word_set))
    return fitting, conflicting


def folded(word_set: WordSet) -> frozenset[str]:
    return frozenset(map(fold, word_set.words))
