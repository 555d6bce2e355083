import errno
import gzip
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest

import debiasflow
from debiasflow import DataWarning, InputError, OutsideError
from debiasflow.core.progress import Watcher, watched_by
from support.web import HTML_PAGE, closed_url, download, sha256

OLD = b"".join(b"old%d %d 2\n" % (row, row) for row in range(2000))
NEW = OLD.replace(b"old", b"new")
MONDAY, TUESDAY = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"


def content(url, **options):
    return download(url, **options).path.read_bytes()


def statuses(web):
    return [request.status for request in web.requests]


def first_word(url):
    """`read` doesn't ask the server whether a cached file has changed."""
    return debiasflow.read(url).words[0]


def test_a_download_is_cached_and_then_needs_no_network(web, cache):
    url = web.serve("/v.txt", OLD)
    source = download(url)
    assert (source.sha256, source.origin, source.served_by, source.pinned) == (sha256(OLD), url, url, False)
    assert source.path.is_relative_to(cache)
    web.stop()
    assert first_word(url) == "old0"


def test_a_run_that_reaches_no_server_uses_the_cached_copy(web):
    url = web.serve("/v.txt", OLD)
    source = download(url)
    web.stop()
    with pytest.warns(DataWarning, match="Using the cached copy"):
        assert download(url) == source


def test_a_file_that_the_server_no_longer_has_is_not_taken_from_the_cache(web):
    download(web.serve("/v.txt", OLD))
    with pytest.raises(OutsideError, match="404"):
        download(web.serve("/v.txt", status=404))


def test_members_of_one_url_share_its_download(web):
    url = web.serve("/v.zip", OLD)
    first, second = download(f"{url}#a%20b.txt"), download(f"{url}#c.txt")
    assert (first.member, second.member, second.path) == ("a b.txt", "c.txt", first.path)
    assert download(first.origin) == first
    assert statuses(web).count(200) == 1


def test_a_download_reports_its_progress(web):
    watcher = Mock(Watcher)
    with watched_by(watcher):
        download(web.serve("/v.txt", OLD))
    watcher.progress.assert_called_with("download", len(OLD), len(OLD))


def test_redirects_are_followed_but_not_for_ever(web):
    assert content(web.redirect("/latest", web.serve("/v.txt", OLD))) == OLD
    with pytest.raises(OutsideError, match="Redirects"):
        download(web.redirect("/loop", "/loop"))


def test_transient_failures_are_retried_with_growing_pauses(web, pauses):
    assert content(web.serve("/a.txt", OLD, failures=[503, 500, 429])) == OLD
    assert content(web.serve("/b.txt", OLD, failures=[429], headers={"Retry-After": "3"})) == OLD
    assert pauses == [0.5, 1.5, 3.5, 3]


@pytest.mark.parametrize(("status", "attempts"), [(404, 1), (403, 1), (503, 4)])
def test_retries_end(web, status, attempts):
    with pytest.raises(OutsideError, match=f"answered {status}"):
        download(web.serve("/v.txt", status=status))
    assert len(web.requests) == attempts


def test_without_a_network_the_message_shows_how_to_pass_a_file():
    with pytest.raises(OutsideError, match=r"(?s)no connection.*local file.*FILE.zip#MEMBER"):
        download(closed_url("/v.zip#a.txt"))


def test_a_server_that_cuts_every_answer_and_cannot_resume_is_given_up(web):
    with pytest.raises(OutsideError, match="broke or stalled"):
        download(web.serve("/v.txt", OLD, cuts=[100] * 20, ranges=False))


def test_cuts_are_resumed_as_long_as_each_attempt_gains(web):
    assert content(web.serve("/v.txt", OLD, cuts=[100] * 10)) == OLD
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
def test_the_next_run_resumes(web, interrupt, behaviour):
    url = web.serve("/v.txt", OLD, cuts=[100], **behaviour)
    interrupt(url)
    assert content(url) == OLD
    assert statuses(web) == [200, 206]


