"""One member of a zip on a server, in three requests: the size, the directory, the member."""

import io
import zipfile
from typing import IO

from debiasflow.core.parallel import Progress
from debiasflow.io.sources.cache import Entry
from debiasflow.io.sources.errors import DownloadError, ServerUnavailable
from debiasflow.io.sources.retrying import with_retries
from debiasflow.io.sources.server import Server, content_range, revision_of
from debiasflow.io.sources.transfer import transfer
from debiasflow.io.sources.unpacking import archive_errors, find_member

# Holds the longest comment that a zip can end in, and the directory of hundreds of members.
_TAIL = 1 << 17


def ranged_size(server: Server) -> int | None:
    """The file's size, if the server honours Range for it."""

    def ask() -> int | None:
        with server.get({"Range": "bytes=0-0"}) as response:
            revision = revision_of(response)
            return revision.size if response.status_code == 206 and not revision.gzipped else None

    return with_retries(ask)


def receive_member(server: Server, size: int, member: str, entry: Entry, progress: Progress) -> io.RawIOBase:
    """The zip, as an open file from which only `member` can be read."""
    tail = range(max(0, size - _TAIL), size)
    view = _SparseFile(size, {tail: io.BytesIO(with_retries(lambda: _read(server, tail)))})
    with archive_errors(), zipfile.ZipFile(view) as archive:
        start = find_member(archive, member).header_offset
        later = [info.header_offset for info in archive.infolist() if info.header_offset > start]
        span = range(start, min([*later, archive.start_dir]))
        if not span or start < 0:
            raise zipfile.BadZipFile("its directory is damaged")
    transfer(server, entry, progress, span=span)
    view.pieces[span] = entry.partial.open("rb")
    return view


def _read(server: Server, span: range) -> bytes:
    content = bytearray()
    with server.get({"Range": f"bytes={span.start}-{span[-1]}"}) as response:
        if content_range(response)[0] == span.start:
            for chunk in response.iter_raw():
                content += chunk
                if len(content) >= len(span):
                    return bytes(content[: len(span)])
    raise ServerUnavailable("the server sent other bytes than were asked for")


class _SparseFile(io.RawIOBase):
    """Looks like the whole zip to zipfile, while only some `pieces` of it are here."""

    def __init__(self, size: int, pieces: dict[range, IO[bytes]]) -> None:
        self.pieces = pieces
        self._size = size
        self._position = 0

    def close(self) -> None:
        for piece in self.pieces.values():
            piece.close()
        super().close()

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        for span, piece in self.pieces.items():
            if span.start <= self._position <= span.stop:
                piece.seek(self._position - span.start)
                content = piece.read(size)
                self._position += len(content)
                return content
        raise DownloadError("the zip is not laid out like the pinned one")
