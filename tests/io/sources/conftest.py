import pytest

from debiasflow.io.sources import retrying


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBIASFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(retrying, "FIRST_PAUSE", 0)
    return tmp_path / "cache" / "downloads"
