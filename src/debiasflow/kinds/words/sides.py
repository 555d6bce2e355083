"""Notices word lists whose columns are the wrong way round."""

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix, Table
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import lookup
from debiasflow.io.lists.types import WordLists
from debiasflow.methods.subspace import MIN_AGREEMENT

# A cosine that a meaningless direction doesn't reach by chance. The gate rejects such a direction.
_CLEARLY = 0.5


def require_right_columns(source: Table, lists: WordLists, basis: Matrix) -> None:
    """A list's columns overrule the data for a few pairs. If they would for most, the list is at fault."""
    groups, poles = lists.attribute.groups, tuple(lists.attribute.poles)
    if len(groups) != 2:
        return
    definitional = {entry.words for entry in lists.definitional}
    pairs = [entry.words for entry in lists.equalize if entry.ordered and entry.words not in definitional]
    vectors = lookup(source, [*poles, *(word for pair in pairs for word in pair)])
    lean = {
        pair: unit(unit(vectors[pair[0]]) - unit(vectors[pair[1]])) @ basis[0]
        for pair in [poles, *pairs]
        if vectors.keys() >= set(pair)
    }
    question = (
        f"Are the columns swapped? Under the header {','.join(groups)}, the {groups[0]} word comes first."
    )
    # Default poles are the groups' own names, which GloVe puts the wrong way round for gender.
    if list(poles) != groups and lean.get(poles, 0) < -_CLEARLY:
        raise InputError(f"The definitional list puts {poles[0]!r} on the {groups[1]} side.\n{question}")
    against = [pair for pair in pairs if lean.get(pair, 0) < -MIN_AGREEMENT]
    present = sum(pair in lean for pair in pairs)
    if 2 * len(against) > present:
        first, second = min(against, key=lean.__getitem__)
        raise InputError(
            f"The vectors contradict {len(against)} of the {present} pairs in the equalize list, "
            f"which calls {first!r} {groups[0]} and {second!r} {groups[1]}.\n{question}"
        )
