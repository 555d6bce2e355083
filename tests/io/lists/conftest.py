import pytest

import debiasflow
from debiasflow import InputError
from debiasflow.core.text import read_small
from debiasflow.io.lists import loading

LONG = ("men", "wordsim353", "first_names", "counterparts", "gender_specific", "professions")


def read_top_of_long_lists(path):
    """Most of a folder's time would go to parsing these bundled lists again."""
    content = read_small(path)
    return b"".join(content.splitlines(True)[:40]) if path.stem in LONG else content


@pytest.fixture
def save(tmp_path, monkeypatch):
    """save(names_csv=...) writes names.csv, and returns the folder."""
    monkeypatch.setattr(loading, "read_small", read_top_of_long_lists)

    def write(**files):
        for name, content in files.items():
            path = tmp_path / ".".join(name.rsplit("_", 1))
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write


@pytest.fixture
def load(save):
    """For what no public function shows: the lists themselves."""
    return lambda **files: loading.load_wordlists(save(**files))


@pytest.fixture
def faults(save, glove, tmp_path):
    def lines(**files):
        with pytest.raises(InputError) as caught:
            debiasflow.direction(glove, wordlists=save(**files))
        return str(caught.value).replace(str(tmp_path / "_")[:-1], "").splitlines()

    return lines
