import base64
import logging
import shutil
import traceback
from urllib.parse import urlsplit

import pytest

import debiasflow
from debiasflow import DebiasflowError, InputError
from debiasflow.core.redaction import redact, without_passwords
from support import EXCERPT
from support.commands import cli
from support.running import publish, read_json
from support.web import WebServer, closed_url, download

TEXT = b"a 1 2\n"
SECRET = "hunter2"


def signed(url):
    return url.replace("://", f"://me:it's%2F{SECRET}@") + f"?key=it's {SECRET}"


def failure(spec, kind, **options):
    with pytest.raises(kind) as caught:
        download(spec, **options)
    return "".join(traceback.format_exception(caught.value))


def test_credentials_reach_the_server_and_nothing_else(web, cache, caplog):
    caplog.set_level(logging.DEBUG)
    web.serve("/v.zip", TEXT, cuts=[2])
    url = web.redirect("/latest.zip", f"/v.zip?signature={SECRET}")
    source = download(signed(url) + "#a.txt")
    login = base64.b64encode(f"me:it's/{SECRET}".encode()).decode()
    assert {request.headers["Authorization"] for request in web.requests} == {f"Basic {login}"}
    assert SECRET in web.requests[0].target
    assert (source.origin, source.served_by) == (f"{url}#a.txt", url)
    stored = [f"{file} {file.read_text()}" for file in cache.rglob("*") if file.is_file()]
    assert SECRET not in " ".join([repr(source), caplog.text, *stored])


@pytest.mark.parametrize(
    ("path", "recorded", "name"),
    [
        (f"/s/{SECRET}/glove.txt.gz", "/.../glove.txt.gz", "glove"),
        (f"/My Shared Files/{SECRET}/my glove.txt", "/.../my%20glove.txt", "my-glove"),
        (f"/s/{SECRET}", "/...", "127.0.0.1"),
        (f"/{SECRET}/", "/...", "127.0.0.1"),
        (f"/s/{SECRET}/download", "/...", "127.0.0.1"),
        (f"/v.txt;session={SECRET}", "/...", "127.0.0.1"),
        (f"/o/{SECRET}%2Fglove.txt", "/...", "127.0.0.1"),
        (f"/Zk3q{SECRET}9xYw7.gz", "/...", "127.0.0.1"),
        (f"/s/{SECRET}/v.zip#a.txt", "/.../v.zip#a.txt", "a"),
    ],
)
def test_a_share_link_is_known_by_its_host_and_file_name(web, cache, caplog, path, recorded, name):
    caplog.set_level(logging.DEBUG)
    web.redirect(path.partition("#")[0].replace(" ", "%20"), web.serve(f"/blob/{SECRET}", TEXT, cuts=[2]))
    source = download(web.url(path))
    assert source.origin == web.url(recorded)
    assert debiasflow.RunSpec(source=web.url(path)).embedding_name == name
    stored = [f"{file} {file.read_text()}" for file in cache.rglob("*") if file.is_file()]
    assert SECRET not in " ".join([repr(source), caplog.text, *stored])
    web.stop()
    assert SECRET not in failure(web.url(path), DebiasflowError, unattended=True)


@pytest.mark.slow
def test_the_history_names_a_link_without_a_file_by_its_host(web, tmp_path):
    url, store, page = (
        web.serve(f"/s/{SECRET}", EXCERPT.read_bytes()),
        tmp_path / "store",
        tmp_path / "h.html",
    )
    publish(store, url)
    cli("history", "--html", page, "--store", store)
    assert f">{urlsplit(url).netloc}</span>" in page.read_text("utf-8")


@pytest.mark.slow
def test_a_version_from_a_share_link_keeps_no_secret_and_reproduces_from_the_cache(web, cache, tmp_path):
    url, store = web.serve(f"/s/{SECRET}/glove.txt.gz", EXCERPT.read_bytes()), tmp_path / "store"
    outcome = publish(store, url)
    assert read_json(outcome, "manifest.json")["source"]["origin"] == web.url("/.../glove.txt.gz")
    assert not [file for file in store.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]
    assert SECRET not in debiasflow.RunSpec(source=url).model_dump_json()

    assert debiasflow.Store(store).reproduce("glove@1").identical
    shutil.rmtree(cache)
    with pytest.raises(InputError, match=r"(?s)is not in the cache.*--source"):
        debiasflow.Store(store).reproduce("glove@1")
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see https://me:secret@host/a.zip?key=secret#b now", "see https://host/a.zip#b now"),
        ('at "https://host/a.txt?b="secret"', 'at "https://host/a.txt"'),
        ("From https://host/s/secret/a.txt.gz.", "From https://host/.../a.txt.gz."),
        ("HTTPS://host/s/secret: no answer", "HTTPS://host/...: no answer"),
        ("for url 'https://host/s/secret/a.txt'", "for url 'https://host/.../a.txt'"),
        ("https://host/123e4567-e89b-12d3-a456-426614174000.zip", "https://host/..."),
        (
            "https://host/GoogleNews-vectors-negative300.bin",
            "https://host/GoogleNews-vectors-negative300.bin",
        ),
        ("https://secret@host", "https://host"),
        ("https://me:se@cret@host:8/", "https://host:8/"),
        ("s3://KEY:se/cr?e#t@bucket/a/b", "s3://bucket/a/b"),
        ("http://[::1]:80/a@b.txt", "http://[::1]:80/a@b.txt"),
        ("why? ask me@example.org", "why? ask me@example.org"),
    ],
)
def test_a_message_shows_only_the_host_and_file_name_of_a_link(text, shown):
    assert redact(text) == redact(shown) == shown


def test_a_users_own_text_loses_only_passwords():
    ticket = "See https://host/browse/view?id=7&key=ML-12#note, and ask me@example.org"
    assert without_passwords(ticket) == ticket
    assert without_passwords("https://me:pw@host/a/b?id=7&key=pw") == "https://host/a/b?id=7&key=..."
    assert without_passwords("https://host/a#access_token=pw") == "https://host/a#access_token=..."


def test_the_login_is_not_forwarded_to_another_server(web):
    with WebServer() as other:
        download(signed(web.redirect("/v.txt", other.serve("/v.txt", TEXT))))
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_queries_are_cached_apart(web):
    first, second = web.serve("/get?id=1", b"one"), web.serve("/get?id=2", b"two")
    assert [download(url).path.read_bytes() for url in (first, second, first)] == [b"one", b"two", b"one"]
    assert [request.status for request in web.requests] == [200, 200, 304]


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
        assert url.rpartition("/")[0] in message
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
        "htps://127.0.0.1/s/{}/v.txt",
        "https:/127.0.0.1/s/{}/v.txt",
        "<https://127.0.0.1/s/{}/v.txt>",
        "files.example.org/s/{}/v.txt",
        "127.0.0.1:8080/s/{}/v.txt",
        "s3://me:{}/x@bucket/v.txt",
        "s3://bucket/v.txt?key={}",
    ],
)
def test_mistyped_urls_show_no_credentials(no_network, spec):
    no_network()
    assert SECRET not in failure(spec.format(SECRET), InputError)
