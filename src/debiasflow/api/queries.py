"""Similarity, neighbours and analogies. A word is looked up as written, then in lower case."""

import numpy as np

from debiasflow.core.algebra import unit
from debiasflow.core.arguments import checked
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import require
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.kinds.words.lists import lists_for
from debiasflow.metrics import similarity as cosines
from debiasflow.metrics.usefulness import POOL_ROWS


@checked
def similarity(embeddings: Embeddings, first: str, second: str) -> float:
    """The cosine of two words.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        first: A word.
        second: Another word.

    Returns:
        A number from -1 to 1.

    Raises:
        UnknownWordError: A word is not in the vocabulary.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> round(debiasflow.similarity(glove, "father", "mother"), 2)
        0.89
    """
    one, other = unit_vectors(embeddings, first, second)
    return float(np.clip(one @ other, -1, 1))


@checked
def neighbours(embeddings: Embeddings, word: str, count: int = 10) -> list[tuple[str, float]]:
    """The words that are nearest to a word by cosine.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        word: The word, which is left out of the answer.
        count: How many to return.

    Returns:
        Each neighbour with its cosine, nearest first.

    Raises:
        UnknownWordError: A word is not in the vocabulary.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> debiasflow.neighbours(glove, "nurse", count=1)[0][0]
        'doctor'
    """
    rows = _rows(embeddings, word)
    return cosines.nearest(embeddings._batch, embeddings.vectors[rows[0]], count, exclude=rows)


@checked
def analogy(
    embeddings: Embeddings, a: str, b: str, c: str, count: int = 5, *, allow_inputs: bool = False
) -> list[tuple[str, float]]:
    """`a` is to `b` as `c` is to what?

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        a: The first word of the known pair.
        b: The second word of the known pair.
        c: The first word of the pair to complete.
        count: How many answers to return.
        allow_inputs: Let the three words be answers. Without it, the answer can never be `b`, which can
            make an analogy look biased.

    Returns:
        Each answer with its score, best first.

    Raises:
        UnknownWordError: A word is not in the vocabulary.

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> debiasflow.analogy(glove, "man", "king", "woman", count=1)[0][0]
        'queen'
    """
    rows = _rows(embeddings, a, b, c)
    return cosines.analogy(embeddings._batch, rows, count, allow_inputs)


@checked
def analogy_pairs(
    embeddings: Embeddings, first: str | None = None, second: str | None = None, count: int = 10
) -> list[tuple[str, str, float]]:
    """Pairs of frequent words that differ in the way that two given words do.

    It searches the first 20,000 words, for pairs whose unit vectors are at most 1 apart.

    Args:
        embeddings: The result of `read`, `debias` or `load`.
        first: A word. Leave out both words for the attribute's poles, which are she and he by default.
        second: The word to contrast it with.
        count: How many pairs to return.

    Returns:
        The two words of each pair, and the cosine of their difference with that of the given words.

    Raises:
        InputError: The two words have one vector, as counterparts do after the method "blind".

    Example:
        >>> glove = debiasflow.read("glove.txt.gz")
        >>> debiasflow.analogy_pairs(glove, "she", "he", count=1)[0][:2]
        ('herself', 'himself')
    """
    if first is None and second is None:
        first, second = lists_for(embeddings, None).attribute.poles[:2]
    if first is None or second is None:
        raise InputError("Give both `first` and `second`, or neither.")
    one, other = unit_vectors(embeddings, first, second)
    if not (one - other).any():
        raise InputError(
            f"{first!r} and {second!r} point the same way, so there is no difference to follow. "
            "The method 'blind' gives counterparts one vector; 'hard' keeps them apart."
        )
    pool, tokens = unit(embeddings.vectors[:POOL_ROWS]), embeddings._batch.tokens
    pool[[row for row in _rows(embeddings, first, second) if row < len(pool)]] = 0  # they would pair best
    return [
        (tokens[x].as_py(), tokens[y].as_py(), cosines.pair_score(pool[x], pool[y], one - other))
        for x, y in cosines.analogy_pairs(pool, one - other, count)
    ]


def unit_vectors(embeddings: Embeddings, *words: str) -> Matrix:
    rows = _rows(embeddings, *words)
    return unit(embeddings.vectors[rows].astype(np.float64))


def _rows(embeddings: Embeddings, *words: str) -> list[int]:
    rows = require(batch_of(embeddings).tokens, list(words))
    for word, row in zip(words, rows, strict=True):
        if not embeddings.vectors[row].any():
            raise InputError(f"The vector of {word!r} is zero, so it has no cosine with anything.")
    return rows
