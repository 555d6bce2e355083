import base64
import logging
import traceback

import pytest

from debiasflow.core.errors import DebiasflowError, InputError
from debiasflow.io.sources.fetching import fetch
from support.web import WebServer, closed_url

TEXT = b"a 1 2\n"
SECRET = "hunter2"


def signed(url):
    return url.replace("://", f"://me:it's%2F{SECRET}@") + f"?key=it's {SECRET}"


def failure(spec, kind):
    with pytest.raises(kind) as caught:
        fetch(spec)
    return "".join(traceback.format_exception(caught.value))


def test_credentials_reach_the_server_and_nothing_else(web, cache, caplog):
    caplog.set_level(logging.DEBUG)
    web.serve("/v.zip", TEXT, cuts=[2])
    url = web.redirect("/latest.zip", f"/v.zip?signature={SECRET}")
    source = fetch(signed(url) + "#a.txt")
    login = base64.b64encode(f"me:it's/{SECRET}".encode()).decode()
    assert {request.headers["Authorization"] for request in web.requests} == {f"Basic {login}"}
    assert SECRET in web.requests[0].target
    assert (source.origin, source.served_by) == (f"{url}#a.txt", url)
    stored = [f"{file} {file.read_text()}" for file in cache.rglob("*") if file.is_file()]
    assert SECRET not in " ".join([repr(source), caplog.text, *stored])


def test_the_login_is_not_forwarded_to_another_server(web):
    with WebServer() as other:
        fetch(signed(web.redirect("/v.txt", other.serve("/v.txt", TEXT))))
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_queries_are_cached_apart(web):
    first, second = web.serve("/get?id=1", b"one"), web.serve("/get?id=2", b"two")
    assert [fetch(url).path.read_bytes() for url in (first, second, first)] == [b"one", b"two", b"one"]
    assert len(web.requests) == 2


def test_failed_downloads_show_no_credentials(web):
    urls = [
        closed_url("/v.txt"),
        web.url("/absent"),
        web.serve("/busy", status=503),
        web.serve_html("/page"),
        web.redirect("/loop", f"/loop?key={SECRET}"),
        web.redirect("/malformed", f"http://127.0.0.1:port/?key={SECRET}"),
    ]
    for url in urls:
        message = failure(signed(url), DebiasflowError)
        assert url in message
        assert SECRET not in message


@pytest.mark.parametrize(
    "spec",
    [
        "http://me:{}/x@127.0.0.1/v.txt",
        "http://me:{}#x@127.0.0.1/v.txt",
        "http://me:{}@[127.0.0.1/v.txt",
        "http://me:{}@/v.txt",
        "http://127.0.0.1/v.zip#a.txt?key={}",
        "ftp://me:{0}@127.0.0.1/v.txt?key={0}",
        "http:/me:{}@127.0.0.1/v.txt",
        "me:{0}@127.0.0.1/v.txt?key={0}",
        "s3://me:{}/x@bucket/v.txt",
        "s3://bucket/v.txt?key={}",
    ],
)
def test_mistyped_urls_show_no_credentials(spec):
    assert SECRET not in failure(spec.format(SECRET), InputError)
