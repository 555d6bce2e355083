"""Requests for one URL. What httpx raises leaves here as a `DownloadError` without credentials."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from debiasflow.core.errors import is_transient_status, is_unknown_host
from debiasflow.core.http import ProxyFailure, SettingError, http_client
from debiasflow.core.redaction import redact
from debiasflow.io.sources.cache import Revision
from debiasflow.io.sources.errors import DownloadError, ServerUnavailable
from debiasflow.io.sources.retrying import busy_error

TIMEOUT = httpx.Timeout(20, connect=5)
_EXPECTED_STATUSES = {200, 206, 304, 416}


class Server:
    def __init__(self, url: str, client: httpx.Client) -> None:
        self._url = url
        self._client = client

    @contextmanager
    def get(self, headers: dict[str, str]) -> Iterator[httpx.Response]:
        try:
            with self._client.stream("GET", self._url, headers=headers) as response:
                _check_status(response)
                yield response
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise _download_error(error) from None


@contextmanager
def connect(url: str) -> Iterator[Server]:
    # httpx sends a URL's login as basic auth, and drops it when a redirect leaves the origin.
    with http_client(
        follow_redirects=True, timeout=TIMEOUT, headers={"Accept-Encoding": "identity"}
    ) as client:
        yield Server(url, client)


def content_range(response: httpx.Response) -> tuple[int | None, int | None]:
    """Where in the file the body starts, and the whole file's size."""
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() else None
    found = re.fullmatch(r"bytes (\d{1,19})-\d+/(\d{1,19})", response.headers.get("Content-Range", ""))
    return (int(found[1]), int(found[2])) if found else (None, None)


def revision_of(response: httpx.Response) -> Revision:
    encoding = response.headers.get("Content-Encoding", "").lower()
    if encoding in ("br", "compress", "deflate", "zstd"):
        raise DownloadError(f"the server sent the file in the {encoding} encoding, though asked for none")
    # Only ASCII can be sent back in a header.
    headers = {name: value for name, value in response.headers.items() if value and value.isascii()}
    etag, modified = headers.get("etag"), headers.get("last-modified")
    # A file written this very second can change again without a new date.
    if etag or modified == headers.get("date"):
        modified = None
    return Revision(etag, modified, content_range(response)[1], gzipped=encoding in ("gzip", "x-gzip"))


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    answer = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if is_transient_status(status):
        raise busy_error(answer, response.headers)
    if status in (401, 403):
        raise DownloadError(f"{answer}; check the URL's credentials, which may have expired")
    if status not in _EXPECTED_STATUSES:
        raise DownloadError(answer)


def _download_error(error: Exception) -> DownloadError:
    detail = redact(str(error)).rstrip(".") or type(error).__name__
    match error:
        case SettingError():
            return DownloadError(str(error))
        case ProxyFailure() if error.refused:
            return DownloadError(detail)
        case ProxyFailure():
            return ServerUnavailable(detail, attempts=2, transient=not is_unknown_host(error))
        case httpx.ConnectTimeout():
            # One attempt has already waited for each of the host's addresses in turn.
            return ServerUnavailable("no connection (timed out)", attempts=1)
        case httpx.ConnectError() if "CERTIFICATE_VERIFY_FAILED" in detail:
            return DownloadError(
                f"its certificate is not trusted ({detail}); SSL_CERT_FILE can name your own CA"
            )
        case httpx.ConnectError():
            return ServerUnavailable(
                f"no connection ({detail})", attempts=2, transient=not is_unknown_host(error)
            )
        case httpx.TimeoutException():
            return ServerUnavailable("the server stopped answering")
        case httpx.NetworkError() | httpx.RemoteProtocolError():
            # No detail: it can quote a malformed header, with a signed URL in it.
            return ServerUnavailable("the connection broke")
        case _:
            return DownloadError(f"the request failed ({detail})")
