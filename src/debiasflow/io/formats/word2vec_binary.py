"""word2vec binary: a text header, then rows of a token, a space and little-endian float32."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, Matrix
from debiasflow.io.formats import faults
from debiasflow.io.formats.containers import Content
from debiasflow.io.formats.faults import CUT_SHORT, MAX_ROW_BYTES, RowFault
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.text_layout import Header

# Three in four floats that are read from the wrong byte fall outside these magnitudes.
_SMALLEST, _LARGEST = 1e-12, 1e6
# So a shifted row has such a value among its first 32, but for one chance in 10**19.
_SCREENED_VALUES = 32
_TEXT = re.compile(rb"[^\x00-\x1f]{0,200} ")


def read_word2vec_binary(content: Content, header: Header, options: ReadOptions) -> Iterator[Batch]:
    # Some writers end each row with a line break. The last group takes a row that isn't complete yet.
    pattern = re.compile(rb"(?:\r?\n)*+([^ ]*+) (.{%d})|(.+)" % (4 * header.width), re.DOTALL)
    rows, rest = 0, b""
    try:
        for chunk in content.chunks_from(len(header.text)):
            matches = pattern.findall(rest + chunk)
            rest = matches.pop()[2] if matches and matches[-1][2] else b""
            if matches:
                tokens, values, _ = zip(*matches, strict=True)
                vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, header.width)
                _check_phrases(tokens, values, vectors)
                if b"\n" in b"".join(tokens):
                    row = [b"\n" in token for token in tokens].index(True)
                    raise RowFault(f"the token holds a line break.\n{CUT_SHORT}", row)
                words = faults.decode_tokens(pa.array(tokens, pa.binary()), options, options.encoding)
                faults.check_finite(vectors)
                rows += len(vectors)
                yield Batch(words, vectors)
            if len(rest) > MAX_ROW_BYTES:
                break
        if rest.strip(b"\r\n"):
            raise RowFault(f"this is not a token and {header.width} values.\n{CUT_SHORT}")
    except RowFault as fault:
        raise fault.error(content.name, "row", rows) from None
    faults.check_row_count(rows, header.rows, content.name)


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
                phrase = (tokens[row] + b" " + text[: space.start()]).decode(errors="replace")
                raise RowFault(
                    f"the token {phrase!r} seems to have a space, which in word2vec binary ends a token.\n"
                    "Save the vectors as text (in gensim, binary=False), or join phrases with underscores.",
                    row,
                )


def _unlikely(values: Matrix) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values)
        return ~((sizes == 0) | ((sizes >= _SMALLEST) & (sizes <= _LARGEST)))
