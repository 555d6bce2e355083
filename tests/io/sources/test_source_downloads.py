import errno
import gzip
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import DataWarning, InputError, OutsideError
from debiasflow.io.sources.fetching import Source, fetch, locate_source
from support.web import HTML_PAGE, closed_url

OLD = b"".join(b"old%d %d 2\n" % (row, row) for row in range(2000))
NEW = OLD.replace(b"old", b"new")
MONDAY, TUESDAY = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"


def content(url, **options):
    return fetch(url, **options).path.read_bytes()


def statuses(web):
    return [request.status for request in web.requests]


def interrupt(url):
    def press_ctrl_c(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(url, progress=press_ctrl_c)


def test_a_download_is_cached_and_then_needs_no_network(web, cache):
    url, seen = web.serve("/v.txt", OLD), []
    source = fetch(url, progress=lambda *step: seen.append(step))
    assert source == Source(source.path, None, bytes_sha256(OLD), url, url, False)
    assert source.path.is_relative_to(cache)
    assert seen[-1] == (len(OLD), len(OLD))
    web.stop()
    assert fetch(url) == source
    assert locate_source(url) == (source.path, None)


def test_a_refresh_that_reaches_no_server_may_fall_back_on_the_cache(web):
    url = web.serve("/v.txt", OLD)
    source = fetch(url)
    web.serve("/v.txt", status=404)
    with pytest.raises(OutsideError, match="404"):
        fetch(url, refresh=True, offline_ok=True)
    web.stop()
    with pytest.warns(DataWarning, match="Using the cached copy"):
        assert fetch(url, refresh=True, offline_ok=True) == source


def test_members_of_one_url_share_its_download(web):
    url = web.serve("/v.zip", OLD)
    first, second = fetch(f"{url}#a%20b.txt"), fetch(f"{url}#c.txt")
    assert (first.member, second.member, second.path) == ("a b.txt", "c.txt", first.path)
    assert fetch(first.origin) == first
    assert statuses(web) == [200]


def test_redirects_are_followed_but_not_for_ever(web):
    assert content(web.redirect("/latest", web.serve("/v.txt", OLD))) == OLD
    with pytest.raises(OutsideError, match="Redirects"):
        fetch(web.redirect("/loop", "/loop"))


def test_transient_failures_are_retried_with_growing_pauses(web, pauses):
    assert content(web.serve("/a.txt", OLD, failures=[503, 500, 429])) == OLD
    assert content(web.serve("/b.txt", OLD, failures=[429], headers={"Retry-After": "3"})) == OLD
    assert pauses == [0.5, 1.5, 3.5, 3]


@pytest.mark.parametrize(("status", "attempts"), [(404, 1), (403, 1), (503, 4)])
def test_retries_end(web, status, attempts):
    with pytest.raises(OutsideError, match=f"answered {status}"):
        fetch(web.serve("/v.txt", status=status))
    assert len(web.requests) == attempts


def test_without_a_network_the_message_shows_how_to_pass_a_file():
    with pytest.raises(OutsideError, match=r"(?s)no connection.*local file.*run '\./v\.zip#a\.txt'"):
        fetch(closed_url("/v.zip#a.txt"))


def test_cuts_are_resumed_as_long_as_each_attempt_gains(web):
    assert content(web.serve("/v.txt", OLD, cuts=[100] * 6)) == OLD
    assert sum(request.sent for request in web.requests) == len(OLD)


def test_a_stall_times_out_and_is_resumed(web, monkeypatch):
    monkeypatch.setattr("debiasflow.io.sources.transfer.TIMEOUT", httpx.Timeout(0.5))
    assert content(web.serve("/v.txt", OLD, stalls=[100])) == OLD
    assert web.requests[-1].headers["Range"] == "bytes=100-"


@pytest.mark.parametrize("behaviour", [{"ranges": False}, {"etag": False}, {"headers": {"ETag": 'W/"1"'}}])
def test_a_download_that_cannot_be_resumed_safely_starts_again(web, behaviour):
    assert content(web.serve("/v.txt", OLD, cuts=[100], **behaviour)) == OLD
    assert statuses(web) == [200, 200]


@pytest.mark.parametrize("behaviour", [{}, {"etag": False, "headers": {"Last-Modified": MONDAY}}])
@pytest.mark.parametrize("received", [100, len(OLD)])
def test_the_next_run_resumes(web, behaviour, received):
    url = web.serve("/v.txt", OLD, cuts=[received], **behaviour)
    interrupt(url)
    assert content(url) == OLD
    assert statuses(web) == [200, 206]


@pytest.mark.parametrize("changed", [NEW, b"short 1 2\n"], ids=["same size", "shorter"])
def test_a_changed_file_is_never_spliced(web, changed):
    url = web.serve("/v.txt", OLD, cuts=[100])
    interrupt(url)
    web.serve("/v.txt", changed)
    assert content(url) == changed


def test_content_encoding_is_undone_after_resuming(web):
    packed, encoded = gzip.compress(OLD), {"Content-Encoding": "gzip"}
    assert content(web.serve("/v.txt", packed, headers=encoded, cuts=[100])) == OLD
    assert statuses(web) == [200, 206]
    assert web.requests[0].headers["Accept-Encoding"] == "identity"
    assert content(web.serve("/v.txt.gz", packed, headers=encoded)) == packed


@pytest.mark.parametrize(
    ("body", "encoding", "cause"),
    [
        (HTML_PAGE, "identity", "HTML page"),
        (gzip.compress(HTML_PAGE), "gzip", "HTML page"),
        (b"", "identity", "empty file"),
        (gzip.compress(OLD)[:-20], "gzip", "can't be read"),
        (gzip.compress(bytes(20 << 20)), "gzip", "expands more than"),
    ],
    ids=range(5),
)
def test_what_is_not_the_file_stays_out_of_the_cache(web, cache, body, encoding, cause):
    with pytest.raises(OutsideError, match=cause):
        fetch(web.serve("/v.txt", body, headers={"Content-Encoding": encoding}))
    assert len(web.requests) == 1
    assert {file.name for file in cache.glob("*/*")} <= {"lock"}


def test_a_tag_can_be_the_first_word(web):
    assert content(web.serve("/v.txt", b"<html> -0.1 2\n")) == b"<html> -0.1 2\n"


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"sha256": 1}', b"\xff"])
@pytest.mark.parametrize("pattern", ["*/*/v.txt", "*/record.json"])
def test_a_damaged_cache_is_filled_again(web, cache, pattern, damage):
    url = web.serve("/v.txt", OLD)
    fetch(url)
    [file] = cache.glob(pattern)
    file.write_bytes(damage)
    assert content(url, refresh=True) == OLD
    assert statuses(web) == [200, 200]


