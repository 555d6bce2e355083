"""Sets of words that get one vector, so that no model can tell them apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.algebra import NEGLIGIBLE, lengths, unit
from debiasflow.core.batch import Batch, Matrix, Rows, Table
from debiasflow.core.spelling import caseless, flags, phrase_forms
from debiasflow.io.lists.types import WordLists
from debiasflow.methods.contract import WordEraser


@dataclass(frozen=True)
class SharedSets:
    """Disjoint sets of words. A token belongs to a set in any letter case, unless the sets are `exact`."""

    members: list[list[str]]  # each set's spellings, as `caseless` gives them
    vectors: Matrix  # a unit row for each set; zero until a source has one of its words
    mean_lengths: Matrix
    words: list[str]  # the source's tokens that got a set's vector
    exact: bool = False  # the members are a model's tokens, in which case matters

    @classmethod
    def of(cls, sets: Iterable[Iterable[str]], width: int) -> "SharedSets":
        """Sets that have a word in common become one. None has a vector yet."""
        joined: dict[str, frozenset[str]] = {}
        for spellings in _spellings(sets):
            union = frozenset(spellings).union(*{joined[form] for form in spellings if form in joined})
            joined |= dict.fromkeys(union, union)
        return cls.unfitted(sorted(map(sorted, set(joined.values()))), width)

    @classmethod
    def unfitted(cls, members: list[list[str]], width: int, exact: bool = False) -> "SharedSets":
        count = len(members)
        return cls(members, np.zeros((count, width), np.float32), np.zeros(count, np.float32), [], exact)

    def set_of(self, tokens: pa.StringArray) -> Rows:
        """The index of each token's set, or -1."""
        if self.exact:
            return self._look_up(tokens)
        # Nearly all tokens are ASCII, and need only the quick kind of lowering.
        sets = self._look_up(pc.ascii_lower(tokens))
        others = np.flatnonzero(~flags(pc.string_is_ascii(tokens)))
        sets[others] = self._look_up(caseless(tokens.take(others)))
        return sets

    def with_vectors(self, tokens: pa.StringArray) -> tuple[Rows, Rows]:
        """The rows of the tokens whose set has a vector, and their sets."""
        sets = self.set_of(tokens)
        rows = np.flatnonzero(sets >= 0)
        rows = rows[self.mean_lengths[sets[rows]] > 0]
        return rows, sets[rows]

    def rows_in(self, source: Table) -> tuple[Rows, Batch]:
        """The members' row numbers and rows, less zero rows. Sorted by word, so row order changes no sum."""
        rows = np.flatnonzero(self.set_of(source.tokens) >= 0)
        members = source.take(rows)
        order = pc.sort_indices(members.tokens).to_numpy().astype(np.int64)
        order = order[lengths(members.vectors)[order] > 0]
        return rows[order], members.take(order)

    def fitted(self, source: Table, eraser: WordEraser) -> "SharedSets":
        """Give each set that has no vector yet the mean of its debiased members in `source`."""
        members = self.rows_in(source)[1]
        usual = members if self.exact else usual_casings(members)
        sets, source_lengths = self.set_of(usual.tokens), lengths(usual.vectors)
        erased = unit(eraser(unit(usual.vectors)), NEGLIGIBLE)
        new_sets = np.unique(sets[self.mean_lengths[sets] == 0])
        vectors, mean_lengths = self.vectors.copy(), self.mean_lengths.copy()
        means = np.empty((len(new_sets), source.width))
        for at, index in enumerate(new_sets):
            in_set = sets == index
            means[at] = erased[in_set].mean(axis=0, dtype=np.float64)
            mean_lengths[index] = source_lengths[in_set].mean()
        vectors[new_sets] = unit(means, NEGLIGIBLE)
        mean_lengths[~vectors.any(axis=1)] = 0  # its members lay inside the subspace
        shared = replace(self, vectors=vectors, mean_lengths=mean_lengths)
        return replace(shared, words=members.tokens.take(shared.with_vectors(members.tokens)[0]).to_pylist())

    def _look_up(self, tokens: pa.StringArray) -> Rows:
        spellings, sets = self._index
        return sets[pc.index_in(tokens, value_set=spellings).fill_null(-1).to_numpy()]

    @cached_property
    def _index(self) -> tuple[pa.StringArray, Rows]:
        """Every spelling and its set. The sets end with -1, which a missing token's index of -1 picks."""
        spellings = pa.array([form for forms in self.members for form in forms], pa.string())
        return spellings, np.array([at for at, forms in enumerate(self.members) for _ in forms] + [-1])


def shared_sets(attributes: Sequence[WordLists], options: Mapping[str, float], width: int) -> SharedSets:
    """The counterparts, and each attribute's first names as one more set."""
    sets = [word_set.words for lists in attributes for word_set in lists.counterparts]
    if options.get("share_names", 1):
        sets += [tuple(chain(*names_by_group(lists, attributes))) for lists in attributes]
    return SharedSets.of(sets, width)


def names_by_group(lists: WordLists, attributes: Sequence[WordLists]) -> list[list[str]]:
    """A name that is also a counterpart, such as Duke, is left out, or it would join the two sets."""
    counterparts = [word_set for other in attributes for word_set in other.counterparts]
    taken = {word.lower() for word_set in counterparts for word in word_set.words}
    names = {name: group for name, group in lists.first_names.items() if name.lower() not in taken}
    return [[name for name in names if names[name] == group] for group in lists.attribute.groups]


def usual_casings(rows: Batch) -> Batch:
    """Drop He and HE where there is he: a rare casing often has a noisy vector, or another meaning."""
    lowered = pc.utf8_lower(rows.tokens)
    is_usual = flags(pc.equal(lowered, rows.tokens)) | ~flags(pc.is_in(lowered, value_set=rows.tokens))
    return rows.take(np.flatnonzero(is_usual))


def _spellings(sets: Iterable[Iterable[str]]) -> list[list[str]]:
    forms = [[form for word in words for form in phrase_forms(word)] for words in sets]
    lists = pa.array(forms, pa.list_(pa.string()))
    folded: list[list[str]] = pa.ListArray.from_arrays(lists.offsets, caseless(lists.flatten())).to_pylist()
    return folded