@pytest.mark.parametrize("changed", [NEW, b"short 1 2\n"], ids=["same size", "shorter"])
def test_a_changed_file_is_never_spliced(web, interrupt, changed):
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
        (b"", "identity", "or nothing"),
        (gzip.compress(OLD)[:-20], "gzip", "can't be read"),
        (gzip.compress(bytes(20 << 20)), "gzip", "expands more than"),
    ],
    ids=range(5),
)
def test_what_is_not_the_file_stays_out_of_the_cache(web, cache, body, encoding, cause):
    with pytest.raises(OutsideError, match=cause):
        download(web.serve("/v.txt", body, headers={"Content-Encoding": encoding}))
    assert len(web.requests) == 1
    assert {file.name for file in cache.glob("*/*")} <= {"lock"}


def test_a_tag_can_be_the_first_word(web):
    assert content(web.serve("/v.txt", b"<html> -0.1 2\n")) == b"<html> -0.1 2\n"


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"sha256": 1}', b"\xff"])
@pytest.mark.parametrize("pattern", ["*/*/v.txt", "*/record.json"])
def test_a_damaged_cache_is_filled_again(web, cache, pattern, damage):
    url = web.serve("/v.txt", OLD)
    download(url)
    [file] = cache.glob(pattern)
    file.write_bytes(damage)
    assert content(url) == OLD
    assert statuses(web) == [200, 200]


def test_a_run_notices_a_new_etag(web):
    url = web.serve("/v.txt", OLD)
    old = download(url)
    assert download(url) == old
    assert statuses(web) == [200, 304]
    web.serve("/v.txt", NEW)
    assert first_word(url) == "old0"
    assert content(url) == NEW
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
def test_without_an_etag_the_date_tells_whether_a_file_changed(web, before, after, expected):
    url = web.serve("/v.txt", OLD, etag=False, headers=before)
    download(url)
    web.serve("/v.txt", NEW, etag=False, headers=after)
    assert content(url) == expected


def test_a_scheduled_run_needs_the_server_unless_the_content_is_pinned(web):
    url = web.serve("/v.txt", OLD)
    download(url)
    web.stop()
    with pytest.raises(OutsideError):
        download(url, unattended=True)
    assert download(url, unattended=True, sha256=sha256(OLD)).pinned


def test_a_wrong_pin_gives_both_digests_whether_or_not_the_file_is_cached(web):
    url = web.serve("/v.txt", OLD)
    for _ in range(2):
        with pytest.raises(InputError, match=f"{sha256(OLD)}, but {sha256(NEW)}"):
            download(url, sha256=sha256(NEW))
        download(url)


def test_a_new_pin_fetches_the_new_content(web):
    download(web.serve("/v.txt", OLD))
    assert content(web.serve("/v.txt", NEW), sha256=sha256(NEW)) == NEW


@pytest.mark.processes
def test_two_processes_download_once(web):
    url = web.serve("/v.txt", OLD, stalls=[100])
    script = (
        "import sys, httpx; from debiasflow import read; print(flush=True); print(len(read(sys.argv[1])))"
    )
    command = [sys.executable, "-c", script, url]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    assert web.stalled.wait(60)
    web.release.set()
    assert [process.communicate()[0].strip() for process in processes] == ["2000"] * 2
    assert statuses(web).count(200) == 1


def test_after_a_full_disk_what_was_received_is_not_downloaded_again(web, monkeypatch):
    def no_space(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    url = web.serve("/v.txt", OLD)
    with monkeypatch.context() as patch, pytest.raises(OutsideError, match="No space") as caught:
        patch.setattr(Path, "replace", no_space)
        download(url)
    assert type(caught.value) is OutsideError  # which Prefect doesn't retry
    assert content(url) == OLD
    assert statuses(web) == [200, 206]
