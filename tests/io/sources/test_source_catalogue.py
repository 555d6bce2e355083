"""The real servers can't be reached from a test, so these add a release of their own to the catalogue."""

import io
import random
import re
import zipfile

import pytest

from debiasflow import InputError, OutsideError
from debiasflow.io.sources.catalogue import CATALOGUE, Mirror, Release
from support.commands import cli_json
from support.web import closed_url, download, sha256

MEMBERS = {f"{name}.txt": random.Random(name).randbytes(300_000).hex().encode() for name in "abcde"}
WANTED = MEMBERS["b.txt"]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(content)
    return buffer.getvalue()


ARCHIVE = zipped(MEMBERS)
OTHER = WANTED + b"<unk> 0 0\n"
OTHER_ARCHIVE = zipped({"b.txt": OTHER})


def member_pinned(url, member="b.txt"):
    return Mirror(url, sha256=sha256(MEMBERS[member]), extracted=member)


def zip_pinned(url, member="b.txt"):
    return Mirror(url, member, sha256(ARCHIVE))


@pytest.fixture
def release(monkeypatch):
    def add(*mirrors, name="toy"):
        monkeypatch.setitem(CATALOGUE, name, Release(name, 2, None, False, mirrors))
        return name

    return add


@pytest.fixture
def second(web):
    """A mirror whose file differs from the first one's."""
    url = web.serve("/second.zip", OTHER_ARCHIVE)
    return Mirror(url, sha256=sha256(OTHER), extracted="b.txt")


def test_the_catalogue_lists_each_release_with_its_width_case_and_pin():
    releases = cli_json("catalogue")
    assert len(releases) == 15
    assert all(release["name"].endswith(f".{release['width']}d") for release in releases)
    assert [release["name"] for release in releases if release["cased"]] == ["glove.840B.300d"]
    unpinned = [release["name"].removeprefix("glove.2024.") for release in releases if not release["pinned"]]
    assert unpinned == ["wikigiga.100d", "wikigiga.200d", "wikigiga.300d", "dolma.300d"]


def test_every_digest_of_the_catalogue_is_used():
    digests = {mirror.sha256 for release in CATALOGUE.values() for mirror in release.mirrors} - {None}
    assert len(digests) == 12
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in digests)


def test_the_default_sources_pin_is_the_real_files(reference):
    assert CATALOGUE["glove.6B.50d"].mirrors[0].sha256 == download(reference / "glove.6B.50d.txt").sha256


@pytest.mark.parametrize("member", ["a.txt", "b.txt", "e.txt"])
def test_only_a_pinned_member_is_fetched(web, release, member):
    url = web.serve("/public/v.zip", ARCHIVE)
    name = release(member_pinned(url, member))
    source = download(name)
    assert (source.origin, source.served_by, source.pinned) == (name, url, True)
    assert source.path.read_bytes() == MEMBERS[member]
    assert sum(request.sent for request in web.requests) < len(ARCHIVE) / 3
    assert download(name) == source
    assert len(web.requests) == 3


def test_a_member_is_resumed_in_the_next_run(web, release, interrupt):
    web.serve("/v.zip", ARCHIVE, cuts=[None, None, 1000])
    name = release(member_pinned(web.redirect("/latest.zip", "/v.zip")))
    interrupt(name)
    first_start = int(re.findall(r"\d+", web.requests[-1].headers["Range"])[0])
    assert download(name).path.read_bytes() == WANTED
    assert web.requests[-1].headers["Range"].startswith(f"bytes={first_start + 1000}-")


def test_without_range_the_whole_zip_gives_the_same_digest(web, release):
    source = download(release(member_pinned(web.serve("/v.zip", ARCHIVE, ranges=False))))
    assert (source.sha256, source.path.read_bytes()) == (sha256(WANTED), WANTED)


def test_members_without_pins_share_a_cached_zip(web, release):
    url = web.serve("/v.zip", ARCHIVE)
    first = download(release(zip_pinned(url, "a.txt"), name="a"))
    assert (first.member, first.sha256, first.pinned) == ("a.txt", sha256(ARCHIVE), True)
    web.stop()
    assert download(release(zip_pinned(url, "c.txt"), name="c")).path == first.path


def test_a_damaged_member_is_fetched_again(web, release):
    name = release(member_pinned(web.serve("/v.zip", ARCHIVE)))
    download(name).path.write_bytes(WANTED[::-1])
    assert download(name).path.read_bytes() == WANTED


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        (OTHER_ARCHIVE, f"{sha256(OTHER)}, but {sha256(WANTED)}"),
        (ARCHIVE[:-100], "can't be read"),
        (ARCHIVE[:400_000] + bytes(100) + ARCHIVE[400_100:], "can't be read"),
        (zipped({"z.txt": b"z"}), "no item named 'b.txt'"),
        (zipped({"b.txt": bytes(20 << 20)}), "expands more than"),
    ],
    ids=["other content", "cut", "garbled", "no member", "bomb"],
)
def test_a_wrong_archive_is_refused_without_retries(web, release, cache, served, cause):
    with pytest.raises(OutsideError, match=cause):
        download(release(member_pinned(web.serve("/v.zip", served))))
    assert len(web.requests) <= 3
    assert {file.name for file in cache.glob("*/*")} <= {"lock"}


def test_the_next_mirror_serves_and_then_stays_the_source(web, release, second):
    name = release(member_pinned(web.url("/first.zip")), second)
    source = download(name)
    assert (source.served_by, source.sha256) == (second.url, sha256(OTHER))
    web.serve("/first.zip", ARCHIVE)
    assert download(name) == source


def test_each_mirrors_fault_is_reported(web, release):
    urls = closed_url("/v.zip"), web.serve_html("/page.zip"), web.serve("/other.zip", OTHER_ARCHIVE)
    with pytest.raises(OutsideError, match=r"(?s)no connection.*HTML page.*is pinned"):
        download(release(*map(zip_pinned, urls)))


@pytest.mark.parametrize(("second", "kind"), [(502, "TransientError"), (404, "OutsideError")])
def test_prefect_retries_a_download_only_if_every_mirror_may_recover(web, release, second, kind):
    with pytest.raises(OutsideError) as caught:
        download(release(*(Mirror(web.serve(f"/{status}", status=status)) for status in (503, second))))
    assert type(caught.value).__name__ == kind


def test_the_users_pin_picks_the_mirror(web, release, second):
    name = release(member_pinned(web.serve("/first.zip", ARCHIVE)), second)
    with pytest.raises(InputError, match=f"{sha256(WANTED)} or {sha256(OTHER)}, but 000"):
        download(name, sha256="0" * 64)
    assert not web.requests
    download(name)
    assert download(name, sha256=sha256(OTHER)).served_by == second.url


def test_an_unpinned_release_is_refreshed_and_can_be_pinned(web, release):
    name = release(Mirror(web.serve("/v.zip", ARCHIVE)))
    assert not download(name).pinned
    web.serve("/v.zip", OTHER_ARCHIVE)
    assert download(name).sha256 == sha256(OTHER_ARCHIVE)
    assert download(name, sha256=sha256(OTHER_ARCHIVE)).pinned
