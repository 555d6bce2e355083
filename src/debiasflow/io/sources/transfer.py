"""HTTP requests that are retried, and resume where an earlier attempt or run stopped.

An error's message is a clause that holds no part of the URL. It is a `TransientError` if the server was
unreachable, busy or cut off.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from debiasflow.core.errors import OutsideError, TransientError, is_transient_status
from debiasflow.core.http import SettingError
from debiasflow.core.parallel import Progress
from debiasflow.core.retrying import AskAgainError, pause_asked_by, retried
from debiasflow.core.warning import warn
from debiasflow.io.sources.cache import Revision, UrlCache

TIMEOUT = httpx.Timeout(20, connect=5)
_UNANNOUNCED_PAUSE = 5
_MAX_PAUSE = 360


def _pause(error: AskAgainError, attempt: int) -> float:
    if error.pause > _UNANNOUNCED_PAUSE:
        warn(f"The download waits for {error.pause} s: {error}.")
    return max(error.pause, (2.0**attempt - 1) / 2)


_retried = retried(attempts=4, pause=_pause)


@_retried
def transfer(
    client: httpx.Client,
    url: str,
    cache: UrlCache,
    progress: Progress,
    span: range | None = None,
    unless: Revision | None = None,
) -> bool:
    """Fill `cache.partial` with the file, or a `span` of it. False if the server still has `unless`."""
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
            raise AskAgainError("the server sent other bytes than were asked for")
        if not done:
            cache.begin_partial(revision)
        total = len(span) if span else revision.size
        with cache.partial.open("ab") as file:
            file.truncate(done)
            for chunk in response.iter_raw():
                done += file.write(chunk)
                progress(done, total)
    if total not in (None, done):
        raise AskAgainError("the download ended early")
    return True


@_retried
def read_tail(client: httpx.Client, url: str, size: int) -> tuple[int, bytes] | None:
    """Where the file's last `size` bytes start, and those bytes. None if the server ignores Range."""
    with _get(client, url, {"Range": "bytes=0-0"}) as response:
        total = _content_range(response)[1]
        if response.status_code != 206 or total is None:
            return None
    start = max(0, total - size)
    with _get(client, url, {"Range": f"bytes={start}-{total - 1}"}) as response:
        return start, response.read()


@contextmanager
def _get(client: httpx.Client, url: str, headers: dict[str, str]) -> Iterator[httpx.Response]:
    # httpx sends a URL's login as basic authentication, and drops it when a redirect leaves the origin.
    headers = headers | {"Accept-Encoding": "identity"}
    try:
        with client.stream("GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT) as response:
            if response.status_code not in (200, 206, 304, 416):
                raise _status_error(response)
            yield response
    except SettingError as error:
        raise OutsideError(str(error)) from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise OutsideError(f"untrusted certificate ({error}); SSL_CERT_FILE can name your CA") from None
        raise TransientError(f"no connection ({error})") from None
    # The messages of these others can quote a redirect's secret address.
    except (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError):
        raise AskAgainError("the connection broke or stalled") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise OutsideError(f"the request failed ({type(error).__name__})") from None


def _status_error(response: httpx.Response) -> OutsideError:
    status = response.status_code
    answer = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if not is_transient_status(status):
        return OutsideError(answer)
    pause = pause_asked_by(response)
    if pause > _MAX_PAUSE:
        return TransientError(f"{answer}, and asked for a pause of {pause} s")
    return AskAgainError(answer, pause)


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
