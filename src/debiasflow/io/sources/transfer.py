"""HTTP requests that are retried, and resume where an earlier attempt or run stopped."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import httpx
import tenacity

from debiasflow.core.errors import is_transient_status, is_unknown_host
from debiasflow.core.http import SettingError
from debiasflow.core.parallel import Progress
from debiasflow.core.warning import warn
from debiasflow.io.sources.cache import Revision, UrlCache, evict_downloads

Result = TypeVar("Result")

TIMEOUT = httpx.Timeout(20, connect=5)
# A longer pause is announced to the user, and outlasts the delay between Prefect's retries.
_SHORT_PAUSE = 5
_MAX_PAUSE = 360
# A tag followed by numbers is not HTML: it is the first word of an embedding file.
_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?!\S+[ \t]+-?\d)<(?:!doctype|!--|\?xml|html|head|body|meta|script|title)", re.I
)


class DownloadError(Exception):
    """One server didn't deliver the file. The message is a clause, and holds no part of the URL."""


class ServerUnavailable(DownloadError):
    """The server was unreachable, busy or cut off, so a cached copy may be used in its place.

    `attempts` is how often to make the request in all, and `pause` is the seconds that the server asked for.
    `transient` says whether running the whole task again a few seconds later may help.
    """

    def __init__(self, message: str, attempts: int = 4, pause: int = 0, transient: bool = True) -> None:
        super().__init__(message)
        self.attempts, self.pause, self.transient = attempts, pause, transient


def transfer(
    client: httpx.Client,
    url: str,
    cache: UrlCache,
    progress: Progress,
    span: range | None = None,
    unless: Revision | None = None,
) -> bool:
    """Fill `cache.partial` with the file, or a `span` of it. False if the server still has `unless`."""

    def attempt() -> bool:
        saved = cache.partial_revision()
        # A weak ETag doesn't promise equal bytes.
        done = cache.partial_size() if saved.validator and not saved.validator.startswith("W/") else 0
        if total := len(span) if span else saved.size:
            done = min(done, total - 1)  # an empty range can't be asked for
        start = done + (span.start if span else 0)
        headers = {"If-None-Match": unless.etag} if unless and unless.etag else {}
        if done or span:
            headers["Range"] = f"bytes={start}-{span[-1] if span else ''}"

        with _get(client, url, headers) as response:
            revision = _revision(response)
            if unless and (response.status_code == 304 or unless.matches(revision)):
                return False
            if response.status_code == 200 and not span:
                done = 0
            elif _content_range(response)[0] != start or (done and not saved.matches(revision)):
                cache.discard_partial()
                raise ServerUnavailable("the server sent other bytes than were asked for")
            chunks = response.iter_raw()
            first = next(chunks, b"")
            if not done:
                refuse_web_page(first)  # before it replaces what an earlier run received
                cache.begin_partial(revision)
                evict_downloads()  # only now, so that a machine without a network keeps its cache
            total = len(span) if span else revision.size
            with cache.partial.open("ab") as file:
                file.truncate(done)
                for chunk in itertools.chain([first], chunks):
                    done += file.write(chunk)
                    progress(done, total)
        if total not in (None, done):
            raise ServerUnavailable("the download ended early")
        return True

    return _with_retries(attempt, cache.partial_size)


def read_tail(client: httpx.Client, url: str, size: int) -> tuple[int, bytes] | None:
    """Where the file's last `size` bytes start, and those bytes. None if the server ignores Range."""

    def attempt() -> tuple[int, bytes] | None:
        with _get(client, url, {"Range": "bytes=0-0"}) as response:
            total = _content_range(response)[1]
            if response.status_code != 206 or total is None:
                return None
        start = max(0, total - size)
        with _get(client, url, {"Range": f"bytes={start}-{total - 1}"}) as response:
            return start, response.read()

    return _with_retries(attempt)


def refuse_web_page(beginning: bytes) -> None:
    if _WEB_PAGE.match(beginning):
        raise DownloadError(
            "the server sent an HTML page, not the file; it may want a login, or a direct link"
        )


def _with_retries(attempt: Callable[[], Result], received: Callable[[], int] = lambda: 0) -> Result:
    """An attempt that got further than any before it doesn't count as a failure."""
    furthest, failures = received(), 0

    def should_retry(error: BaseException) -> bool:
        nonlocal furthest, failures
        failures = 0 if received() > furthest else failures + 1
        furthest = max(furthest, received())
        return isinstance(error, ServerUnavailable) and failures < error.attempts

    def pause(state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, ServerUnavailable)
        if error.pause > _SHORT_PAUSE:
            warn(f"The download waits: {error}.")
        return max(error.pause, (2**failures - 1) / 2)

    return tenacity.Retrying(retry=tenacity.retry_if_exception(should_retry), wait=pause)(attempt)


@contextmanager
def _get(client: httpx.Client, url: str, headers: dict[str, str]) -> Iterator[httpx.Response]:
    # httpx sends a URL's login as basic authentication, and drops it when a redirect leaves the origin.
    headers = headers | {"Accept-Encoding": "identity"}
    try:
        with client.stream("GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT) as response:
            if response.status_code not in (200, 206, 304, 416):
                raise _status_error(response)
            yield response
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise _network_error(error) from None


def _content_range(response: httpx.Response) -> tuple[int | None, int | None]:
    """Where in the file the body starts, and the whole file's size."""
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() else None
    match = re.fullmatch(r"bytes (\d{1,19})-\d+/(\d{1,19})", response.headers.get("Content-Range", ""))
    return (int(match[1]), int(match[2])) if match else (None, None)


def _revision(response: httpx.Response) -> Revision:
    # Only ASCII can be sent back in a header.
    headers = {name: value for name, value in response.headers.items() if value and value.isascii()}
    etag, modified = headers.get("etag"), headers.get("last-modified")
    # A file written this very second can change again without a new date.
    if etag or modified == headers.get("date"):
        modified = None
    gzipped = "gzip" in headers.get("content-encoding", "").lower()
    return Revision(etag, modified, _content_range(response)[1], gzipped)


def _status_error(response: httpx.Response) -> DownloadError:
    status = response.status_code
    answer = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if status in (401, 403):
        return DownloadError(f"{answer}; check the URL's credentials, which may have expired")
    if not is_transient_status(status):
        return DownloadError(answer)
    retry_after = response.headers.get("Retry-After", "")
    pause = int(retry_after) if re.fullmatch(r"\d{1,9}", retry_after) else 0
    if pause <= _SHORT_PAUSE:
        return ServerUnavailable(answer, pause=pause)
    attempts = 4 if pause <= _MAX_PAUSE else 1
    return ServerUnavailable(
        f"{answer}, and asked for a pause of {pause} s", attempts, pause, transient=False
    )


def _network_error(error: Exception) -> DownloadError:
    """The last two cases leave out httpx's message, which can quote a redirect's secret address."""
    match error:
        case SettingError():
            return DownloadError(str(error))
        case httpx.ConnectError() if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return DownloadError(f"its certificate is not trusted ({error}); SSL_CERT_FILE can name your CA")
        case httpx.ConnectError():
            return ServerUnavailable(f"no connection ({error})", 2, transient=not is_unknown_host(error))
        case httpx.ConnectTimeout():
            return ServerUnavailable("no connection (timed out)", attempts=1)
        case httpx.TimeoutException() | httpx.NetworkError() | httpx.RemoteProtocolError():
            return ServerUnavailable("the connection broke or stalled")
        case _:
            return DownloadError(f"the request failed ({type(error).__name__})")
