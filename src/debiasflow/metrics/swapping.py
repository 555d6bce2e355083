"""Rewrites texts with each word of a group replaced by its counterpart: "she" by "he", and "he" by "she"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from debiasflow.core.corpus import WORD_CHARACTERS, Corpus, plain_spelling
from debiasflow.core.spelling import flags
from debiasflow.io.lists.types import WordSet

# Whole words with an apostrophe (ma'am) are tried first, and then what lies around one (she's).
_WORD_PATTERNS = (f"[{WORD_CHARACTERS}]+(?:'[{WORD_CHARACTERS}]+)*", f"[{WORD_CHARACTERS}]+")


def swap_words(texts: Corpus, sets: Sequence[WordSet]) -> tuple[Corpus, NDArray[np.bool_]]:
    """The new texts, and which of them have changed."""
    swaps = _swaps(sets)
    plain = plain_spelling(texts.pieces)
    pieces, changed = texts.pieces, np.zeros(len(plain), dtype=bool)
    for pattern in _WORD_PATTERNS:
        candidates = _replace_words(plain, pattern, swaps)
        fresh = flags(pc.not_equal(candidates, plain)) & ~changed
        pieces, changed = pc.if_else(fresh, candidates, pieces), changed | fresh
    return replace(texts, pieces=pieces), texts.sum_by_text(changed) > 0


def _swaps(sets: Sequence[WordSet]) -> dict[str, str]:
    """From a word, in each casing, to the next word round the first set that has it."""
    swaps: dict[str, str] = {}
    for word_set in sets:
        # A title's dot stays in the text, so "Mr" and "Mr." are one word here.
        words = [word.removesuffix(".").replace("’", "'") for word in word_set.words]
        for word, counterpart in zip(words, [*words[1:], words[0]], strict=True):
            for casing in (str.lower, str.capitalize, str.upper):
                swaps.setdefault(casing(word), casing(counterpart))
    return swaps


def _replace_words(pieces: pa.StringArray, pattern: str, swaps: dict[str, str]) -> pa.StringArray:
    # A piece holds no space, so spaces can mark where its words begin and end.
    lists = pc.split_pattern(pc.replace_substring_regex(pieces, pattern, r" \0 "), " ")
    parts, words = lists.flatten(), pa.array(list(swaps), pa.string())
    places = pc.coalesce(pc.index_in(parts, words), pc.index_in(pc.utf8_lower(parts), words))
    swapped = pc.coalesce(pa.array(list(swaps.values()), pa.string()).take(places), parts)
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, swapped), "")
