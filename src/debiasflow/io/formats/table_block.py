"""Parses whole lines of a CSV table of word vectors at once. This needs Arrow's speed."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from debiasflow.core.batch import Batch
from debiasflow.io.formats.faults import MEND_ROW, RowFault, check_finite, decode_tokens, printable
from debiasflow.io.formats.options import ReadOptions


class TableLayout(NamedTuple):
    separator: str
    quoted: bool
    decimal_mark: str
    padded: bool  # spaces around words only line up the columns, as in "0, she, 0.5"
    columns: int
    word: int
    values: list[int]
    left_out: list[str]
    lines_above: int


def doubled_quotes(text: bytes, separator: str) -> bytes:
    """R's write.table puts a backslash before a quotation mark in a word, but doesn't escape a backslash."""
    return re.sub(rb'\\"(?![%s\r\n])' % re.escape(separator.encode()), b'""', text)


def parse_table(block: bytes, layout: TableLayout, options: ReadOptions) -> Batch:
    try:
        words, *values = _read_columns(block, layout)
    except RowFault:
        # Arrow knows neither empty rows as a spreadsheet saves them, nor R's way to escape a quotation mark.
        filled = re.sub(rb'(?m)^[ \t\r"%s]+$' % layout.separator.encode(), b"", block)
        words, *values = _read_columns(doubled_quotes(filled, layout.separator), layout)
    vectors = np.ascontiguousarray(np.array([column.to_numpy() for column in values], np.float32).T)
    check_finite(vectors)
    tokens = decode_tokens(words.combine_chunks(), options)
    return Batch(pc.ascii_trim(tokens, " ") if layout.padded else tokens, vectors)


def _read_columns(block: bytes, layout: TableLayout) -> list[pa.ChunkedArray]:
    names = [str(position) for position in range(layout.columns)]
    types = {names[layout.word]: pa.binary()} | {names[position]: pa.float32() for position in layout.values}
    try:
        table = pyarrow.csv.read_csv(
            # The line break keeps Arrow from dropping a byte-order mark that is part of a word.
            pa.BufferReader(b"\n" + block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 2),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, quote_char=layout.quoted and '"', newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[],
                decimal_point=layout.decimal_mark,
            ),
        )
    except pa.ArrowInvalid as error:
        reason = re.sub(r".*Row #\d+: ", "", str(error))  # Arrow counts from the start of the block
        raise RowFault(
            f"{printable(reason)}.\n{MEND_ROW} A value is a number such as -0{layout.decimal_mark}25. "
            "A word that holds the separator needs quotation marks, and one with a line break needs Parquet."
        ) from None
    # Between two stray quotation marks, whole rows would pass for one word.
    if pc.any(pc.match_substring(table.column(0), "\n")).as_py():
        raise RowFault(f"a quotation mark is not closed.\n{MEND_ROW}")
    return list(table.columns)
