"""Runs on the stores of earlier releases. If a test here fails, mend the code and leave the archives."""

import shutil
import subprocess

import pytest

import debiasflow
from support.running import publish, read_json
from support.stores import (
    LENIENT,
    QUESTIONS,
    folder_of,
    manifest_of,
    publish_tiny,
    trail,
    trail_json,
    unpack,
)

pytestmark = pytest.mark.slow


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
    result = debiasflow.Store(old).reproduce("glove@2", source=old.parent / "tiny.txt")
    assert result.same_source and result.same_words and result.largest_distance < 1e-5


def test_the_new_default_method_moves_no_alias(third_release, tmp_path):
    store = shutil.copytree(third_release / "plain", tmp_path / "plain")
    before = debiasflow.load("glove@production", store).provenance
    outcome = publish(store, third_release / "tiny.txt", gate=LENIENT, force=True)
    after = debiasflow.load("glove@production", store).provenance
    assert (outcome.version, read_json(outcome)["method"]["name"]) == (3, "blind")
    assert (after.ref, after.method, after.sha256) == ("glove@1", "hard", before.sha256)


@pytest.mark.parametrize("ref", ["glove@1", "glove@2", "hosted@1"])
def test_the_third_release_s_words_and_records_are_reproduced(third_release, ref):
    source = third_release / ("people.parquet" if ref == "hosted@1" else "tiny.txt")
    result = debiasflow.Store(third_release / "plain").reproduce(ref, source=source)
    assert result.same_source
    assert result.identical or result.mean_distance < 1e-5


def test_it_can_be_extended(old):
    source = old.parent / "tiny.txt"
    settings = manifest_of(old, "glove")["settings"]
    del settings["gate"]["max_direct_bias"]  # even at its default, this limit adds a check
    lists = str(folder_of(old, "glove") / "wordlists")
    assert publish_tiny(old, source, wordlists=lists, **settings).status == "unchanged"
    assert publish_tiny(old, source).version == 9
    trail(old, "promote", "glove", "production", "--reason", "approved")
    assert trail_json(old, "rollback", "glove@production", "--reason", "worse")["version"] == 2
    assert len(trail_json(old, "prune", "--keep", 1, "--yes")) == 6
    assert trail_json(old, "verify", "--expect", (old.parent / "head.txt").read_text())["ok"]


@pytest.mark.parametrize("ref", ["both@1", "both@2"])
def test_the_second_release_s_words_are_reproduced(signed, released, ref):
    result = debiasflow.Store(signed).reproduce(ref, source=released / "both.txt")
    assert result.same_source and result.same_words and result.largest_distance < 1e-5


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_its_runs_of_words_are_still_unchanged(signed, released, tmp_path):
    plain = shutil.copytree(released / "plain", tmp_path / "plain")
    assert publish_tiny(plain, released / "tiny.txt", wordlists=str(released / "lists")).status == "unchanged"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    both = {"name": "both", "method": "blind", "wordlists": ["gender", "religion"]}
    both["sign_key"] = str(tmp_path / "key")
    assert publish_tiny(signed, released / "both.txt", **both).status == "unchanged"
