"""Bringing a file, or a span of it, into an entry's partial file. Resumes where an earlier run stopped."""

import itertools
import re
from collections.abc import Iterable

from debiasflow.core.parallel import Progress
from debiasflow.io.sources.cache import Entry, Revision
from debiasflow.io.sources.errors import DownloadError, ServerUnavailable
from debiasflow.io.sources.eviction import evict_downloads
from debiasflow.io.sources.retrying import with_retries
from debiasflow.io.sources.server import Server, content_range, revision_of

# A tag followed by numbers is not HTML: it is the first word of an embedding file.
_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?!\S+[ \t]+-?\d)<(?:!doctype|!--|\?xml|html|head|body|meta|script|title)", re.I
)


def transfer(
    server: Server,
    entry: Entry,
    progress: Progress,
    *,
    span: range | None = None,
    unless: Revision | None = None,
) -> bool:
    """False, with nothing received, if the server still has the revision `unless`."""
    return with_retries(lambda: _attempt(server, entry, progress, span, unless), entry.partial_size)


def refuse_web_page(beginning: bytes) -> None:
    if _WEB_PAGE.match(beginning):
        raise DownloadError(
            "the server sent an HTML page, not the file; it may want a login, or a direct link"
        )


def _attempt(
    server: Server, entry: Entry, progress: Progress, span: range | None, unless: Revision | None
) -> bool:
    saved = entry.partial_revision()
    done = entry.partial_size() if saved.is_exact else 0
    if total := len(span) if span else saved.size:
        done = min(done, total - 1)  # an empty range can't be asked for
    start = done + (span.start if span else 0)

    headers = {"If-None-Match": unless.etag} if unless and unless.etag else {}
    if done or span:
        headers["Range"] = f"bytes={start}-{span[-1] if span else ''}"
    if done and saved.validator:
        headers["If-Range"] = saved.validator

    with server.get(headers) as response:
        revision = revision_of(response)
        # Dates are compared here, because If-Modified-Since would miss a return to an older file.
        if unless and (response.status_code == 304 or unless.matches(revision)):
            return False
        if response.status_code == 200 and not span:
            done = 0
        # The revision is checked too, because some servers honour Range and ignore If-Range.
        elif content_range(response)[0] != start or (done and not saved.matches(revision)):
            entry.discard_partial()
            raise ServerUnavailable("the server sent other bytes than were asked for")
        chunks = response.iter_raw()
        first = next(chunks, b"")
        if not done:
            refuse_web_page(first)  # before it replaces what an earlier run received
            entry.begin_partial(revision)
            evict_downloads()  # only now, so that a machine without a network keeps its cache
        _append(itertools.chain([first], chunks), entry, done, len(span) if span else revision.size, progress)
    return True


def _append(chunks: Iterable[bytes], entry: Entry, done: int, total: int | None, progress: Progress) -> None:
    with entry.partial.open("ab") as file:
        file.truncate(done)
        for chunk in chunks:
            done += len(chunk)
            if total is not None and done > total:
                raise DownloadError("the server sent more bytes than it announced")
            file.write(chunk)
            progress(done, total)
    if total is not None and done < total:
        raise ServerUnavailable("the download ended early")
