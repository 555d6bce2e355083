import os
import pickle
import subprocess
import sys

import pytest

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.errors import InputError
from debiasflow.io.sources.fetching import Source, default_name, fetch, locate_source

TEXT = b"a 1 2\n"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.zip").write_bytes(TEXT)
    return tmp_path / "v.zip"


def test_a_file_is_read_in_place_and_hashed_afresh(file):
    source = fetch("v.zip")
    assert source == Source(file, None, bytes_sha256(TEXT), str(file), None, False)
    assert pickle.loads(pickle.dumps(source)) == source
    file.write_bytes(b"changed")
    assert fetch("v.zip").sha256 == bytes_sha256(b"changed")


def test_a_member_follows_the_hash_sign(file):
    source = fetch("v.zip#in/a#1.txt")
    assert (source.path, source.member) == locate_source("v.zip#in/a#1.txt") == (file, "in/a#1.txt")
    assert fetch(source.origin) == source


def test_an_existing_path_with_a_hash_sign_wins(file):
    odd = file.with_name("v.zip#2.zip")
    odd.write_bytes(TEXT)
    assert locate_source("v.zip#2.zip") == (odd, None)
    assert locate_source("v.zip#2.zip#a.txt") == (odd, "a.txt")
    assert default_name("v.zip#2.zip") == "v.zip-2"


def test_a_folders_digest_covers_its_parts_and_their_order(tmp_path):
    def digest(name, files):
        (tmp_path / name).mkdir()
        for file, content in files.items():
            (tmp_path / name / file).write_bytes(content)
        return fetch(name).sha256

    first = digest("a", {"0.parquet": b"x", "1.parquet": b"y"})
    assert digest("b", {"0.parquet": b"x", "1.parquet": b"y", "_SUCCESS": b""}) == first
    assert digest("c", {"0.parquet": b"y", "1.parquet": b"x"}) != first
    with pytest.raises(InputError, match="without Parquet parts"):
        digest("d", {"notes.txt": b""})


def test_a_pin_in_any_case_is_checked():
    assert fetch("v.zip", sha256=bytes_sha256(TEXT).upper()).pinned
    with pytest.raises(InputError, match=f"{bytes_sha256(TEXT)}, but {'0' * 64}"):
        fetch("v.zip", sha256="0" * 64)
    with pytest.raises(InputError, match="64 hexadecimal"):
        fetch("v.zip", sha256="abc")


@pytest.mark.parametrize(
    "spec", ["absent.txt", "", "#a.txt", "x" * 5000, "a\0b", "v.zip/a.txt"], ids=range(6)
)
def test_a_missing_path_says_what_a_source_can_be(spec):
    with pytest.raises(InputError, match="A source is a path"):
        fetch(spec)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="Save it to a file"):
        fetch("pipe")


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("glove.6B.50d", "glove.6B.50d"),
        ("data/glove.6B.50d.txt", "glove.6B.50d"),
        ("cc.en.300.VEC.gz", "cc.en.300"),
        ("v.zip#in/glove.6B.100d.txt", "glove.6B.100d"),
        ("absent.zip#a.txt", "a"),
        ("parts.parquet/", "parts"),
        ("http://me:pw@127.0.0.1/my%20vectors.bin?key=a/b.txt", "my-vectors"),
        ("http://127.0.0.1/a.zip?key=1#b.txt", "b"),
        ("s3://bucket/in/a.parquet", "a"),
        ("._a@2 (1).txt", "a-2-1"),
        ("词.txt", "embedding"),
        ("enwiki_100d.txt.bz2", "enwiki_100d"),
        ("http://127.0.0.1/a.vec.XZ", "a"),
        ("a.tsv.zst", "a"),
        ("a.csv.xz", "a.csv"),
        # The first release could read these four, under these names.
        ("a.csv", "a.csv"),
        ("a.csv.gz", "a.csv"),
        ("a.bz2.txt", "a.bz2"),
        ("a.parquet.zst", "a.parquet.zst"),
        ("x" * 200, "x" * 100),
    ],
)
def test_default_name(spec, name):
    assert default_name(spec) == name


@pytest.mark.processes
def test_paths_and_cached_downloads_import_nothing_heavy(web):
    url = web.serve("/v.txt", TEXT)
    fetch(url)
    script = (
        "import sys, debiasflow.io.sources.fetching as f; [f.fetch(spec) for spec in sys.argv[1:]];"
        "print(sorted({'httpx', 'tenacity', 'filelock', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, "v.zip", url], text=True) == "[]\n"
