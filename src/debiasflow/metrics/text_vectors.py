"""Turns texts into vectors: what an encoder must do, and the one that takes the mean of word vectors."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # it loads its packages on first use

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Matrix, Rows, Span, Table
from debiasflow.core.corpus import WORD_CHARACTERS, Corpus, plain_spelling
from debiasflow.core.parallel import thread_map
from debiasflow.core.spelling import first_found

# Split off even where the vocabulary has "she's", so that the word in front is always seen as itself.
_CLITIC = rf"(?i)'(s|d|ll|m|re|ve)($|[^{WORD_CHARACTERS}])"


@dataclass(frozen=True, eq=False)
class Encoded:
    """A vector for each text, with the number of its tokens and of those that the encoder doesn't know."""

    vectors: Matrix
    tokens: Rows
    not_found: Rows


class Encoder(Protocol):
    """Anything that gives each text a vector. `texts.strings()` yields the texts as plain strings."""

    def encode(self, texts: Corpus) -> Encoded: ...


@dataclass(frozen=True)
class MeanOfWords:
    """A text's vector is the mean of the unit vectors of its known words, or zero if it has none."""

    table: Table

    def encode(self, texts: Corpus) -> Encoded:
        owners, rows = _find_tokens(texts.pieces, self.table.tokens)
        used = np.unique(rows[rows >= 0])
        words = unit(self.table.take(used).vectors)
        # A zero row has no direction, and counts as absent.
        known = np.isin(rows, used[words.any(axis=1)])
        tokens = np.bincount(owners, minlength=len(texts.pieces))
        known_tokens = np.bincount(owners[known], minlength=len(texts.pieces))
        words_of_piece = pa.ListArray.from_arrays(
            np.concatenate([[0], np.cumsum(known_tokens)]),
            np.searchsorted(used, rows[known]).astype(np.int32),
        )
        vectors = np.empty((len(texts), self.table.width), dtype=np.float32)

        def fill(span: Span) -> None:
            indices, offsets = texts.block(*span)
            lists = words_of_piece.take(indices)
            columns, starts = lists.flatten().to_numpy(), lists.offsets.to_numpy()[offsets]
            # The words stay in the text's order, so texts with the same word vectors get the same bits.
            ones = np.ones(len(columns), dtype=np.float32)
            counts = scipy.sparse.csr_array((ones, columns, starts), shape=(len(starts) - 1, len(words)))
            vectors[slice(*span)] = counts @ words / np.maximum(np.diff(starts), 1)[:, None]

        list(thread_map(fill, texts.spans()))
        return Encoded(vectors, texts.sum_by_text(tokens), texts.sum_by_text(tokens - known_tokens))


def _find_tokens(pieces: pa.StringArray, vocabulary: pa.StringArray) -> tuple[Rows, Rows]:
    """For each token in order, the index of its piece, and its row in the vocabulary or -1."""
    spaced = pc.replace_substring_regex(plain_spelling(pieces), _CLITIC, r" \1\2")
    words, owners = _split(spaced, f"[^{WORD_CHARACTERS}']+")
    words = pc.utf8_trim(words, "'")
    rows = _find_rows(words, vocabulary)
    # A word with an apostrophe that the vocabulary lacks (l'homme) is looked up in its parts.
    parts, sources = _split(words.filter(rows < 0), "'")
    places = np.concatenate([np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)[sources]])
    order = np.argsort(places, kind="stable")
    return owners[places[order]], np.concatenate([rows[rows >= 0], _find_rows(parts, vocabulary)])[order]


def _split(strings: pa.StringArray, pattern: str) -> tuple[pa.StringArray, Rows]:
    """The parts that aren't empty, and the index of the string that each came from."""
    lists = pc.split_pattern_regex(strings, pattern)
    filled = pc.not_equal(pc.utf8_trim(lists.flatten(), "'"), "")
    return lists.flatten().filter(filled), pc.list_parent_indices(lists).filter(filled).to_numpy()


def _find_rows(words: pa.StringArray, vocabulary: pa.StringArray) -> Rows:
    """As written, in lower case, or with a capital; failing those, the same with a dot (Mr.)."""
    encoded = words.dictionary_encode()
    distinct = encoded.dictionary
    forms = [distinct, pc.utf8_lower(distinct), pc.utf8_capitalize(distinct)]
    forms += [pc.binary_join_element_wise(form, ".", "") for form in forms]
    return first_found(forms, vocabulary)[encoded.indices.to_numpy()]
