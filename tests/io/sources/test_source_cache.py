import os
import time

import pytest

from debiasflow import OutsideError
from support.web import closed_url, download

SIZE = 10_000


def cached(web, name, days_ago=0):
    url = web.serve(f"/{name}.txt", name.encode().ljust(SIZE))
    path = download(url).path
    age(path.parents[1], days_ago)
    return path


def age(folder, days):
    moment = time.time() - days * 24 * 3600
    os.utime(folder, (moment, moment))


def test_urls_that_differ_in_their_signature_share_one_file(web):
    url = web.serve("/v.txt", b"a 1 2\n")
    paths = [download(f"{url}?X-Amz-Signature={number}").path for number in range(4)]
    assert [path.read_bytes() for path in paths] == [b"a 1 2\n"] * 4
    assert len(set(paths)) == 1


def test_queries_that_name_different_files_are_never_confused(web):
    same_tag = {"ETag": '"1"'}
    urls = [web.serve(f"/get?sig={name}", name.encode(), headers=same_tag) for name in "ab"]
    assert [download(url).path.read_bytes() for url in urls * 2] == [b"a", b"b"] * 2


def test_a_damaged_duplicate_is_not_shared(web):
    url = web.serve("/v.txt", b"a 1 2\n")
    download(f"{url}?sig=1").path.write_bytes(b"a 1 3\n")
    assert download(f"{url}?sig=2").path.read_bytes() == b"a 1 2\n"


def test_a_download_evicts_what_is_long_unused(web, cache):
    recent, used_again = cached(web, "recent", 29), cached(web, "used", 31)
    download(web.url("/used.txt"))
    cached(web, "old", 31)
    abandoned = web.serve("/cut.txt", b"x" * SIZE, cuts=[10] * 9, ranges=False)
    with pytest.raises(OutsideError):
        download(abandoned)
    age(next(cache.glob("cut.txt-*")), 31)
    new = cached(web, "new")
    assert set(cache.iterdir()) == {path.parent.parent for path in (recent, used_again, new)}


def test_beyond_the_limit_the_least_recently_used_go_but_not_those_of_today(web, monkeypatch):
    paths = [cached(web, f"v{days}", days) for days in (0.5, 2, 4, 3)]
    monkeypatch.setattr("debiasflow.io.sources.cache.MAX_BYTES", 2.5 * SIZE)
    cached(web, "new")
    assert [path.exists() for path in paths] == [True, True, False, False]
    monkeypatch.setattr("debiasflow.io.sources.cache.MAX_BYTES", 0)
    cached(web, "newer")
    assert [path.exists() for path in paths] == [True, False, False, False]
    assert download(web.url("/v2.txt")).path.read_bytes().strip() == b"v2"


def test_nothing_is_evicted_without_a_network(web):
    path = cached(web, "old", 31)
    with pytest.raises(OutsideError):
        download(closed_url("/v.txt"))
    assert path.exists()


def test_a_stray_file_in_the_cache_does_no_harm(web, cache):
    cache.mkdir(parents=True)
    (cache / ".DS_Store").touch()
    assert cached(web, "new").exists()


def test_a_cached_file_keeps_its_extensions(web):
    assert download(web.serve("/%E8%AF%8D.csv.zst", b"x")).path.name.endswith(".csv.zst")
