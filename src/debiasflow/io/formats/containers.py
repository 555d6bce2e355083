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
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, TypeGuard

import pyarrow as pa

from debiasflow.core.errors import InputError
from debiasflow.core.parallel import Progress
from debiasflow.io.formats.faults import CUT_SHORT, MAX_ROW_BYTES, printable, shown

# Small enough that parsing a chunk stays in the processor's cache.
CHUNK_BYTES = MAX_ROW_BYTES
# Real vectors compress about threefold. A small file may expand by any factor.
_MAX_EXPANSION, _FREE_EXPANSION_BYTES = 200, 32 << 20
# How a compressed file starts, and how to open it.
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00|\x5d\x00\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": lambda file: pa.CompressedInputStream(file, "zstd"),
    rb"\x04\x22\x4d\x18": lambda file: pa.CompressedInputStream(file, "lz4"),
}
_NOT_VECTORS = re.compile(
    r"/$|(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e|notice|copying)[^/]*$)|\.(md|json|pdf|html)$", re.I
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OverflowError, ValueError, OSError)


class Content(NamedTuple):
    """A file's unpacked bytes: its start, and the chunks after that."""

    name: str
    was_packed: bool
    head: bytes
    tail: Iterator[bytes]

    def chunks_from(self, offset: int) -> Iterator[bytes]:
        """For an offset within the head."""
        return chain([self.head[offset:]], self.tail)


@contextmanager
def open_content(path: Path, member: str | None, progress: Progress) -> Iterator[Content]:
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        stream, name, start, size = file, path.name, 0, path.stat().st_size
        with _unpacking(name):
            if _magic(file).startswith(b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                entry = _choose_member(archive, name, member)
                stream = stack.enter_context(archive.open(entry))
                name, start, size = f"{name}#{printable(entry.filename)}", file.tell(), entry.compress_size
            elif member is not None:
                raise InputError(f"{name} is not a zip archive, so it has no member {shown(member)}.")
            magic = _magic(stream)
            for pattern, decompress in _COMPRESSIONS.items():
                if re.match(pattern, magic):
                    stream = stack.enter_context(decompress(stream))
        guarded_read = _unpacking(name)(stream.read)
        # After one larger block, glibc keeps the parser's memory between blocks, which is faster.
        if not (head := guarded_read(2 * CHUNK_BYTES)):
            raise InputError(f"{name} is empty.\n{CUT_SHORT}")

        def read_tail() -> Iterator[bytes]:
            produced = len(head)
            while chunk := guarded_read(CHUNK_BYTES):
                produced, consumed = produced + len(chunk), min(file.tell() - start, size)
                if produced > max(_FREE_EXPANSION_BYTES, _MAX_EXPANSION * consumed):
                    raise InputError(
                        f"{name} expands more than {_MAX_EXPANSION} times, which no real embedding does.\n"
                        "If you trust it, unpack it yourself and pass the result."
                    )
                progress(consumed, size)
                yield chunk
            progress(size, size)

        yield Content(name, stream is not file, head, read_tail())


def _magic(stream: IO[bytes]) -> bytes:
    magic = stream.read(10)
    stream.seek(0)
    return magic


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, NotImplementedError) as error:
        # zipfile calls a failed read "not a zip file".
        if isinstance(error, zipfile.BadZipFile) and _is_from_storage(error.__context__):
            raise error.__context__ from None
        if isinstance(error, InputError) or _is_from_storage(error):
            raise
        raise InputError(f"{name} can't be unpacked: {printable(str(error))}.\n{CUT_SHORT}") from None


def _is_from_storage(error: BaseException | None) -> TypeGuard[OSError]:
    """bz2 and Arrow report damage as a bare OSError, and a damaged zip seeks before its first byte."""
    if not isinstance(error, OSError):
        return False
    return type(error) not in (OSError, gzip.BadGzipFile) or error.errno not in (None, errno.EINVAL)


def _choose_member(archive: zipfile.ZipFile, name: str, member: str | None) -> zipfile.ZipInfo:
    paths = archive.namelist()
    likely = [path for path in paths if not _NOT_VECTORS.search(path)]
    if member in paths:
        chosen = [member]
    else:
        chosen = [path for path in likely if member in (None, PurePosixPath(path).name)]
    if len(chosen) != 1:
        raise InputError(
            f"{name} holds {', '.join(map(shown, (likely or paths)[:20]))}.\n"
            f"Pick the word vectors as in {name}#MEMBER. "
            "From a workbook or a saved model, export them first, as CSV or Parquet."
        )
    entry = archive.getinfo(chosen[0])
    # zipfile unpacks bzip2 and LZMA with no bound on memory.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} is encrypted, or not compressed by Deflate.\nUnpack it yourself.")
    return entry
