import pytest

from debiasflow.io.lists.loading import load_wordlists
from support.running import publish


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Holds the excerpt as `glove`, and as `faith` with the religion lists and a test of their own."""
    place, lists = tmp_path_factory.mktemp("store"), tmp_path_factory.mktemp("lists")
    for name, content in load_wordlists("religion").files.items():
        (lists / name).write_bytes(content)
    (lists / "weat.toml").write_text(
        '[faith]\nx = ["church", "bible"]\ny = ["mosque", "quran"]\na = ["peace"]\nb = ["war"]\n'
    )
    assert publish(place).status == publish(place, name="faith", wordlists=str(lists)).status == "published"
    return place
