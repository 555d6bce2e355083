"""Reads a file with one word on each line, in blocks of lines that are parsed on threads."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from debiasflow.core.batch import Batch
from debiasflow.core.parallel import thread_map
from debiasflow.io.formats.containers import CHUNK_BYTES, Content
from debiasflow.io.formats.faults import MAX_ROW_BYTES, RowFault, check_row_count

# Enough to keep the threads parsing while the caller writes a row group.
_BLOCKS_AHEAD = 16


class Body(NamedTuple):
    """The lines below any header. `parse` takes some whole lines, and raises RowFault if one is faulty."""

    parse: Callable[[bytes], Batch]
    first_byte: int
    lines_above: int = 0
    promised_rows: int | None = None


@dataclass
class LineParser:
    """Turns consecutive chunks of text into batches. A fault's index counts on from `lines`."""

    parse: Callable[[bytes], Batch]
    lines: int = 0

    def batches(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        for batch, lines in thread_map(self._parse_block, _whole_lines(chunks), _BLOCKS_AHEAD):
            self.lines += lines
            if len(batch):
                yield batch

    def _parse_block(self, block: bytes) -> tuple[Batch, int]:
        # A line that is far too long spans chunks, so it starts a block.
        if block.index(b"\n") > MAX_ROW_BYTES:
            raise RowFault(f"longer than the limit of {MAX_ROW_BYTES:,} bytes.\nPut one word on each line.")
        try:
            return self.parse(block), int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        except RowFault:
            # Arrow's errors name no line, so try them one by one.
            for index, line in enumerate(io.BytesIO(block)):
                try:
                    self.parse(line)
                except RowFault as fault:
                    raise RowFault(fault.cause, index) from None
            raise


def read_lines(content: Content, body: Body) -> Iterator[Batch]:
    parser, rows, last_token = LineParser(body.parse, body.lines_above), 0, None
    try:
        for batch in parser.batches(content.chunks_from(body.first_byte)):
            rows, last_token = rows + len(batch), batch.tokens[-1].as_py()
            yield batch
    except RowFault as fault:
        raise fault.error(content.name, "line", parser.lines) from None
    check_row_count(rows, body.promised_rows, content.name, last_token)


def range_chunks(path: Path, start: int, stop: int, body_start: int) -> Iterator[bytes]:
    """The lines that begin at or after byte `start` and before byte `stop`."""
    with path.open("rb") as file:
        stop = _line_start(file, stop)
        start = start if start == body_start else _line_start(file, start)
        file.seek(start)
        for offset in range(start, stop, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, stop - offset))


def _line_start(file: IO[bytes], offset: int) -> int:
    file.seek(offset - 1)
    ahead = file.read(MAX_ROW_BYTES + 2)
    # With no newline ahead, the file ends here or the line is too long and will be refused.
    return offset - 1 + (ahead.find(b"\n") + 1 or len(ahead))


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        if cut := chunk.rfind(b"\n") + 1:
            yield rest + memoryview(chunk)[:cut]
            rest = b""
        rest += chunk[cut:]
        if len(rest) > MAX_ROW_BYTES:
            break  # enough for the parser to refuse it, with its line number
    if rest:
        yield rest + b"\n"
