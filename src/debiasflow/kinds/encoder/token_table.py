"""What `blind` does to a sentence encoder's token table: counterparts share a row.

No direction is projected out. benchmarks/encoders.md has the measurements behind that.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csgraph

from debiasflow.core.batch import Batch, Matrix, Rows, batch_rows
from debiasflow.core.errors import InputError
from debiasflow.core.files import make_folder
from debiasflow.core.parallel import Progress
from debiasflow.io.formats.notes import ReadNotes, zero_rows
from debiasflow.io.formats.parquet import part_name, write_parquet
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.tokens import FORMS, USUAL, Form, Tokens
from debiasflow.methods.overrides import AttributePart, Overrides
from debiasflow.methods.sharing import SharedSets, names_by_group
from debiasflow.methods.subspace import Subspace
from debiasflow.methods.transform import Transform
from debiasflow.rewriting.recipe import Recipe

METHOD = "blind"
# Where a tokenizer keeps case, "ian" and "ED" are mostly pieces of other words, so names count as listed.
NAME_FORMS = (USUAL, Form(USUAL.casing, after_space=False))


def convert(model: ModelFolder, folder: Path, progress: Progress) -> ReadNotes:
    """Every row keeps its number, and is called what the tokenizer calls it."""
    (rows, width), names, zeros = model.table.shape, model.tokens.names, []

    def pieces() -> Iterator[Batch]:
        for start in range(0, rows, batch_rows(width)):
            span = slice(start, start + batch_rows(width))
            batch = Batch(names[span], model.vectors(span))
            if not np.isfinite(batch.vectors).all():
                raise InputError(f"The token table of {model.path} holds NaN or infinity.")
            zeros.append(int(zero_rows(batch).sum()))
            yield batch
            progress(start + len(batch), rows)

    make_folder(folder)
    write_parquet(pieces(), folder / part_name(0))
    return ReadNotes("model", rows, width, 0, [], sum(zeros))


def definitional_rows(
    model: ModelFolder, attributes: Sequence[WordLists], more_words: Iterable[str], in_pieces: bool
) -> Batch:
    """The rows that give the direction, under their words: the row of Ġshe is called she.

    With `in_pieces`, a word in several pieces counts too, as the mean of their rows.
    """
    poles = [pole for lists in attributes for pole in lists.attribute.poles]
    tokens, vectors = model.tokens, {}
    for word, rows in tokens.pieces([*_definitional_words(attributes), *poles, *more_words]).items():
        if tokens.is_word(rows) or (in_pieces and rows and all(tokens.is_word([row]) for row in rows)):
            vectors[word] = model.vectors(np.array(rows)).mean(axis=0)
    matrix = np.array([*vectors.values()], np.float32).reshape(-1, model.table.shape[1])
    return Batch(pa.array(list(vectors), pa.string()), matrix)


def fit(
    tokens: Tokens,
    attributes: Sequence[WordLists],
    options: Mapping[str, float],
    recipe: Recipe | None,
    subspace: Subspace,
) -> Transform:
    """A transform that removes nothing, and whose sets have no vectors yet."""
    sets = _counterpart_rows(tokens, attributes, recipe)
    if not recipe and options.get("share_names", 1):
        taken = {row for rows in sets for row in rows}
        names = [
            [name for group in names_by_group(lists, attributes) for name in group] for lists in attributes
        ]
        # A tokenizer that drops accents can make a name and a counterpart one token.
        sets += [[row for row in rows if row not in taken] for rows in _rows(tokens, names, NAME_FORMS)]
    members = [tokens.names.take(rows).to_pylist() for rows in _joined(sets, len(tokens.names))]
    shared = SharedSets.unfitted(members, subspace.basis.shape[1], exact=True)
    parts = tuple(AttributePart(part.basis, part.leans, (), sets=0) for part in subspace.by_attribute)
    return Transform(METHOD, subspace.basis, None, Overrides(parts, shared=shared))


def shared_rows(transform: Transform, names: pa.StringArray) -> tuple[list[Rows], Matrix]:
    """Each fitted set's rows, and its vector at the mean length of those rows."""
    if not (shared := transform.overrides.shared):
        return [], transform.basis[:0]
    rows, set_of_row = shared.with_vectors(names)
    sets = np.unique(set_of_row)
    vectors = shared.vectors[sets] * shared.mean_lengths[sets, None]
    return [rows[set_of_row == index] for index in sets], vectors


def _definitional_words(attributes: Sequence[WordLists]) -> list[str]:
    return [word for lists in attributes for word_set in lists.definitional for word in word_set.words]


def _counterpart_rows(
    tokens: Tokens, attributes: Sequence[WordLists], recipe: Recipe | None
) -> list[list[int]]:
    # A shared row would change a word everywhere, where the rules tell Duke University from a duke.
    spared = recipe.spared().difference(_definitional_words(attributes)) if recipe else set()
    sets = [
        [word for word in word_set.words if word.lower() not in spared]
        for lists in attributes
        for word_set in lists.counterparts
    ]
    return list(_rows(tokens, sets, FORMS))


def _rows(tokens: Tokens, sets: Sequence[Sequence[str]], forms: Iterable[Form]) -> Iterator[list[int]]:
    """Each form has its own set, so that Ġshe joins Ġhe and She joins He.

    A word in several pieces is left out, since other words use those pieces too.
    """
    for form in forms:
        row_of = tokens.rows((word for words in sets for word in words), form)
        for words in sets:
            rows = [row_of[word] for word in words if word in row_of]
            if len(rows) > 1:
                yield rows


def _joined(sets: list[list[int]], row_count: int) -> list[Rows]:
    """Sets that have a row in common become one."""
    links = np.array([(rows[0], row) for rows in sets for row in rows if row != rows[0]], int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(row_count, row_count))
    rows = np.unique(links)
    labels = csgraph.connected_components(graph, directed=False)[1][rows]
    return [rows[labels == label] for label in np.unique(labels)]
