"""These tests need a real pipeline, a process or an S3 server. Those in the folder above need none."""

import pytest

from support.stores import IMPOSSIBLE, publish_tiny


@pytest.fixture(scope="session")
def original(tmp_path_factory, source, released):
    """The same runs as in the folder above, made by today's pipeline from a source that is still there."""
    store = tmp_path_factory.mktemp("original") / "store"
    runs = [{}, {"method": "soft"}, {"gate": IMPOSSIBLE}, {"wordlists": str(released / "lists")}]
    assert [publish_tiny(store, source, **each).version for each in runs] == [1, 2, None, 3]
    return store
