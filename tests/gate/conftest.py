import warnings
from typing import NamedTuple

import pytest

import debiasflow


class Audited(NamedTuple):
    metrics: dict
    page: str

    @property
    def opening(self):
        """The page up to its table of contents."""
        return self.page[self.page.index("<h1") : self.page.index("<nav")]


@pytest.fixture
def audit(glove, tmp_path):
    def run(source=glove, **settings):
        with warnings.catch_warnings(action="ignore"):
            metrics = debiasflow.audit(source, tmp_path / "report.html", **settings)
        return Audited(metrics, (tmp_path / "report.html").read_text("utf-8"))

    return run


@pytest.fixture
def lists(tmp_path):
    """Writes a folder of word lists. `definitional_csv` names the file definitional.csv."""

    def write(**files):
        (tmp_path / "lists").mkdir()
        for name, content in files.items():
            (tmp_path / "lists" / ".".join(name.rsplit("_", 1))).write_text(content)
        return tmp_path / "lists"

    return write


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "config.toml").write_text(text)
        return tmp_path / "config.toml"

    return write
