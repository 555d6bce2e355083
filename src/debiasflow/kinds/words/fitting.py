"""Builds a transform in three steps: the direction, the neutral words' part, and the equalized sets'."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from debiasflow.core.algebra import equalize, lengths, unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import CASINGS, find, find_exact, is_among, lookup, phrase_forms
from debiasflow.io.lists.types import WordLists
from debiasflow.methods.contract import Training
from debiasflow.methods.overrides import AttributePart, EqualizedSet, Overrides, without_others
from debiasflow.methods.registry import METHODS, choose_method
from debiasflow.methods.sharing import shared_sets
from debiasflow.methods.subspace import MIN_AGREEMENT, Subspace, estimate_jointly
from debiasflow.methods.transform import Transform

# A cosine that a meaningless direction doesn't reach by chance. The gate rejects such a direction.
_CLEAR_COSINE = 0.5


def kept_words(tokens: pa.StringArray, lists: WordLists) -> tuple[str, ...]:
    """A lower-case entry stands for its every casing. Spellings the source lacks stay, for new vectors."""
    words = lists.group_words
    casings = {casing(word) for word in words if word == word.lower() for casing in CASINGS}
    present = tokens.take(np.array(list(find(tokens, words).values()), dtype=np.int64))
    forms = {form for word in casings.union(words) for form in phrase_forms(word)}
    return tuple(sorted(forms.union(present.to_pylist())))


@dataclass(frozen=True)
class Fitting:
    """The three steps on one table of words, for the tasks and for `debias` alike."""

    source: Table
    attributes: Sequence[WordLists]
    method: str
    options: Mapping[str, float]
    seed: int

    def direction(self, **settings: Any) -> Subspace:
        subspace = estimate_jointly(self.source, self.attributes, **settings)
        for lists, direction in zip(self.attributes, subspace.by_attribute, strict=True):
            _refuse_swapped_columns(self.source, lists, direction.basis[0])
        return subspace

    def training(self, basis: Matrix) -> Training:
        source, attributes = self.source, self.attributes
        chosen = choose_method(self.method, attributes, self.options)
        options = {**chosen.options, **self.options}
        if chosen.for_training:
            neutral = shared_sets(attributes, options, source.width).set_of(source.tokens) < 0
        else:
            kept = {word for lists in attributes for word in kept_words(source.tokens, lists)}
            neutral = ~is_among(source.tokens, kept)
        return Training(source, basis, neutral, attributes[0], options, self.seed, tuple(attributes[1:]))

    def neutralize(self, subspace: Subspace) -> Transform:
        training, chosen, source = self.training(subspace.basis), METHODS[self.method], self.source
        # The samples are small: more threads gain little, and on a busy machine they spin against each other.
        with threadpool_limits(1):
            eraser = chosen.fit(training)
        parts = []
        for direction, lists in zip(subspace.by_attribute, self.attributes, strict=True):
            kept = () if chosen.for_training else kept_words(source.tokens, lists)
            parts.append(AttributePart(direction.basis, direction.leans, kept, sets=0))
        shared = shared_sets(self.attributes, training.options, source.width) if chosen.for_training else None
        return Transform(self.method, subspace.basis, eraser, Overrides(tuple(parts), shared=shared))

    def equalize(self, transform: Transform) -> Transform:
        """Add the sets' vectors: shared ones for a method for training, and mirrored ones otherwise."""
        if transform.overrides.shared:
            return transform.sharing(self.source)  # each set gets one vector, from its words' rows
        if not METHODS[self.method].equalizes:
            return transform
        parts = transform.overrides.parts
        mirrored = [
            list(_mirrored(self.source, lists, part, parts))
            for lists, part in zip(self.attributes, parts, strict=True)
        ]
        fitted = transform.overriding(
            equalized=tuple(word_set for sets in mirrored for word_set in sets),
            parts=tuple(replace(part, sets=len(sets)) for part, sets in zip(parts, mirrored, strict=True)),
        )
        if repeated := [word for word, count in Counter(fitted.overrides.set_words).items() if count > 1]:
            raise InputError(
                f"{repeated[0]!r} is equalized for two attributes, which would leave one of its sets "
                "unequal.\nFor one attribute, move it from the definitional and equalize lists to the "
                "specific list."
            )
        return fitted


