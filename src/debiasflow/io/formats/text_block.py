"""Parses whole lines of GloVe text at once. A token is whatever precedes a line's last `width` fields.

NumPy finds the fields and Arrow converts them where they lie, so odd rows take the same path as the rest.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from debiasflow.core.batch import Batch, Matrix, Rows
from debiasflow.core.spelling import flags
from debiasflow.io.formats.faults import (
    CUT_SHORT,
    MEND_ROW,
    RowFault,
    check_finite,
    counted,
    decode_tokens,
    shown,
)
from debiasflow.io.formats.notes import Mask
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.text_layout import NUMBER, trailing_numbers

_TAB, _NEWLINE, _RETURN, _SPACE = b"\t\n\r "
# A surplus value ends up in the token, and so does a whole row whose line break was lost.
_HOLDS_VALUES = rf"\s{NUMBER}$|\s{NUMBER}\s+{NUMBER}\s"
_NUMBERED_PHRASE = r"^\S+(?: [^\s0-9]+)* 0*[1-9][0-9]*$"


def parse_glove(block: bytes, width: int, quoted: bool, options: ReadOptions) -> Batch:
    data = np.frombuffer(block, np.uint8)
    edges, line_ends = _split(data)
    # For each line that isn't blank: its first byte, and the indices of its first field and its first value.
    starts = np.concatenate([[0], line_ends[:-1] + 1])
    first_field = np.searchsorted(edges, starts) // 2
    first_value = np.searchsorted(edges, line_ends, "right") // 2 - width
    is_filled = first_value + width > first_field
    starts, first_field, first_value = starts[is_filled], first_field[is_filled], first_value[is_filled]
    if not len(starts):
        return Batch(pa.array([], pa.string()), np.empty((0, width), np.float32))

    is_short = (first_value < first_field) | (edges[2 * np.maximum(first_value, first_field)] == starts)
    if is_short.any():
        line = block[starts[is_short][0] :].partition(b"\n")[0]
        raise RowFault(
            f"{counted(len(trailing_numbers(line)), 'value')}, but this file's rows have {width}: "
            f"{shown(line.decode(errors='replace'))}.\n{CUT_SHORT} If you made it, correct that line."
        )
    vectors = _vectors(block, edges, first_field, first_value, width)

    # A token with no field of its own is empty or all space: it ends one separator before the values.
    has_field = first_value > first_field
    token_ends = np.where(has_field, edges[2 * first_value - 1], edges[2 * first_value] - 1)
    token_edges = np.column_stack([starts, token_ends]).ravel()
    tokens = decode_tokens(_slices(block, token_edges, np.ones(len(starts), bool)).drop_null(), options)
    phrases = np.flatnonzero(has_field & (edges[2 * first_value - 2] > starts))
    if len(phrases):
        _check_phrases(tokens.take(phrases), vectors[phrases], data[token_ends[phrases]] == _TAB)
    return Batch(_unquoted(tokens) if quoted else tokens, vectors)


def _split(data: np.ndarray) -> tuple[Rows, Rows]:
    """The fields' edges and the newlines' places. Field i is data[edges[2 * i] : edges[2 * i + 1]].

    Passes over the block are slow, so one comparison finds the fields, and rare control bytes are added.
    """
    controls = np.flatnonzero((data < _SPACE) & (data != _TAB))
    codes = data[controls]
    in_field = np.zeros(len(data) + 1, bool)
    np.greater(data, _SPACE, out=in_field[1:])
    in_field[1 + controls[(codes != _NEWLINE) & (codes != _RETURN)]] = True
    return np.flatnonzero(in_field[1:] != in_field[:-1]), controls[codes == _NEWLINE]


def _vectors(block: bytes, edges: Rows, first_field: Rows, first_value: Rows, width: int) -> Matrix:
    runs = np.column_stack([first_value - first_field, np.full(len(first_field), width)])
    is_value = np.repeat(np.tile([False, True], len(runs)), runs.ravel())
    try:
        numbers = _slices(block, edges, is_value).cast(pa.float32())
    except pa.ArrowInvalid as error:
        field = str(error).partition("'")[2].rpartition("'")[0]
        raise RowFault(f"{shown(field)} is not a number such as -0.25.\n{MEND_ROW}") from None
    values = np.frombuffer(numbers.buffers()[1], np.float32, len(numbers))[::2]
    vectors = sliding_window_view(values, width)[first_value]
    check_finite(vectors)
    return vectors


def _slices(block: bytes, edges: Rows, wanted: Mask) -> pa.LargeBinaryArray:
    """A view of the block, cut at `edges`. Gaps between fields, and unwanted fields, are null."""
    # Widening to two bytes puts a zero after each flag.
    valid = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, edges.astype(np.int64, copy=False), block)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def _check_phrases(tokens: pa.StringArray, vectors: Matrix, before_tab: Mask) -> None:
    def matches(pattern: str) -> Mask:
        return flags(pc.match_substring_regex(tokens, pattern).fill_null(False))

    # A whole number stands out as part of the token only among values that are mostly fractions.
    is_numbered = matches(_NUMBERED_PHRASE) & ((vectors % 1 != 0).mean(axis=1) > 0.5)
    is_ended_by_tab = before_tab & ~matches(r"\t")
    if surplus := tokens.filter(matches(_HOLDS_VALUES) & ~is_numbered & ~is_ended_by_tab).to_pylist():
        raise RowFault(
            f"more than the {counted(vectors.shape[1], 'value')} that this file's rows have, or else the "
            f"token is {shown(surplus[0])}.\n"
            "Correct the row. If that is the token, put a tab after it or join it with underscores."
        )


def _unquoted(tokens: pa.StringArray) -> pa.StringArray:
    """pandas quotes a word that holds a quotation mark or a tab, and doubles the marks inside it."""
    is_quoted = pc.match_substring_regex(tokens, r'^"[^"]*(?:""|\t)(?:[^"]|"")*"$')
    inner = pc.replace_substring(pc.utf8_slice_codeunits(tokens, 1, -1), '""', '"')
    return pc.if_else(is_quoted, inner, tokens)
