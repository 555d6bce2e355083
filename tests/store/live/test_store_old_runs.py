"""Runs on the stores of earlier releases. If a test here fails, mend the code and leave the archives."""

import shutil

import pytest

from debiasflow.flows.reproduction import reproduce
from debiasflow.store.repository import Store
from support.stores import QUESTIONS, publish_tiny, trail, trail_json, unpack


@pytest.fixture
def old(tmp_path):
    return unpack("v1", tmp_path) / "store"


@pytest.fixture
def signed(released, tmp_path):
    return shutil.copytree(released / "signed", tmp_path / "signed")


def test_questions_and_the_history_page_read_it(old, tmp_path):
    for name, *words in QUESTIONS:
        assert trail_json(old, name, "glove@production", *words)
    assert trail_json(old, "history", "--html", tmp_path / "history.html")


@pytest.mark.filterwarnings("ignore:glove@3 is already")
def test_audit_and_compare_take_a_version_as_their_source(old, tmp_path):
    assert trail_json(old, "audit", "glove@3", "--out", tmp_path / "audit.html")["checks"]
    assert trail_json(old, "compare", "glove@3", "--method", "hard", "--out", tmp_path / "compare.html")


def test_it_is_reproduced_to_within_rounding(old):
    # Another machine's linear algebra may differ in the last bits.
    result = reproduce(Store(old), "glove@2", str(old.parent / "tiny.txt"))
    assert result.same_source and result.same_words and result.largest_distance < 1e-5


def test_it_can_be_extended(old):
    source = old.parent / "tiny.txt"
    settings = Store(old).find("glove").manifest["settings"]
    lists = str(Store(old).find("glove").folder / "wordlists")
    assert publish_tiny(old, source, wordlists=lists, **settings).status == "unchanged"
    assert publish_tiny(old, source).version == 9
    trail(old, "promote", "glove", "production", "--reason", "approved")
    assert trail_json(old, "rollback", "glove@production", "--reason", "worse")["version"] == 2
    assert len(trail_json(old, "prune", "--keep", 1, "--yes")) == 6
    assert trail_json(old, "verify", "--expect", (old.parent / "head.txt").read_text())["ok"]


@pytest.mark.parametrize(
    ("ref", "source"), [("both@1", "both.txt"), ("both@2", "both.txt"), ("tiny", "model")]
)
def test_a_signed_stores_versions_are_reproduced(signed, released, ref, source):
    if source == "model":
        pytest.importorskip("sentence_transformers")
    result = reproduce(Store(signed), ref, str(released / source))
    assert result.same_source and result.same_words and result.largest_distance < 1e-5


@pytest.mark.filterwarnings("ignore:The log of .* is signed")
def test_its_runs_of_words_are_still_unchanged(signed, released, tmp_path):
    plain = shutil.copytree(released / "plain", tmp_path / "plain")
    assert publish_tiny(plain, released / "tiny.txt", wordlists=str(released / "lists")).status == "unchanged"
    both = {"name": "both", "method": "blind", "wordlists": ["gender", "religion"]}
    assert publish_tiny(signed, released / "both.txt", **both).status == "unchanged"
