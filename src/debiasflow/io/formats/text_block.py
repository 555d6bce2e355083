"""Parses whole lines of text at once. A token is whatever precedes a line's last `width` fields.

NumPy finds the fields and Arrow converts them where they lie, so odd rows take the same path as the rest.
"""

import bisect
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from debiasflow.core.batch import Batch, Matrix, Rows
from debiasflow.core.spelling import flags
from debiasflow.io.formats.faults import (
    CUT_SHORT,
    LINE_TOO_LONG,
    MAX_ROW_BYTES,
    RowFault,
    check_finite,
    counted,
    shown,
    shown_text,
)
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.text_layout import NUMBER, Layout, trailing_numbers
from debiasflow.io.formats.tokens import decode_tokens, unquote

_TAB, _NEWLINE, _RETURN, _SPACE = b"\t\n\r "
# A surplus value ends up in the token, and so does a whole row whose line break was lost.
_HOLDS_VALUES = rf"\s{NUMBER}$|\s{NUMBER}\s+{NUMBER}\s"
_NUMBERED_PHRASE = r"^\S+(?: [^\s0-9]+)* 0*[1-9][0-9]*$"


class _Lines(NamedTuple):
    """The lines of a block that aren't blank."""

    number: Rows
    start: Rows
    stop: Rows
    first_field: Rows
    first_value: Rows


def parse_block(block: bytes, layout: Layout, options: ReadOptions) -> tuple[Batch, int]:
    """The rows of a block that ends in a newline, and its number of lines, blank ones included."""
    width = layout.width
    edges, stops = _split(np.frombuffer(block, np.uint8))
    starts = np.concatenate([[0], stops[:-1] + 1])
    first, after = np.searchsorted(edges, starts) // 2, np.searchsorted(edges, stops, "right") // 2
    filled = np.flatnonzero((after > first) | (stops - starts > MAX_ROW_BYTES))
    lines = _Lines(filled, starts[filled], stops[filled], first[filled], after[filled] - width)
    if not len(filled):
        return Batch(pa.array([], pa.string()), np.empty((0, width), np.float32)), len(stops)
    try:
        return _parse_rows(block, edges, lines, layout, options), len(stops)
    except RowFault as fault:
        # Each check covers the whole block, so a later check may have failed on an earlier line.
        if fault.index:
            parse_block(block[: lines.start[fault.index]], layout, options)
        raise RowFault(int(lines.number[fault.index]), fault.cause) from None


def _split(data: NDArray[np.uint8]) -> tuple[Rows, Rows]:
    """The fields' edges and the newlines' places. Field i is data[edges[2 * i] : edges[2 * i + 1]].

    Passes over the block are slow, so one comparison finds the fields, and rare control bytes are added.
    """
    controls = np.flatnonzero((data < _SPACE) & (data != _TAB))
    codes = data[controls]
    in_field = np.zeros(len(data) + 1, bool)
    np.greater(data, _SPACE, out=in_field[1:])
    in_field[1 + controls[(codes != _NEWLINE) & (codes != _RETURN)]] = True
    return np.flatnonzero(in_field[1:] != in_field[:-1]), controls[codes == _NEWLINE]


def _parse_rows(block: bytes, edges: Rows, lines: _Lines, layout: Layout, options: ReadOptions) -> Batch:
    width = layout.width
    _check_lengths(block, edges, lines, width)
    vectors = _vectors(block, edges, lines, width)
    check_finite(vectors)
    # A token with no field of its own is empty or all space: it ends one separator before the values.
    has_field = lines.first_value > lines.first_field
    token_stops = np.where(has_field, edges[2 * lines.first_value - 1], edges[2 * lines.first_value] - 1)
    token_edges = np.column_stack([lines.start, token_stops]).ravel()
    tokens = decode_tokens(_slices(block, token_edges, np.ones(len(vectors), bool)).drop_null(), options)
    odd = np.flatnonzero(has_field & (edges[2 * lines.first_value - 2] > lines.start))
    if len(odd):
        before_tab = np.frombuffer(block, np.uint8)[token_stops[odd]] == _TAB
        surplus = odd[_hold_values(tokens.take(odd), vectors[odd], before_tab)]
        if len(surplus):
            raise _surplus_fault(int(surplus[0]), tokens[surplus[0]].as_py(), width)
    return Batch(unquote(tokens) if layout.quoted else tokens, vectors)