def _refuse_swapped_columns(source: Table, lists: WordLists, direction: Matrix) -> None:
    """A list's columns overrule the data for a few pairs. If they would for most, the list is at fault."""
    groups, poles = lists.attribute.groups, tuple(lists.attribute.poles)
    if len(groups) != 2:
        return
    definitional = {entry.words for entry in lists.definitional}
    pairs = [entry.words for entry in lists.equalize if entry.ordered and entry.words not in definitional]
    vectors = lookup(source, [*poles, *(word for pair in pairs for word in pair)])
    lean = {
        pair: unit(unit(vectors[pair[0]]) - unit(vectors[pair[1]])) @ direction
        for pair in [poles, *pairs]
        if vectors.keys() >= set(pair)
    }
    question = (
        f"Are the columns swapped? Under the header {','.join(groups)}, the {groups[0]} word comes first."
    )
    # Default poles are the groups' own names, which GloVe puts the wrong way round for gender.
    if list(poles) != groups and lean.get(poles, 0) < -_CLEAR_COSINE:
        raise InputError(f"The definitional list puts {poles[0]!r} on the {groups[1]} side.\n{question}")
    present = [pair for pair in pairs if pair in lean]
    against = [pair for pair in present if lean[pair] < -MIN_AGREEMENT]
    if 2 * len(against) > len(present):
        raise InputError(
            f"The vectors contradict most of the equalize list, such as {'/'.join(against[0])}.\n{question}"
        )


def _mirrored(
    source: Table, lists: WordLists, part: AttributePart, parts: Sequence[AttributePart]
) -> Iterator[EqualizedSet]:
    """A set that the vocabulary has only in part can't be mirrored, so its words are kept."""
    sets = _sets_in_vocabulary(source, lists)
    members = source.take(np.array([row for rows in sets for row in rows], dtype=np.int64))
    # The members keep their own attribute's direction, and lose those of the others.
    kept = tuple(members.tokens.to_pylist())
    keeping = [replace(other, kept=kept) if other is part else other for other in parts]
    size, units = len(lists.attribute.groups), without_others(keeping, members, np.float64)
    for index, ordered in enumerate(sets.values()):
        start, stop = index * size, (index + 1) * size
        one, vectors = members.read(start, stop), units[start:stop]
        if not (norms := lengths(one.vectors)).all():
            continue
        has_sides = ordered and size == 2
        yield EqualizedSet(
            words=one.tokens.to_pylist(),
            ordered=ordered,
            overruled=has_sides and bool((vectors[0] - vectors[1]) @ part.basis[0] < 0),
            mean_length=float(norms.mean()),
            vectors=equalize(vectors, part.basis, has_sides).tolist(),
        )


def _sets_in_vocabulary(source: Table, lists: WordLists) -> dict[tuple[int, ...], bool]:
    """Each set's rows, and whether it is ordered. In a cased vocabulary She/He and SHE/HE follow she/he."""
    words = [word for word_set in lists.equalize for word in word_set.words]
    as_listed = find(source.tokens, words)
    recased = {form for word in words for casing in CASINGS for form in phrase_forms(casing(word))}
    exact = find_exact(source.tokens, recased)

    def row_of(word: str) -> int:
        return next((exact[form] for form in phrase_forms(word) if form in exact), -1)

    sets: dict[tuple[int, ...], bool] = {}
    taken = {-1}
    for word_set in sorted(lists.equalize, key=lambda word_set: not word_set.ordered):
        candidates = [tuple(as_listed.get(word, -1) for word in word_set.words)]
        candidates += [tuple(row_of(casing(word)) for word in word_set.words) for casing in CASINGS]
        for rows in candidates:
            if taken.isdisjoint(rows):
                taken.update(rows)
                sets[rows] = word_set.ordered
    return sets
