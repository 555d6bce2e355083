import shutil

import pytest

from support.stores import publish_tiny, tiny_glove


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """glove@1 (hard) and glove@2 (blind), with their source beside them."""
    folder = tmp_path_factory.mktemp("original")
    (folder / "tiny.txt").write_bytes(tiny_glove())
    for method in ("hard", "blind"):
        assert publish_tiny(folder / "store", folder / "tiny.txt", method=method).status == "published"
    return folder / "store"


@pytest.fixture
def store(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original, tmp_path / "artifacts")
