import pickle

import pytest

from debiasflow import InputError
from support.web import download, sha256

pytestmark = pytest.mark.processes

LISTING = b"""<ListBucketResult><KeyCount>1</KeyCount>
<Contents><Key>parts/0.parquet</Key><Size>3</Size></Contents></ListBucketResult>"""


@pytest.fixture(autouse=True)
def endpoint(web, monkeypatch):
    """Reading from S3 is plain HEAD and GET, so the web server can stand in for it."""
    s3fs = pytest.importorskip("s3fs")
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.url(""))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    s3fs.S3FileSystem.clear_instance_cache()
    yield
    s3fs.S3FileSystem.clear_instance_cache()


def test_an_object_is_read_in_place_and_hashed_afresh(web, cache):
    spec = "s3://bucket/v.zip#a.txt"
    with pytest.raises(InputError, match="no such file"):
        download(spec)
    web.serve("/bucket/v.zip", b"old")
    source = pickle.loads(pickle.dumps(download(spec)))
    assert (source.origin, source.member, source.path.read_bytes()) == (spec, "a.txt", b"old")
    web.serve("/bucket/v.zip", b"newer")
    assert download(spec).sha256 == sha256(b"newer")
    assert not cache.exists()


def test_a_folder_has_the_same_digest_as_on_disk(web, tmp_path):
    web.serve("/bucket", LISTING)
    web.serve("/bucket/parts/0.parquet", b"one")
    (tmp_path / "0.parquet").write_bytes(b"one")
    assert download("s3://bucket/parts").sha256 == download(str(tmp_path)).sha256
