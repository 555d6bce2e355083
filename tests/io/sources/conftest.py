import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBIASFLOW_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "downloads"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that were waited between attempts."""
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    return pauses
