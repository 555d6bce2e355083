"""Any source as a stream of checked batches."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from debiasflow.core.batch import Batch
from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.core.spelling import flags
from debiasflow.io.formats.containers import Source, open_source
from debiasflow.io.formats.notes import Omissions
from debiasflow.io.formats.options import DEFAULT_OPTIONS, ReadOptions
from debiasflow.io.formats.parquet_input import read_parts
from debiasflow.io.formats.table import read_table
from debiasflow.io.formats.table_layout import read_table_layout
from debiasflow.io.formats.text import read_text
from debiasflow.io.formats.text_layout import Layout, read_header, read_layout, trailing_numbers
from debiasflow.io.formats.tokens import as_utf8
from debiasflow.io.formats.word2vec_binary import read_word2vec_binary

# Formats are told by their first bytes, because a cached download can have any name. "PAR1" could be a token.
_PARQUET = re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]")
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
    """`batches` yields at least one batch and no empty one, or raises InputError.

    `omitted` is complete once they have all been read.
    """

    format: str
    name: str
    batches: Iterator[Batch]
    omitted: Omissions = field(default_factory=Omissions)
    plain_text: Layout | None = None  # set for uncompressed text, which can also be read by byte ranges

    def __post_init__(self) -> None:
        self.batches = _without_skipped(self.batches, self.omitted, self.name)


@contextmanager
def open_stream(
    path: Path, member: str | None, progress: Progress, options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[Stream]:
    if path.is_dir():
        if member is not None:
            raise InputError(f"{path.name} is a folder, not a zip archive.\nPass the path of the file in it.")
        yield _parquet_stream(path, progress, options)
        return
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    with open_source(path, member, progress, options) as source:
        header = read_header(source.head, source.name)
        if header and _is_binary(source.head[header.skipped_bytes :], header.width):
            yield Stream("word2vec-binary", source.name, read_word2vec_binary(source, header))
        elif not _PARQUET.match(source.head):
            yield _text_stream(_transcoded(source, options.encoding) if options.encoding else source)
        elif source.packed:
            raise InputError(f"{source.name} is Parquet inside an archive.\nUnpack it and pass the result.")
        else:
            yield _parquet_stream(path, progress, options)


def _is_binary(body: bytes, width: int) -> bool:
    if len(trailing_numbers(body.lstrip(b"\r\n").partition(b"\n")[0])) >= min(width, 3):
        return False
    # Text with a faulty first row is still text. The sample's last character may be cut.
    return bool(_NOT_TEXT.search(body[:4096].decode(errors="replace")[:1024]))


def _parquet_stream(path: Path, progress: Progress, options: ReadOptions) -> Stream:
    omitted = Omissions()
    return Stream("parquet", path.name, read_parts(path, progress, options, omitted), omitted)


def _text_stream(source: Source) -> Stream:
    head, name = source.head, source.name
    if not (header := read_header(head, name)):
        for signature, description in _OTHER_FILES.items():
            if re.match(signature, head):
                raise InputError(f"{name} is {description}")
        if table := read_table_layout(head, name):
            return Stream("table", name, read_table(source, table), Omissions(columns=list(table.left_out)))
    layout = header or read_layout(head, name)
    splittable = not source.packed and source.options == DEFAULT_OPTIONS
    format = "word2vec" if header else "glove"
    return Stream(format, name, read_text(source, layout), plain_text=layout if splittable else None)


def _transcoded(source: Source, encoding: str) -> Source:
    if source.head.startswith(codecs.BOM_UTF8):
        raise InputError(f"{source.name} starts with the byte-order mark of UTF-8.\nLeave out --encoding.")
    chunks = as_utf8(source.chunks, encoding, source.name)
    head = next(chunks)
    return replace(source, head=head, chunks=chain([head], chunks))


def _without_skipped(batches: Iterator[Batch], omitted: Omissions, name: str) -> Iterator[Batch]:
    """Readers give a token that is to be skipped as null, so that their row numbers and counts stay right."""
    rows = 0
    for batch in batches:
        if batch.tokens.null_count:
            omitted.tokens += batch.tokens.null_count
            batch = batch.take(np.flatnonzero(flags(batch.tokens.is_valid())))
        if len(batch):
            rows += len(batch)
            yield batch
    if not rows:
        raise InputError(f"{name}: every token was skipped.\nName the file's encoding with --encoding.")
