"""Any source as a stream of checked batches. Its content tells its format, since a download has any name."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from debiasflow.core.batch import Batch
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.core.spelling import flags
from debiasflow.io.formats.containers import CHUNK_BYTES, Content, open_content
from debiasflow.io.formats.lines import Body, read_lines
from debiasflow.io.formats.notes import EXAMPLES, Mask, ReadNotes
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.parquet_input import read_parquet
from debiasflow.io.formats.table_block import parse_table
from debiasflow.io.formats.table_layout import read_table_layout
from debiasflow.io.formats.text_block import parse_glove
from debiasflow.io.formats.text_layout import Header, is_quoted, read_header, read_width, trailing_numbers
from debiasflow.io.formats.word2vec_binary import read_word2vec_binary

_PARQUET = re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]")  # "PAR1" alone could be a token
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
# Files that hold word vectors, and need one step to be read.
_OTHER_FILES = {
    rb"\xba\x16\x4f\x2f": "a fastText model.\nPass the .vec file that is published beside it.",
    rb"\x80[\x02-\x05]": (
        "a Python pickle, such as a model saved by gensim.\nLoading one can run any code. If you trust it, "
        "load it with gensim, call save_word2vec_format() on its vectors and pass that file."
    ),
    rb"\xff\xfe|\xfe\xff": "UTF-16 text.\nSave it as UTF-8, or pass --encoding utf-16.",
    rb"[^\r\n]*+\r[^\r\n]++\r[^\n]*+\Z": "text with CR alone between lines.\nSave it with LF or CRLF.",
    rb"(?s).{257}ustar(\x00|  \x00)": "a tar archive.\nUnpack it and pass the embedding file.",
}


@dataclass
class Stream:
    format: str
    name: str
    # A token that is to be skipped is null here, so that the readers' row numbers and counts stay right.
    _batches: Iterator[Batch]
    ignored_columns: list[str] = field(default_factory=list)
    plain_text: Body | None = None  # set for uncompressed text, which can also be read by byte ranges
    skipped_tokens: int = 0

    def __iter__(self) -> Iterator[Batch]:
        """Yields at least one batch and no empty one, or raises InputError."""
        rows = 0
        for batch in self._batches:
            if batch.tokens.null_count:
                self.skipped_tokens += batch.tokens.null_count
                batch = batch.take(np.flatnonzero(flags(batch.tokens.is_valid())))
            if len(batch):
                rows += len(batch)
                yield batch
        if not rows:
            raise InputError(f"{self.name}: every token was skipped.\nName its encoding with --encoding.")

    def notes(self, tokens: pa.StringArray, width: int, is_zero: Mask) -> tuple[ReadNotes, Mask]:
        """Once all is read: the notes, and which rows to keep, which are the first of each word."""
        keep = np.ones(len(tokens), dtype=bool)
        if pc.count_distinct(tokens).as_py() < len(tokens):
            keep = pc.index_in(tokens, value_set=tokens).to_numpy() == np.arange(len(tokens))
        repeats = tokens.take(np.flatnonzero(~keep))
        examples, zeros = repeats.unique()[:EXAMPLES].to_pylist(), int((is_zero & keep).sum())
        left_out = self.skipped_tokens, self.ignored_columns
        return ReadNotes(self.format, int(keep.sum()), width, len(repeats), examples, zeros, *left_out), keep


@contextmanager
def open_stream(
    path: Path, member: str | None, progress: Progress, options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[Stream]:
    if path.is_dir():
        if member is not None:
            raise InputError(f"{path.name} is a folder, not a zip archive.\nPass the path of the file in it.")
        yield Stream("parquet", path.name, *read_parquet(path, progress, options))
        return
    with open_content(path, member, progress) as content:
        header = read_header(content.head, content.name)
        if header and _is_binary(content.head, header):
            yield Stream("word2vec-binary", content.name, read_word2vec_binary(content, header, options))
        elif not _PARQUET.match(content.head):
            yield _text_stream(_as_utf8(content, options.encoding), options)
        elif content.was_packed:
            raise InputError(f"{content.name} is Parquet inside an archive.\nUnpack it and pass the result.")
        else:
            yield Stream("parquet", path.name, *read_parquet(path, progress, options))


def _is_binary(head: bytes, header: Header) -> bool:
    body = head.removeprefix(header.text)
    if len(trailing_numbers(body.lstrip(b"\r\n").partition(b"\n")[0])) >= min(header.width, 3):
        return False
    # Text with a faulty first row is still text. The sample's last character may be cut.
    return bool(_NOT_TEXT.search(body[:4096].decode(errors="replace")[:1024]))


def _text_stream(content: Content, options: ReadOptions) -> Stream:
    head, name = content.head.removeprefix(codecs.BOM_UTF8), content.name
    # The head of a large file ends in mid-line.
    sample = head.rsplit(b"\n", 1)[0] if len(head) >= CHUNK_BYTES / 2 else head
    for signature, description in _OTHER_FILES.items():
        if re.match(signature, head):
            raise InputError(f"{name} is {description}")
    ignored: list[str] = []
    if header := read_header(head, name):
        format, lines_above = "word2vec", header.text.count(b"\n")
        parse = partial(parse_glove, width=header.width, quoted=False, options=options)
    elif table := read_table_layout(sample, name):
        format, lines_above, ignored = "table", table.lines_above, table.left_out
        parse = partial(parse_table, layout=table, options=options)
    else:
        format, lines_above, width = "glove", 0, read_width(sample, name)
        parse = partial(parse_glove, width=width, quoted=is_quoted(sample, width), options=options)
    below = b"".join(head.split(b"\n", lines_above)[lines_above:])
    body = Body(parse, len(content.head) - len(below), lines_above, header.rows if header else None)
    is_plain = not content.was_packed and options == DEFAULT_OPTIONS
    return Stream(format, name, read_lines(content, body), ignored, body if is_plain else None)


def _as_utf8(content: Content, encoding: str | None) -> Content:
    """Bytes that aren't valid in `encoding` stay invalid, so that their row is named or skipped later."""
    if encoding is None:
        return content
    if content.head.startswith(codecs.BOM_UTF8):
        raise InputError(f"{content.name} starts with the byte-order mark of UTF-8.\nLeave out --encoding.")

    def transcode() -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(content.chunks_from(0), encoding, "surrogateescape"):
                yield text.encode(errors="surrogatepass")
        except UnicodeError as error:
            raise InputError(f"{content.name} is not valid {encoding}: {error}.\nCheck --encoding.") from None

    chunks = transcode()
    return content._replace(head=next(chunks, b""), tail=chunks)