def test_refresh_notices_a_new_etag(web):
    url = web.serve("/v.txt", OLD)
    old = fetch(url)
    assert fetch(url, refresh=True) == old
    assert statuses(web) == [200, 304]
    web.serve("/v.txt", NEW)
    assert content(url) == OLD
    assert content(url, refresh=True) == NEW
    assert not old.path.exists()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"Last-Modified": MONDAY}, {"Last-Modified": MONDAY}, OLD),
        ({"Last-Modified": MONDAY}, {"Last-Modified": TUESDAY}, NEW),
        ({"Last-Modified": TUESDAY}, {"Last-Modified": MONDAY}, NEW),
        ({"Last-Modified": MONDAY, "Date": MONDAY}, {"Last-Modified": MONDAY}, NEW),
        ({"ETag": '"é"'}, {"ETag": '"é"'}, NEW),
        ({}, {}, NEW),
    ],
    ids=["same date", "later", "earlier", "within a second", "unusable tag", "no validator"],
)
def test_refresh_without_an_etag(web, before, after, expected):
    url = web.serve("/v.txt", OLD, etag=False, headers=before)
    fetch(url)
    web.serve("/v.txt", NEW, etag=False, headers=after)
    assert content(url, refresh=True) == expected


def test_refresh_needs_the_server_unless_the_content_is_pinned(web):
    url = web.serve("/v.txt", OLD)
    fetch(url)
    web.stop()
    with pytest.raises(OutsideError):
        fetch(url, refresh=True)
    assert fetch(url, refresh=True, sha256=bytes_sha256(OLD)).pinned


def test_a_wrong_pin_gives_both_digests_whether_or_not_the_file_is_cached(web):
    url = web.serve("/v.txt", OLD)
    for _ in range(2):
        with pytest.raises(InputError, match=f"{bytes_sha256(OLD)}, but {bytes_sha256(NEW)}"):
            fetch(url, sha256=bytes_sha256(NEW))
        fetch(url)


def test_a_new_pin_fetches_the_new_content(web):
    fetch(web.serve("/v.txt", OLD))
    assert content(web.serve("/v.txt", NEW), sha256=bytes_sha256(NEW)) == NEW


@pytest.mark.processes
def test_two_processes_download_once(web):
    url = web.serve("/v.txt", OLD, stalls=[100])
    script = (
        "import sys, debiasflow.io.sources.downloading, debiasflow.io.sources.fetching as f;"
        "print(flush=True); print(f.fetch(sys.argv[1]).sha256)"
    )
    command = [sys.executable, "-c", script, url]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    assert web.stalled.wait(60)
    web.release.set()
    assert [process.communicate()[0].strip() for process in processes] == [bytes_sha256(OLD)] * 2
    assert statuses(web).count(200) == 1


def test_a_full_disk_stays_an_os_error(web, monkeypatch):
    def no_space(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    url = web.serve("/v.txt", OLD)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", no_space)
        fetch(url)
    assert len(web.requests) == 1
    assert content(url) == OLD
