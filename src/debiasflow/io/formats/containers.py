"""The bytes of a file: plain, compressed, or out of a zip archive."""

import bz2
import errno
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.io.formats.faults import CUT_SHORT, MAX_ROW_BYTES, PASS_INSTEAD, shown
from debiasflow.io.formats.options import ReadOptions

# Small enough that parsing a chunk stays in the processor's cache.
CHUNK_BYTES = 1 << 20
_HEAD_BYTES = 2 * MAX_ROW_BYTES
# Real vectors compress about threefold. A small file may expand by any factor.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 32 << 20
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# How a compressed file starts, and how to open it.
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00|\x5d\x00\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": lambda file: pa.CompressedInputStream(file, "zstd"),
    rb"\x04\x22\x4d\x18": lambda file: pa.CompressedInputStream(file, "lz4"),
}
_MAGIC_BYTES = 10
_NOT_VECTORS = re.compile(
    r"/$|(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e|notice|copying)[^/]*$)|\.(md|json|pdf|html)$", re.I
)
_LISTED_MEMBERS = 20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    OverflowError,
    ValueError,
    OSError,
)


@dataclass(frozen=True)
class Source:
    """An open file. `head` is a look ahead: `chunks` still begins at the first byte."""

    path: Path
    name: str
    packed: bool
    head: bytes
    chunks: Iterator[bytes]
    options: ReadOptions

    def chunks_from(self, offset: int) -> Iterator[bytes]:
        """For an offset within the head."""
        return chain([next(self.chunks)[offset:]], self.chunks)


@contextmanager
def open_source(path: Path, member: str | None, progress: Progress, options: ReadOptions) -> Iterator[Source]:
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        stream, name, start, size = file, path.name, 0, path.stat().st_size
        with _unpacking(name):
            if _magic(file).startswith(_ZIP):
                archive = stack.enter_context(zipfile.ZipFile(file))
                entry = _choose_member(archive, name, member)
                stream = stack.enter_context(archive.open(entry))
                name, start, size = f"{name}#{_printable(entry.filename)}", file.tell(), entry.compress_size
            elif member is not None:
                raise InputError(f"{name} is not a zip archive, so it has no member {shown(member)}.")
            magic = _magic(stream)
            for pattern, decompress in _COMPRESSIONS.items():
                if re.match(pattern, magic):
                    stream = stack.enter_context(decompress(stream))
            head = stream.read(_HEAD_BYTES)

        def chunks() -> Iterator[bytes]:
            chunk, produced = head, 0
            while chunk:
                produced += len(chunk)
                consumed = min(file.tell() - start, size)
                _check_expansion(produced, consumed, name)
                progress(consumed, size)
                yield chunk
                with _unpacking(name):
                    chunk = stream.read(CHUNK_BYTES)

        if not head:
            raise InputError(f"{name} is empty.\n{CUT_SHORT}")
        yield Source(path, name, stream is not file, head, chunks(), options)


def _magic(stream: IO[bytes]) -> bytes:
    magic = stream.read(_MAGIC_BYTES)
    stream.seek(0)
    return magic


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        # zipfile calls a failed read "not a zip file", and a damaged directory makes it seek before byte 0.
        for cause in (error, error.__context__ if isinstance(error, zipfile.BadZipFile) else None):
            if isinstance(cause, OSError) and _is_from_storage(cause):
                raise cause from None
        raise InputError(f"{name} can't be unpacked: {str(error)[:200]}.\n{CUT_SHORT}") from None


def _is_from_storage(error: OSError) -> bool:
    # bz2 and Arrow report damage as a bare OSError. The disk's errors have a number or a class of their own.
    is_damage = type(error) in (OSError, gzip.BadGzipFile) and error.errno in (None, errno.EINVAL)
    return not is_damage


def _check_expansion(produced: int, consumed: int, name: str) -> None:
    if produced > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * consumed):
        raise InputError(
            f"{name} expands more than {MAX_EXPANSION} times, which no real embedding does.\n"
            "If you trust it, unpack it yourself and pass the result."
        )


def _choose_member(archive: zipfile.ZipFile, name: str, member: str | None) -> zipfile.ZipInfo:
    entries = archive.infolist()
    candidates = [entry for entry in entries if not _NOT_VECTORS.search(entry.filename)]
    chosen = candidates
    if member is not None:
        chosen = [entry for entry in entries if entry.filename == member]
        chosen = chosen or [entry for entry in candidates if PurePosixPath(entry.filename).name == member]
    if not chosen and not candidates:
        raise InputError(f"{name} holds no embedding file.\n{PASS_INSTEAD}")
    if len(chosen) != 1:
        problem = "holds several files" if chosen else f"has no member {shown(member or '')}. It holds"
        names = [_printable(entry.filename) for entry in (chosen or candidates)[:_LISTED_MEMBERS]]
        listing = "\n  ".join(names)
        raise InputError(
            f"{name} {problem}:\n  {listing}\nPick the word vectors like this: {name}#{names[0]}\n"
            "From a workbook or a saved model, export them first, as CSV or Parquet."
        )
    entry = chosen[0]
    # zipfile unpacks bzip2 and LZMA with no bound on memory.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{name} is encrypted, or compressed by a method other than Deflate.\n"
            "Unpack it yourself and pass the result."
        )
    _check_expansion(entry.file_size, entry.compress_size, name)
    return entry


def _printable(member: str) -> str:
    return member if member.isprintable() and len(member) < 200 else shown(member)
