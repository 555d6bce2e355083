import logging
import os
import socket
import traceback

import httpx
import pytest

from debiasflow import OutsideError
from support.proxies import socks_proxy
from support.web import closed_url, download

TEXT = b"a 1 2\n"
URL = "http://vectors.invalid/v.txt"
SECRET = "hunter2"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Start without proxy settings, and let no request leave this machine."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name not known")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture
def port(web):
    return httpx.URL(web.serve("/v.txt", TEXT)).port


def failure(url=URL):
    with pytest.raises(OutsideError) as caught:
        download(url)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return caught.value


def test_a_download_goes_through_a_socks_proxy(port, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    with socks_proxy(port, login=("me", SECRET)) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://me:{SECRET}@{proxy.address}")
        monkeypatch.setenv("NO_PROXY", "localhost,fd00::/8")
        before = dict(os.environ)
        assert download(URL).path.read_bytes() == TEXT
    assert proxy.hosts == ["vectors.invalid"]
    assert SECRET not in caplog.text
    assert dict(os.environ) == before


def test_each_redirect_chooses_its_own_route(web, monkeypatch):
    web.serve(URL, TEXT)  # an HTTP proxy is asked for the whole URL
    monkeypatch.setenv("http_proxy", web.url("").removeprefix("http://"))
    monkeypatch.setenv("ALL_PROXY", web.url("").replace("http", "socks4"))
    assert download(web.redirect("/latest", URL)).path.read_bytes() == TEXT
    assert [request.target for request in web.requests] == ["/latest", URL]


@pytest.mark.parametrize("proxy", ["socks4://me:{}@", "http://me:{}/x@", "http://me:{}#@"])
def test_an_unusable_proxy_is_named(web, monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", web.url("").replace("http://", proxy.format(SECRET)))
    error = failure()
    assert "the proxy is not" in str(error)
    assert type(error) is OutsideError  # which Prefect doesn't retry


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_is_down_is_named(monkeypatch, scheme):
    monkeypatch.setenv("all_proxy", closed_url("").replace("http://", f"{scheme}://me:{SECRET}@"))
    error = failure()
    assert "no connection (through the proxy" in str(error)
    assert type(error).__name__ == "TransientError"


def test_a_wrong_proxy_password_is_named(web, port, monkeypatch):
    with socks_proxy(port, login=("me", "other")) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://me:{SECRET}@{proxy.address}")
        by_socks = failure()
    web.serve(URL, status=407)
    monkeypatch.setenv("HTTP_PROXY", web.url("").replace("://", f"://me:{SECRET}@"))
    by_http = failure()
    assert "proxy: Invalid username/password" in str(by_socks)
    assert "407 Proxy Authentication Required" in str(by_http)


def test_a_refused_tunnel_names_the_proxy(web, monkeypatch):
    web.serve("vectors.invalid:443", status=403)
    monkeypatch.setenv("HTTPS_PROXY", web.url(""))
    error = failure("https://vectors.invalid/v.txt")
    assert "through the proxy: 403" in str(error)


def test_a_silent_socks_proxy_times_out(port, monkeypatch):
    monkeypatch.setattr("debiasflow.io.sources.transfer.TIMEOUT", httpx.Timeout(0.2))
    with socks_proxy(port, silent=True) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
        assert "through the proxy: timed out" in str(failure())


def test_a_missing_certificate_file_is_named(web, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    assert "SSL_CERT_FILE can't be read" in str(failure(web.serve("/v.txt", TEXT)))


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("localhost,fd00::/8", "[fd12::1]", True),
        ("localhost,fd00::/8", "[2001:db8::1]", False),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.1", "192.0.2.10", False),
        ("a.invalid", "a.invalid", True),
        ("x, A.Invalid", "www.a.invalid", True),
        ("a.invalid", "data.invalid", False),
        (".a.invalid", "www.a.invalid", True),
        ("a.invalid:8443", "a.invalid:8443", True),
        ("a.invalid:8443", "a.invalid", False),
        ("http://a.invalid", "a.invalid", False),
        ("*", "a.invalid", True),
        ("[,:::,a:b,<local>,/,é", "a.invalid.", False),
        ("", "localhost:8000", True),
    ],
)
def test_no_proxy_says_which_hosts_are_asked_directly(web, monkeypatch, no_proxy, host, direct):
    monkeypatch.setenv("HTTP_PROXY", web.url(""))
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert ("Name not known" if direct else "404") in str(failure(f"http://{host}/v.txt"))
