"""word2vec binary: a text header, then rows of a token, a space and little-endian float32."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, Matrix
from debiasflow.io.formats.containers import Source
from debiasflow.io.formats.faults import (
    CUT_SHORT,
    MAX_ROW_BYTES,
    RowFault,
    check_finite,
    check_row_count,
    shown_text,
)
from debiasflow.io.formats.text_layout import Layout
from debiasflow.io.formats.tokens import decode_tokens

# Three in four floats that are read from the wrong byte fall outside these magnitudes.
_SMALLEST, _LARGEST = 1e-12, 1e6
# So a shifted row has such a value among its first 32, but for one chance in 10**19.
_SCREENED_VALUES = 32
_TEXT = re.compile(rb"[^\x00-\x1f]{0,200} ")


def read_word2vec_binary(source: Source, layout: Layout) -> Iterator[Batch]:
    size = 4 * layout.width
    # Some writers end each row with a line break. The last group takes a row that isn't complete yet.
    pattern = re.compile(rb"((?:\r?\n)*+)([^ ]*+) (.{%d})|(.+)" % size, re.DOTALL)
    first_row = pattern.match(source.head, layout.skipped_bytes)
    has_breaks = bool(first_row and source.head.startswith((b"\n", b"\r\n"), first_row.end()))
    rows, rest = 0, b""
    try:
        for chunk in source.chunks_from(layout.skipped_bytes):
            matches = pattern.findall(rest + chunk)
            rest = matches.pop()[3] if matches and matches[-1][3] else b""
            if matches:
                breaks, tokens, values, _ = zip(*matches, strict=True)
                vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, layout.width)
                _check_phrases(tokens, values, vectors)
                if has_breaks:
                    _check_breaks(breaks, is_first_chunk=not rows)
                words = decode_tokens(pa.array(tokens, pa.binary()), source.options, source.options.encoding)
                check_finite(vectors)
                rows += len(vectors)
                yield Batch(words, vectors)
            if len(rest) > MAX_ROW_BYTES:
                raise RowFault(0, f"longer than the limit of {MAX_ROW_BYTES:,} bytes.\n{CUT_SHORT}")
        if rest.strip(b"\r\n"):
            raise RowFault(0, f"the file ends before this row's {layout.width} values do.\n{CUT_SHORT}")
    except RowFault as fault:
        raise fault.after(rows).error(source.name, "row") from None
    check_row_count(rows, layout.promised_rows, source.name)


def _check_phrases(tokens: Sequence[bytes], values: Sequence[bytes], vectors: Matrix) -> None:
    """Only a space marks where a token ends, so the rest of a phrase would be read as values."""
    unlikely = _unlikely(vectors[:, :_SCREENED_VALUES]).sum(axis=1)
    for row in np.flatnonzero(unlikely).tolist():
        text = match[0] if (match := _TEXT.match(values[row])) else b""
        for space in re.finditer(b" ", text):
            rest = values[row][space.end() :]
            shifted = np.frombuffer(rest, "<f4", min(len(rest) // 4, _SCREENED_VALUES))
            # The row makes far more sense if its values start after this space.
            if 4 * _unlikely(shifted).sum() < unlikely[row]:
                phrase = tokens[row] + b" " + text[: space.start()]
                raise RowFault(
                    row,
                    f"the token {shown_text(phrase)} seems to have a space, "
                    "which in word2vec binary ends a token.\n"
                    "Save the vectors as text (in gensim, binary=False), or join phrases with underscores.",
                )


def _unlikely(values: Matrix) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values)
        return ~((sizes == 0) | ((sizes >= _SMALLEST) & (sizes <= _LARGEST)))


def _check_breaks(breaks: Sequence[bytes], is_first_chunk: bool) -> None:
    """`breaks` has what stands before each row. Nothing stands before the file's first."""
    start = 1 if is_first_chunk else 0
    if not all(breaks[start:]):
        row = breaks.index(b"", start) - 1
        raise RowFault(row, f"the line doesn't end after its values, as the first one does.\n{CUT_SHORT}")
