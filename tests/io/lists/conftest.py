import pytest

from debiasflow import InputError
from debiasflow.io.lists.loading import load_wordlists


@pytest.fixture
def load(tmp_path):
    """load(names_csv=...) writes names.csv, and loads the folder."""

    def write_and_load(**files):
        for name, content in files.items():
            path = tmp_path / ".".join(name.rsplit("_", 1))
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_wordlists(tmp_path)

    return write_and_load


@pytest.fixture
def faults(load, tmp_path):
    def lines(**files):
        with pytest.raises(InputError) as caught:
            load(**files)
        return str(caught.value).replace(str(tmp_path / "_")[:-1], "").splitlines()

    return lines
