import pytest

from support.commands import cli
from support.running import publish


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """The excerpt after `hard`: as `glove`, and as `faith` with the religion lists and a test for them."""
    place, lists = tmp_path_factory.mktemp("store"), tmp_path_factory.mktemp("lists")
    cli("wordlists", lists, "--attribute", "religion")
    (lists / "weat.toml").write_text(
        '[faith]\nx = ["church", "bible"]\ny = ["mosque", "quran"]\na = ["peace"]\nb = ["war"]\n'
    )
    assert publish(place, method="hard").status == "published"
    assert publish(place, name="faith", method="hard", wordlists=str(lists)).status == "published"
    return place
