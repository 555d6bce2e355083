"""Tables as pandas, R and spreadsheets save them: a column of words, and a column for each value."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from debiasflow.core.batch import Batch
from debiasflow.io.formats.containers import Source
from debiasflow.io.formats.faults import (
    CUT_SHORT,
    LINE_TOO_LONG,
    MAX_ROW_BYTES,
    RowFault,
    check_finite,
    shown,
)
from debiasflow.io.formats.options import ReadOptions
from debiasflow.io.formats.table_layout import TableLayout, doubled_quotes, filled_rows
from debiasflow.io.formats.text import LineParser
from debiasflow.io.formats.text_layout import NUMBER
from debiasflow.io.formats.tokens import decode_tokens


def read_table(source: Source, layout: TableLayout) -> Iterator[Batch]:
    parse = partial(_parse_block, layout=layout, options=source.options)
    parser = LineParser(parse, layout.skipped_lines)
    return parser.read(source, layout.skipped_bytes)


def _parse_block(block: bytes, layout: TableLayout, options: ReadOptions) -> tuple[Batch, int]:
    lines = block.count(b"\n")
    if len(block) > MAX_ROW_BYTES:
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        for line in np.flatnonzero(np.diff(ends, prepend=-1) > MAX_ROW_BYTES + 1).tolist():
            raise RowFault(line, LINE_TOO_LONG)
    if (table := _read_cells(block, layout)) is None:
        # Arrow knows neither lines of spaces nor R's way to escape a quotation mark.
        blank = rb"(?m)^[ \t\r%s]+$" % layout.separator.encode()
        block = doubled_quotes(re.sub(blank, b"", block), layout.separator)
        if (table := _read_cells(block, layout)) is None:
            raise _find_fault(block, layout)
    words, values = table.column(0).combine_chunks(), table.remove_column(0)
    vectors = np.empty((table.num_columns - 1, len(table)), np.float32)
    for row, column in zip(vectors, values.columns, strict=True):
        row[:] = column.to_numpy()
    # A spreadsheet saves an empty row as separators alone.
    filled = ~np.isnan(vectors[0]) | (pc.binary_length(words).to_numpy() > 0)
    filled[~filled] = ~np.isnan(vectors[:, ~filled]).all(axis=0)
    try:
        check_finite(matrix := np.ascontiguousarray(vectors.T[filled]), nan="empty or NaN")
        tokens = decode_tokens(words.filter(filled), options)
        return Batch(pc.ascii_trim(tokens, " ") if layout.padded else tokens, matrix), lines
    except RowFault as fault:
        row = next(islice(filled_rows(block, layout.separator, layout.quoted), fault.index, None), None)
        raise RowFault(row.number - 1 if row else fault.index, fault.cause) from None


def _read_cells(block: bytes, layout: TableLayout) -> pa.Table | None:
    """The words and then the values, or None if the block isn't a sound table."""
    types = {str(layout.word): pa.binary()} | {str(at): pa.float32() for at in layout.values}
    try:
        table = pyarrow.csv.read_csv(
            # The line break keeps Arrow from dropping a byte-order mark that is part of a word.
            pa.BufferReader(b"\n" + block),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(layout.columns))),
                use_threads=False,
                block_size=len(block) + 2,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, quote_char=layout.quoted and '"', newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=["", "NA"],
                decimal_point=layout.decimal_mark,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Between two stray quotation marks, whole rows would pass for one word.
    return None if pc.any(pc.match_substring(table.column(0), "\n")).as_py() else table


def _find_fault(block: bytes, layout: TableLayout) -> RowFault:
    """Arrow's errors name no line, so go through the block again, slowly."""
    number = re.compile(rf"\s*({NUMBER}|NA|)\s*".replace(r"\.", re.escape(layout.decimal_mark)))
    for row in filled_rows(block, layout.separator, layout.quoted):
        cells = row.values
        if len(cells) != layout.columns or "\n" in row.text.rstrip():
            return RowFault(
                row.number - 1,
                f"{shown(row.text.strip())} is not a row of {layout.columns} cells, as the others are.\n"
                "Correct or remove it. A word that holds the separator needs quotation marks, "
                'the word " is written """", and a word with a line break needs Parquet.',
            )
        if wrong := [cells[at] for at in layout.values if not number.fullmatch(cells[at])]:
            cause = f"{shown(wrong[0])} is not a number such as -0{layout.decimal_mark}25."
            return RowFault(row.number - 1, f"{cause}\nCorrect or remove that row.")
    return RowFault(0, f"this line or one soon after it is not a row of the table.\n{CUT_SHORT}")
