import shutil

import pytest

from support.s3 import bucket, s3_server  # noqa: F401
from support.stores import unpack


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """What tests/data/make_store_416bc76.py wrote. Tests change copies only."""
    return unpack("416bc76", tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def third_release(tmp_path_factory):
    """What tests/data/make_store_f2e4f5a.py wrote. Tests change copies only."""
    return unpack("f2e4f5a", tmp_path_factory.mktemp("third"))


@pytest.fixture(scope="session")
def source(released):
    return released / "tiny.txt"


@pytest.fixture(scope="session")
def original(released):
    """glove@1 (hard), glove@2 (soft), a rejected run, and glove@3 (hard, with one word more to keep)."""
    return released / "plain"


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "store")


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.processes)])
def empty_store(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path / "empty")
