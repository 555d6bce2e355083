import os
import pickle
import subprocess
import sys

import pytest

import debiasflow
from debiasflow import InputError
from support.web import download, sha256

TEXT = b"a 1 2\n"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.zip").write_bytes(TEXT)
    return tmp_path / "v.zip"


def test_a_file_is_read_in_place_and_hashed_afresh(file):
    source = download("v.zip")
    assert (source.path, source.sha256, source.origin, source.pinned) == (
        file,
        sha256(TEXT),
        str(file),
        False,
    )
    assert pickle.loads(pickle.dumps(source)) == source
    file.write_bytes(b"changed")
    assert download("v.zip").sha256 == sha256(b"changed")


def test_a_member_follows_the_hash_sign(file):
    source = download("v.zip#in/a#1.txt")
    assert (source.path, source.member) == (file, "in/a#1.txt")
    assert download(source.origin) == source


def test_an_existing_path_with_a_hash_sign_wins(file):
    odd = file.with_name("v.zip#2.zip")
    odd.write_bytes(TEXT)
    assert download("v.zip#2.zip").origin == str(odd)
    assert download("v.zip#2.zip#a.txt").path == odd
    assert debiasflow.RunSpec(source="v.zip#2.zip").embedding_name == "v.zip-2"


def test_a_folders_digest_covers_its_parts_and_their_order(tmp_path):
    def digest(name, files):
        (tmp_path / name).mkdir()
        for file, content in files.items():
            (tmp_path / name / file).write_bytes(content)
        return download(name).sha256

    first = digest("a", {"0.parquet": b"x", "1.parquet": b"y"})
    assert digest("b", {"0.parquet": b"x", "1.parquet": b"y", "_SUCCESS": b""}) == first
    assert digest("c", {"0.parquet": b"y", "1.parquet": b"x"}) != first
    with pytest.raises(InputError, match="without Parquet parts"):
        digest("d", {"notes.txt": b""})


def test_a_spacy_model_is_refused_with_a_way_to_save_its_vectors(tmp_path):
    (tmp_path / "vocab").mkdir()
    (tmp_path / "vocab" / "key2row").touch()
    with pytest.raises(InputError, match=r"(?s)spaCy model.*to_parquet"):
        debiasflow.read(tmp_path)


def test_a_pin_in_any_case_is_checked():
    assert download("v.zip", sha256=sha256(TEXT).upper()).pinned
    with pytest.raises(InputError, match=f"{sha256(TEXT)}, but {'0' * 64}"):
        download("v.zip", sha256="0" * 64)
    with pytest.raises(InputError, match="64 hexadecimal"):
        download("v.zip", sha256="abc")


@pytest.mark.parametrize("spec", ["absent.txt", "#a.txt", "x" * 5000, "v.zip/a.txt"], ids=range(4))
def test_a_missing_path_says_what_a_source_can_be(spec):
    with pytest.raises(InputError, match="A source is a path"):
        debiasflow.read(spec)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="Save it to a file"):
        download("pipe")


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
def test_a_version_is_named_after_its_file(spec, name):
    assert debiasflow.RunSpec(source=spec).embedding_name == name


@pytest.mark.processes
def test_reading_a_path_or_a_cached_download_imports_no_network_library(web, file):
    url = web.serve("/v.txt", TEXT)
    debiasflow.read(url)
    script = (
        "import sys, debiasflow; [debiasflow.read(source) for source in sys.argv[1:]];"
        "print(sorted({'httpx', 'tenacity'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, file, url], text=True) == "[]\n"
