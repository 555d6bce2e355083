"""Suggests words for the specific list."""

import numpy as np
import pyarrow.compute as pc

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Batch
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import find, is_among, is_word
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words.fitting import kept_words
from debiasflow.methods.subspace import estimate_subspace
from debiasflow.metrics.similarity import top
from debiasflow.metrics.specific import MIN_SEEDS, specificity


def suggest_specific(source: Batch, lists: WordLists, count: int, limit: int) -> list[tuple[str, float]]:
    """The neutralized words among the first `limit` that most look specific, best first, with their scores.

    Every word that the lists keep or equalize is a seed. Their targets and first names are meant to be
    neutralized, so none of those is suggested.
    """
    is_seed = is_among(source.tokens, kept_words(source.tokens, lists))
    rows = np.union1d(np.arange(min(limit, len(source))), np.flatnonzero(is_seed))
    pool, is_seed = source.take(rows), is_seed[rows]
    vectors = unit(pool.vectors)
    scores = specificity(vectors, is_seed, seed=0, basis=estimate_subspace(source, lists).basis)
    if scores is None:
        raise InputError(
            f"Suggestions need {MIN_SEEDS} seed words and as many other words, but there are "
            f"{is_seed.sum():,} and {(~is_seed).sum():,}. The seed words are those of the `specific`, "
            "`equalize` and `definitional` lists that the vocabulary has."
        )
    is_open = (
        ~is_seed & vectors.any(axis=1) & is_word(pc.replace_substring_regex(pool.tokens, "(.)[-_]", r"\1"))
    )
    is_open[list(find(pool.tokens, [*lists.targets, *lists.names, *lists.first_names]).values())] = False
    candidates = np.flatnonzero(is_open)
    best = candidates[top(scores[candidates], count)]
    return list(zip(pool.tokens.take(best).to_pylist(), scores[best].tolist(), strict=True))
