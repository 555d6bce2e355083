import socket

import pytest

import debiasflow


@pytest.fixture(autouse=True)
def cache(cache):
    return cache / "downloads"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that were waited between attempts."""
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    return pauses


@pytest.fixture
def interrupt(monkeypatch):
    """Download a source, and press Ctrl-C during the pause that follows a cut."""

    def press_ctrl_c(seconds):
        raise KeyboardInterrupt

    def run(source):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("time.sleep", press_ctrl_c)
            debiasflow.read(source)

    return run


@pytest.fixture
def no_network(monkeypatch):
    """Call it, and no host's name resolves any more, so no connection is made."""

    def switch_off(error=None):
        def resolve(*arguments, **options):
            raise error or socket.gaierror(socket.EAI_NONAME, "Name not known")

        monkeypatch.setattr(socket, "getaddrinfo", resolve)

    return switch_off
