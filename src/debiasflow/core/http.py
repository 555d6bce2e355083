"""Makes httpx clients that follow the user's proxy settings and log no URL.

httpx's own client parses every proxy variable when it is made, and fails on one that the request doesn't
need, or on an IPv6 network in NO_PROXY. Ours chooses a proxy for each request, redirects included.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
from socksio import SOCKSError

# These loggers print whole URLs, headers and a proxy's password, so they are muted while our client is open.
_muted = ContextVar("muted", default=False)
for _logger in ("httpx", "httpcore.http11", "httpcore.proxy", "httpcore.socks"):
    logging.getLogger(_logger).addFilter(lambda record: not _muted.get())


class SettingError(httpx.TransportError):
    """A proxy or certificate setting can't be used. The message holds no credential."""


@contextmanager
def http_client(**options: Any) -> Iterator[httpx.Client]:
    """Open a client. `options` are those of `httpx.Client`. Its failures are httpx's usual exceptions."""
    token = _muted.set(True)
    try:
        with httpx.Client(transport=_ProxyRouter(), **options) as client:
            yield client
    finally:
        _muted.reset(token)


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy's URL, or None for a direct connection."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or url.host == "localhost" or proxy_bypass(url.netloc.decode()):
        return None
    # urllib knows no networks in NO_PROXY. A proxy on another machine can't reach this one's loopback.
    for network in ["127.0.0.0/8", "::1", *proxies.get("no", "").split(",")]:
        with suppress(ValueError):  # one of the two is a name
            if ip_address(url.host) in ip_network(network.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"


class _ProxyRouter(httpx.BaseTransport):
    def __init__(self) -> None:
        self._transports: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        if proxy not in self._transports:
            try:
                self._transports[proxy] = httpx.HTTPTransport(proxy=proxy)
            except (ValueError, httpx.InvalidURL, OSError):  # their messages can quote the password
                raise SettingError(
                    "the proxy is not an http(s):// or socks5:// URL, or SSL_CERT_FILE can't be read"
                ) from None
        if proxy is None:
            return self._transports[proxy].handle_request(request)
        request.extensions["trace"] = partial(_limit_handshake, request.extensions["timeout"]["read"])
        try:
            return self._transports[proxy].handle_request(request)
        except (httpx.NetworkError, httpx.TimeoutException, httpx.ProxyError, SOCKSError) as error:
            raise httpx.ConnectError(f"through the proxy: {error}") from error

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def _limit_handshake(seconds: float | None, event: str, details: dict[str, Any]) -> None:
    # httpcore reads a SOCKS proxy's greeting without a timeout, so a stalled tunnel would hang for ever.
    if event == "socks.setup_socks5_connection.started":
        details["stream"].read = partial(details["stream"].read, timeout=seconds)
