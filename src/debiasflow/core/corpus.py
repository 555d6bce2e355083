"""Many texts, held so that work on words is done once for each distinct spelling."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Rows, Span

# What a word is made of, in any script, for a character class of Arrow's regular expressions.
# Persian and Indic words hold the two zero-width joiners.
WORD_CHARACTERS = r"\pL\pM\pN_\x{200c}\x{200d}"
# Texts are handled in blocks of about this many pieces, which bounds each thread's memory.
_BLOCK_PIECES = 1 << 19
_LONG_TEXT_PIECES = 20


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts split at white space. Text `i` is the `pieces` at `indices[offsets[i] : offsets[i + 1]]`."""

    pieces: pa.StringArray = field(repr=False)
    indices: Rows = field(repr=False)
    offsets: Rows = field(repr=False)

    @classmethod
    def of(cls, blocks: Iterable[pa.StringArray]) -> "Corpus":
        """Split one or more blocks of texts. Only one block's pieces are spelled out at a time."""
        sizes, encoded = [], []
        for block in blocks:
            lists = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(block))
            sizes.append(pc.list_value_length(lists).to_numpy())
            encoded.append(lists.flatten().dictionary_encode())
        whole = pa.chunked_array(encoded).unify_dictionaries().combine_chunks()
        offsets = np.concatenate([[0], np.cumsum(np.concatenate(sizes))])
        return cls(whole.dictionary, whole.indices.to_numpy(), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def spans(self) -> list[Span]:
        starts = np.unique(self.offsets[:-1] // _BLOCK_PIECES, return_index=True)[1].tolist()
        return list(zip(starts, [*starts[1:], len(self)], strict=True))

    def block(self, start: int, stop: int) -> tuple[Rows, Rows]:
        """The `indices` and `offsets` of these texts alone."""
        offsets = self.offsets[start : stop + 1]
        return self.indices[offsets[0] : offsets[-1]], offsets - offsets[0]

    def strings(self) -> Iterator[list[str]]:
        """The texts in order, a block at a time, with one space between their pieces."""
        return (block.to_pylist() for block in self._joined(self.pieces, " "))

    def first_copies(self) -> Rows:
        """For each text, the first that differs only in case, spacing and a sentence's punctuation.

        Long texts may also differ in their digits, as copies do that were given an id or a date.
        """
        plain = pc.utf8_lower(pc.utf8_normalize(self.pieces, "NFKD"))
        plain = pc.replace_substring_regex(plain, r"""[\pZ\p{Cf}\p{Pi}\p{Pf}.,;:!?"']+""", "")
        texts = pa.chunked_array(self._joined(plain, ""))
        is_long = np.diff(self.offsets) >= _LONG_TEXT_PIECES
        texts = pc.if_else(is_long, pc.replace_substring_regex(texts, r"\d+", ""), texts)
        return pc.index_in(texts, value_set=texts).to_numpy()

    def _joined(self, pieces: pa.StringArray, separator: str) -> Iterator[pa.StringArray]:
        for span in self.spans():
            indices, offsets = self.block(*span)
            yield pc.binary_join(pa.ListArray.from_arrays(offsets, pieces.take(indices)), separator)

    def sum_by_text(self, values: np.ndarray) -> Rows:
        """Given a whole number for each distinct piece, the total for each text."""
        blocks = (self.block(*span) for span in self.spans())
        return np.concatenate([np.add.reduceat(values[at], ends[:-1], dtype=np.int64) for at, ends in blocks])


def plain_spelling(words: pa.StringArray) -> pa.StringArray:
    """Accents joined to their letters and straight apostrophes, as vocabularies have them."""
    # Up to pyarrow 25 at least, `utf8_normalize` separates accents when it is asked to join them.
    unusual = pc.invert(pc.string_is_ascii(words))
    joined = [unicodedata.normalize("NFC", word) for word in words.filter(unusual).to_pylist()]
    return pc.replace_substring(pc.replace_with_mask(words, unusual, pa.array(joined, pa.string())), "’", "'")