def _check_lengths(block: bytes, edges: Rows, lines: _Lines, width: int) -> None:
    for row in np.flatnonzero(lines.stop - lines.start > MAX_ROW_BYTES)[:1].tolist():
        raise RowFault(row, LINE_TOO_LONG)
    first_value = np.maximum(lines.first_value, lines.first_field)
    short = (lines.first_value < lines.first_field) | (edges[2 * first_value] == lines.start)
    for row in np.flatnonzero(short)[:1].tolist():
        line = block[lines.start[row] : lines.stop[row]]
        values = counted(len(trailing_numbers(line)), "value")
        raise RowFault(
            row,
            f"{values}, but this file's rows have {width}: {shown_text(line)}.\n"
            f"{CUT_SHORT} If you made it, correct or remove that line.",
        )


def _vectors(block: bytes, edges: Rows, lines: _Lines, width: int) -> Matrix:
    runs = np.column_stack([lines.first_value - lines.first_field, np.full(len(lines.start), width)])
    is_value = np.repeat(np.tile([False, True], len(runs)), runs.ravel())
    fields = _slices(block, edges, is_value)
    try:
        numbers = fields.cast(pa.float32())
    except pa.ArrowInvalid:
        index = _first_refused(fields)
        raise RowFault(
            int(np.searchsorted(lines.first_field, index // 2, "right")) - 1,
            f"{shown_text(fields[index].as_py())} is not a number, and each row "
            f"must end in {counted(width, 'number')} such as -0.25.\nCorrect or remove that row.",
        ) from None
    values = np.frombuffer(numbers.buffers()[1], np.float32, len(numbers))[::2]
    return sliding_window_view(values, width)[lines.first_value]


def _first_refused(fields: pa.Array) -> int:
    """The index of the first field that isn't a number, which Arrow's error doesn't give."""

    def fails_by(index: int) -> bool:
        try:
            fields[: index + 1].cast(pa.float32())
        except pa.ArrowInvalid:
            return True
        return False

    return bisect.bisect_left(range(len(fields)), True, key=fails_by)


def _slices(block: bytes, edges: Rows, wanted: NDArray[np.bool_]) -> pa.LargeBinaryArray:
    """A view of the block, cut at `edges`. Gaps between fields, and unwanted fields, are null."""
    # Widening to two bytes puts a zero after each flag.
    valid = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, edges.astype(np.int64, copy=False), block)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def _hold_values(tokens: pa.StringArray, vectors: Matrix, before_tab: NDArray[np.bool_]) -> NDArray[np.bool_]:
    def matches(pattern: str) -> NDArray[np.bool_]:
        return flags(pc.match_substring_regex(tokens, pattern).fill_null(False))

    # A whole number stands out as part of the token only among values that are mostly fractions.
    numbered_phrase = matches(_NUMBERED_PHRASE) & ((vectors % 1 != 0).mean(axis=1) > 0.5)
    ended_by_tab = before_tab & ~matches(r"\t")
    return matches(_HOLDS_VALUES) & ~numbered_phrase & ~ended_by_tab


def _surplus_fault(row: int, token: str, width: int) -> RowFault:
    return RowFault(
        row,
        f"more than the {counted(width, 'value')} that this file's rows have, or else the token is "
        f"{shown(token)}.\n"
        "Correct the row. If that is the token, put a tab after it or join it with underscores.",
    )
