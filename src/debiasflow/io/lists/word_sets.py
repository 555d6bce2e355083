"""The lists that have a word for each group: definitional sets, equalize sets and counterparts."""

from collections.abc import Iterable, Sequence

from debiasflow.core.spelling import fold
from debiasflow.io.lists.sheet import Row, Sheet
from debiasflow.io.lists.types import Attribute, WordSet

# Each set with the row that it was read from.
Listed = list[tuple[Row, WordSet]]


def read_sets(sheet: Sheet, attribute: Attribute) -> Listed:
    rows, ordered = sheet.records([[group] for group in attribute.groups], header_may_be_entry=True)
    for row in rows:
        if len(set(map(fold, row.cells))) < len(row.cells):
            sheet.faults.append(f"{row.place}: {row.cells!r} has the same word twice.")
    return [(row, WordSet(tuple(row.cells), ordered)) for row in rows]


def distinct(sets: Listed, faults: list[str]) -> list[WordSet]:
    """Each set once. The same set may be listed twice, but not with its columns swapped."""
    first_ordered: dict[frozenset[str], tuple[Row, tuple[str, ...]]] = {}
    kept: dict[frozenset[str], WordSet] = {}
    for row, word_set in sets:
        if word_set.ordered:
            folded = tuple(map(fold, word_set.words))
            other_row, other = first_ordered.setdefault(frozenset(folded), (row, folded))
            if other != folded:
                faults.append(
                    f"{row.place}: {word_set.words[0]!r} is in another column at {other_row.place}."
                )
        earlier = kept.get(frozenset(word_set.words))
        if earlier is None or (word_set.ordered and not earlier.ordered):
            kept[frozenset(word_set.words)] = word_set
    return list(kept.values())


def check_disjoint(sets: Listed, faults: list[str]) -> None:
    """A word in two equalize sets is a fault: one of them would be left unequal."""
    first_seen: dict[str, tuple[Row, WordSet]] = {}
    for row, word_set in sets:
        for word in word_set.words:
            other_row, other = first_seen.setdefault(fold(word), (row, word_set))
            if _folded(other) != _folded(word_set):
                faults.append(
                    f"{row.place}: {word!r} is already in {other.words!r} ({other_row.place}). Keep one."
                )


def split_by_conflict(sets: Listed, outranking: Listed) -> tuple[Listed, Listed]:
    """Those of `sets` that can be equalized along with `outranking` and with each other, and the rest."""
    owners = {word: _folded(word_set) for _, word_set in outranking for word in _folded(word_set)}
    fitting: Listed = []
    conflicting: Listed = []
    for row, word_set in sets:
        words = _folded(word_set)
        if all(owners.get(word, words) == words for word in words):
            owners |= dict.fromkeys(words, words)
            fitting.append((row, word_set))
        else:
            conflicting.append((row, word_set))
    return fitting, conflicting


def without_rows(content: bytes, rows: Iterable[Row]) -> bytes:
    """A bundled list with these rows made comments."""
    lines = content.splitlines(keepends=True)
    for row in rows:
        lines[row.number - 1] = b"# Outranked by the definitional list: " + lines[row.number - 1]
    return b"".join(lines)


def counterparts(sets: Listed, groups: Sequence[str], faults: list[str]) -> list[WordSet]:
    """Sets may share a word, but within one group: a word in two would chain unrelated sets together."""
    first_seen: dict[str, tuple[Row, str]] = {}
    for row, word_set in sets:
        for word, group in zip(word_set.words, groups, strict=True):
            other_row, other_group = first_seen.setdefault(fold(word), (row, group))
            if word_set.ordered and other_group != group and other_row != row:
                faults.append(f"{row.place}: {word!r} is in the column {other_group!r} at {other_row.place}.")
    return list(dict.fromkeys(word_set for _, word_set in sets))


def _folded(word_set: WordSet) -> frozenset[str]:
    return frozenset(map(fold, word_set.words))
