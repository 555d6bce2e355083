"""GloVe text, and word2vec text or fastText .vec, which add a header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from debiasflow.core.batch import Batch
from debiasflow.core.parallel import thread_map
from debiasflow.io.formats.containers import CHUNK_BYTES, Source
from debiasflow.io.formats.faults import MAX_ROW_BYTES, RowFault, check_row_count
from debiasflow.io.formats.text_block import parse_block
from debiasflow.io.formats.text_layout import Layout

# Enough to keep the threads parsing while the caller writes a row group.
_BLOCKS_AHEAD = 16


@dataclass
class LineParser:
    """Turns consecutive chunks of text into batches, counting the lines.

    `parse` gives a block's rows and its number of lines.
    """

    parse: Callable[[bytes], tuple[Batch, int]]
    lines: int = 0

    def batches(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        try:
            for batch, lines in thread_map(self.parse, _whole_lines(chunks), _BLOCKS_AHEAD):
                self.lines += lines
                if len(batch):
                    yield batch
        except RowFault as fault:
            raise fault.after(self.lines) from None

    def read(self, source: Source, offset: int, promised_rows: int | None = None) -> Iterator[Batch]:
        """The rest of a file, with each fault as an `InputError` that names its line."""
        rows, last_token = 0, None
        try:
            for batch in self.batches(source.chunks_from(offset)):
                rows, last_token = rows + len(batch), batch.tokens[-1].as_py()
                yield batch
        except RowFault as fault:
            raise fault.error(source.name, "line") from None
        check_row_count(rows, promised_rows, source.name, last_token)


def read_text(source: Source, layout: Layout) -> Iterator[Batch]:
    parser = LineParser(partial(parse_block, layout=layout, options=source.options), layout.skipped_lines)
    return parser.read(source, layout.skipped_bytes, layout.promised_rows)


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
