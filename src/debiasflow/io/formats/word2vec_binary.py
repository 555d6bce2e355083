"""word2vec binary: a text header, then rows of a token, a space and little-endian float32.

Only the space marks where a token ends, so a token that holds one would shift every byte after it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from debiasflow.core.batch import Batch, Matrix
from debiasflow.io.formats.containers import Source
from debiasflow.io.formats.faults import CUT_SHORT, RowFault, check_finite, check_row_count, shown_text
from debiasflow.io.formats.limits import MAX_ROW_BYTES
from debiasflow.io.formats.notes import Mask
from debiasflow.io.formats.text_layout import read_layout
from debiasflow.io.formats.tokens import decode_tokens

_PHRASE_BYTES = 1024
_TEXT = re.compile(rb"[^\x00-\x08\x0b-\x1f]{0,%d}" % _PHRASE_BYTES)
# Three in four floats that are read from the wrong byte fall outside these magnitudes.
_SMALLEST, _LARGEST = 1e-12, 1e6
# So a shifted row has such a value among its first 32, but for one chance in 10**19.
_SCREENED_VALUES = 32


def read_word2vec_binary(source: Source) -> Iterator[Batch]:
    layout = read_layout(source.head, source.name)
    size = 4 * layout.width
    # Some writers end each row with a newline. The last group takes a row that isn't complete yet.
    row = re.compile(rb"((?:\r?\n)*+)([^ ]*+) (.{%d})|(.+)" % size, re.DOTALL)
    rows, rest = 0, b""
    try:
        for chunk in chain(source.chunks_from(layout.skipped_bytes), [None]):
            data = rest + (chunk or b"")
            # Until the file ends, leave enough bytes unread to check the last row against what follows it.
            stop = len(data) if chunk is None else max(0, len(data) - _PHRASE_BYTES - 2)
            found = row.findall(data, 0, stop)
            rest = (found.pop()[3] if found and found[-1][3] else b"") + data[stop:]
            if found:
                breaks, tokens, values, _ = zip(*found, strict=True)
                vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, layout.width)
                _check_alignment(data, breaks, tokens, vectors)
                words = decode_tokens(pa.array(tokens, pa.binary()), source.options, source.options.encoding)
                check_finite(vectors)
                rows += len(vectors)
                yield Batch(words, vectors)
            if len(rest) > MAX_ROW_BYTES + _PHRASE_BYTES + 2:
                raise RowFault(0, f"longer than the limit of {MAX_ROW_BYTES:,} bytes.\n{CUT_SHORT}")
        if rest.strip(b"\r\n"):
            raise RowFault(0, f"the file ends before this row's {layout.width} values do.\n{CUT_SHORT}")
    except RowFault as fault:
        raise fault.after(rows).error(source.name, "row") from None
    check_row_count(rows, layout.promised_rows, source.name)


def _check_alignment(data: bytes, breaks: Sequence[bytes], tokens: Sequence[bytes], vectors: Matrix) -> None:
    """Refuse a row whose values don't start right after the first space, or don't end where they should."""
    width = vectors.shape[1]
    unlikely = _unlikely(vectors[:, :_SCREENED_VALUES]).any(axis=1)
    after_break = np.fromiter(map(len, breaks), np.int64, len(breaks))
    stops = np.cumsum(after_break + np.fromiter(map(len, tokens), np.int64, len(tokens)) + 1 + 4 * width)
    lost_break = (after_break > 0) & np.append(after_break[1:] == 0, data[stops[-1] :][:1] not in b"\r\n")
    for row in np.flatnonzero(unlikely | lost_break | (width < _SCREENED_VALUES)).tolist():
        stop = int(stops[row])
        start = stop - 4 * width
        if (more := _rest_of_phrase(data, start, stop, bool(after_break[row]))) is not None:
            raise RowFault(
                row,
                f"the token {shown_text(tokens[row] + b' ' + more)} has a space, "
                "which in word2vec binary ends a token.\n"
                "Save the vectors as text (in gensim, binary=False), or join phrases with underscores.",
            )
        next_token = data[stop : stop + _PHRASE_BYTES].partition(b" ")[0]
        if lost_break[row] and (b"\n" in next_token or _unlikely(vectors[row]).mean() > 0.25):
            raise RowFault(
                row, f"the line doesn't end after {width} values, as the one before does.\n{CUT_SHORT}"
            )


def _rest_of_phrase(data: bytes, start: int, stop: int, after_break: bool) -> bytes | None:
    """The text at `start`, if the row makes more sense with that text as part of its token."""
    text = match[0] if (match := _TEXT.match(data, start)) else b""
    if b" " not in text:
        return None

    def unlikely_values(shift: int) -> int:
        return int(_unlikely(np.frombuffer(data[start + shift : stop + shift], "<f4")).sum())

    def ends_line(shift: int) -> bool:
        return data[stop + shift : stop + shift + 1] == b"\n"

    next_token, space, _ = data[stop : stop + _PHRASE_BYTES].partition(b" ")
    next_row_is_sound = ends_line(0) or (bool(space) and _is_printable(next_token.lstrip()))
    as_read, found = unlikely_values(0), []
    for shift in (gap.end() for gap in re.finditer(b" ", text)):
        if stop + shift > len(data) or (after_break and ends_line(0) and not ends_line(shift)):
            continue
        # A few shifted values can look sound by chance. Then the bytes that they leave over give them away.
        left_over = not next_row_is_sound and _is_printable(text[:shift])
        if (as_read or left_over) and 2 * (shifted := unlikely_values(shift)) <= as_read:
            found.append((shifted, shift))
    return text[: min(found)[1] - 1] if found else None


def _is_printable(text: bytes) -> bool:
    return text.decode(errors="surrogateescape").isprintable()


def _unlikely(values: Matrix) -> Mask:
    sizes = np.abs(values)
    with np.errstate(invalid="ignore"):
        return ~((sizes <= _LARGEST) & ((sizes >= _SMALLEST) | (sizes == 0)))
