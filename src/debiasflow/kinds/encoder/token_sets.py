"""What `blind` does to a sentence encoder: counterparts share a row of its token table.

No direction is projected out. benchmarks/encoders.md has the measurements behind that.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, Matrix, Rows, Table
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.tokens import FORMS, USUAL, Form, Tokens
from debiasflow.methods.overrides import Overrides, Part
from debiasflow.methods.sharing import SharedSets, names_by_group
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.rewriting.recipe import Recipe

ENCODER_METHOD = "blind"
# Where a tokenizer keeps case, "ian" and "ED" are mostly pieces of other words, so names count as listed.
NAME_FORMS = (USUAL, Form(USUAL.casing, after_space=False))


def definitional_rows(
    table: Table, tokens: Tokens, lists: Sequence[WordLists], more: Iterable[str], in_pieces: bool
) -> Batch:
    """The rows that give the direction, under their words: the row of Ġshe is called she.

    With `in_pieces`, a word in several pieces counts too, as the mean of their rows.
    """
    words = [word for one in lists for each in one.definitional for word in each.words]
    pieces = tokens.pieces([*words, *(pole for one in lists for pole in one.attribute.poles), *more])
    found = {
        word: table.take(np.array(rows)).vectors.mean(axis=0)
        for word, rows in pieces.items()
        if tokens.is_word(rows) or (in_pieces and rows and all(tokens.is_word([row]) for row in rows))
    }
    vectors = np.array([*found.values()], np.float32).reshape(-1, table.width)
    return Batch(pa.array(list(found), pa.string()), vectors)


def fit_token_sets(
    tokens: Tokens,
    lists: Sequence[WordLists],
    options: Mapping[str, float],
    recipe: Recipe | None,
    subspace: Subspace,
) -> Transform:
    """A transform that removes nothing, and whose sets have no vectors yet."""
    members = [tokens.names.take(rows).to_pylist() for rows in token_sets(tokens, lists, options, recipe)]
    shared = SharedSets.unfitted(members, subspace.basis.shape[1], exact=True)
    parts = tuple(Part(own.basis, own.leans, (), sets=0) for own in subspace.by_attribute)
    return Transform(ENCODER_METHOD, subspace.basis, None, Overrides(parts, shared=shared))


def shared_rows(transform: Transform, names: pa.StringArray) -> tuple[list[Rows], Matrix]:
    """Each fitted set's rows, and its vector at the mean length of those rows."""
    if not (shared := transform.overrides.shared):
        return [], transform.basis[:0]
    rows, sets = shared.with_vectors(names)
    found = np.unique(sets)
    return [rows[sets == at] for at in found], shared.vectors[found] * shared.mean_lengths[found, None]


def token_sets(
    tokens: Tokens, lists: Sequence[WordLists], options: Mapping[str, float], recipe: Recipe | None
) -> list[Rows]:
    """Disjoint sets of rows. Each form has its own, so that Ġshe joins Ġhe and She joins He."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and word vectors don't need it

    # A shared row would change a word everywhere, where the rules tell Duke University from a duke.
    plainest = {word for one in lists for each in one.definitional for word in each.words}
    spared = recipe.spared() - plainest if recipe else set()
    sets = [each.words for one in lists for each in one.counterparts]
    found = list(
        _rows(tokens, [[word for word in each if word.lower() not in spared] for each in sets], FORMS)
    )
    if not recipe and options.get("share_names", 1):
        taken = {row for rows in found for row in rows}
        names = [[name for group in names_by_group(one, lists) for name in group] for one in lists]
        # A tokenizer that drops accents can make a name and a counterpart one token.
        found += [[row for row in rows if row not in taken] for rows in _rows(tokens, names, NAME_FORMS)]
    links = np.array([(rows[0], row) for rows in found for row in rows if row != rows[0]], int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(tokens.names),) * 2)
    rows = np.unique(links)
    labels = csgraph.connected_components(graph, directed=False)[1][rows]
    return [rows[labels == label] for label in np.unique(labels)]


def _rows(tokens: Tokens, sets: Sequence[Sequence[str]], forms: Iterable[Form]) -> Iterator[list[int]]:
    """A word in several pieces is left out, since other words use those pieces too."""
    for form in forms:
        rows = tokens.rows((word for words in sets for word in words), form)
        for words in sets:
            if len(found := [rows[word] for word in words if word in rows]) > 1:
                yield found
