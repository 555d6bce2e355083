import io
import random
import re
import zipfile

import pytest

from debiasflow.core.digests import bytes_sha256, file_sha256
from debiasflow.core.errors import InputError, OutsideError
from debiasflow.io.sources.catalogue import CATALOGUE, DEFAULT_SOURCE, Mirror, Release
from debiasflow.io.sources.fetching import Source, fetch
from support.web import closed_url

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
    return Mirror(url, member, bytes_sha256(ARCHIVE), bytes_sha256(MEMBERS[member]))


def zip_pinned(url, member="b.txt"):
    return Mirror(url, member, bytes_sha256(ARCHIVE))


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
    return Mirror(url, "b.txt", bytes_sha256(OTHER_ARCHIVE), bytes_sha256(OTHER))


def test_the_catalogue_is_consistent():
    assert len(CATALOGUE) == 15
    assert all(name.endswith(f".{release.width}d") for name, release in CATALOGUE.items())
    assert [name for name, release in CATALOGUE.items() if release.cased] == ["glove.840B.300d"]
    unpinned = [name.removeprefix("glove.2024.") for name, release in CATALOGUE.items() if not release.pinned]
    assert unpinned == ["wikigiga.100d", "wikigiga.200d", "wikigiga.300d", "dolma.300d"]
    mirrors = [mirror for release in CATALOGUE.values() for mirror in release.mirrors]
    digests = {digest for mirror in mirrors for digest in (mirror.sha256, mirror.member_sha256) if digest}
    assert len(digests) == 12
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in digests)


def test_the_default_sources_pin_is_the_real_files(reference):
    assert CATALOGUE[DEFAULT_SOURCE].mirrors[0].digest == file_sha256(reference / "glove.6B.50d.txt")


@pytest.mark.parametrize("member", ["a.txt", "b.txt", "e.txt"])
def test_only_a_pinned_member_is_fetched(web, release, member):
    url = web.serve("/public/v.zip", ARCHIVE)
    name = release(member_pinned(url, member))
    source = fetch(name)
    assert source == Source(source.path, None, bytes_sha256(MEMBERS[member]), name, url, True)
    assert source.path.read_bytes() == MEMBERS[member]
    assert sum(request.sent for request in web.requests) < len(ARCHIVE) / 3
    assert fetch(name, refresh=True) == source
    assert len(web.requests) == 3


def test_a_member_is_resumed_in_the_next_run(web, release):
    web.serve("/v.zip", ARCHIVE, cuts=[None, None, 1000])
    name = release(member_pinned(web.redirect("/latest.zip", "/v.zip")))
    with pytest.raises(ZeroDivisionError):
        fetch(name, progress=lambda done, total: 1 / 0)
    first_start = int(re.findall(r"\d+", web.requests[-1].headers["Range"])[0])
    assert fetch(name).path.read_bytes() == WANTED
    assert web.requests[-1].headers["Range"].startswith(f"bytes={first_start + 1000}-")


def test_without_range_the_whole_zip_gives_the_same_digest(web, release):
    source = fetch(release(member_pinned(web.serve("/v.zip", ARCHIVE, ranges=False))))
    assert (source.sha256, source.path.read_bytes()) == (bytes_sha256(WANTED), WANTED)


def test_members_without_pins_share_a_cached_zip(web, release):
    url = web.serve("/v.zip", ARCHIVE)
    first = fetch(release(zip_pinned(url, "a.txt"), name="a"))
    assert (first.member, first.sha256, first.pinned) == ("a.txt", bytes_sha256(ARCHIVE), True)
    web.stop()
    assert fetch(release(zip_pinned(url, "c.txt"), name="c")).path == first.path


def test_a_damaged_member_is_fetched_again(web, release):
    name = release(member_pinned(web.serve("/v.zip", ARCHIVE)))
    fetch(name).path.write_bytes(WANTED[::-1])
    assert fetch(name).path.read_bytes() == WANTED


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        (OTHER_ARCHIVE, f"{bytes_sha256(OTHER)}, but {bytes_sha256(WANTED)}"),
        (ARCHIVE[:-100], "can't be read"),
        (ARCHIVE[:400_000] + bytes(100) + ARCHIVE[400_100:], "can't be read"),
        (zipped({"z.txt": b"z"}), "no item named 'b.txt'"),
        (zipped({"b.txt": bytes(20 << 20)}), "expands more than"),
    ],
    ids=["other content", "cut", "garbled", "no member", "bomb"],
)
def test_a_wrong_archive_is_refused_without_retries(web, release, cache, served, cause):
    with pytest.raises(OutsideError, match=cause):
        fetch(release(member_pinned(web.serve("/v.zip", served))))
    assert len(web.requests) <= 3
    assert {file.name for file in cache.glob("*/*")} <= {"lock"}


def test_the_next_mirror_serves_and_then_stays_the_source(web, release, second):
    name = release(member_pinned(web.url("/first.zip")), second)
    source = fetch(name)
    assert (source.served_by, source.sha256) == (second.url, bytes_sha256(OTHER))
    web.serve("/first.zip", ARCHIVE)
    assert fetch(name, refresh=True) == source


def test_each_mirrors_fault_is_reported(web, release):
    urls = closed_url("/v.zip"), web.serve_html("/page.zip"), web.serve("/other.zip", OTHER_ARCHIVE)
    with pytest.raises(OutsideError, match=r"(?s)no connection.*HTML page.*is pinned.*\./v\.zip#b\.txt"):
        fetch(release(*map(zip_pinned, urls)))


def test_the_users_pin_picks_the_mirror(web, release, second):
    name = release(member_pinned(web.serve("/first.zip", ARCHIVE)), second)
    with pytest.raises(InputError, match=f"{bytes_sha256(WANTED)} or {bytes_sha256(OTHER)}, but 000"):
        fetch(name, sha256="0" * 64)
    assert not web.requests
    fetch(name)
    assert fetch(name, sha256=bytes_sha256(OTHER)).served_by == second.url


def test_an_unpinned_release_is_refreshed_and_can_be_pinned(web, release):
    name = release(Mirror(web.serve("/v.zip", ARCHIVE)))
    assert not fetch(name).pinned
    web.serve("/v.zip", OTHER_ARCHIVE)
    assert fetch(name, refresh=True).sha256 == bytes_sha256(OTHER_ARCHIVE)
    assert fetch(name, sha256=bytes_sha256(OTHER_ARCHIVE)).pinned
