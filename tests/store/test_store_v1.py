"""A store that format version 1 wrote. If a test here fails, mend the code and leave the archive."""

import re
import tarfile

import numpy as np
import pytest

import debiasflow
from debiasflow.core.files import files_under
from debiasflow.flows.reproduction import reproduce
from debiasflow.io.formats.reading import read_all
from debiasflow.store.content import vectors_sha256
from debiasflow.store.parts import stored_transform
from debiasflow.store.repository import Store
from debiasflow.store.version import VECTORS
from support import ROOT
from support.stores import QUESTIONS, publish_tiny, trail, trail_json

METHODS = ["hard", "soft", "double-hard", "half-sibling", "inlp", "leace", "deep"]


@pytest.fixture
def old(tmp_path):
    with tarfile.open(ROOT / "tests" / "data" / "store-v1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "store"


def test_it_verifies_against_its_head(old):
    result = trail_json(old, "verify", "--expect", (old.parent / "head.txt").read_text())
    assert (result["entries"], result["runs"], result["notes"]) == (15, 10, [])


def test_history_and_diff_read_it(old, tmp_path):
    rows = trail_json(old, "history", "glove", "--html", tmp_path / "history.html")
    assert [row["method"] for row in rows] == ["hard", *METHODS]
    assert (rows[0]["pruned"], rows[1]["aliases"]) == (True, ["production"])
    assert all(
        action in trail(old, "history", "--all", "--csv") for action in ("reject", "rollback", "prune")
    )
    assert "glove@8" in trail(old, "history")
    assert trail_json(old, "diff", "glove@2", "glove@3")["settings"]["method"] == ["hard", "soft"]


@pytest.mark.parametrize("ref", [*(f"glove@{number}" for number in range(2, 9)), "glove@production", "parts"])
def test_each_version_loads_and_its_transform_still_gives_its_vectors(old, ref):
    loaded = debiasflow.load(ref, old)
    again = stored_transform(Store(old).find(ref)).apply(read_all(old.parent / "tiny.txt")[0])
    assert list(loaded.words) == again.tokens.to_pylist()
    np.testing.assert_allclose(loaded.vectors, again.vectors, atol=1e-5)


def test_questions_and_export_read_it(old, tmp_path):
    for name, *words in QUESTIONS:
        assert trail_json(old, name, "glove@production", *words)
    trail(old, "export", "parts", tmp_path / "out.bin", "--restore-lengths")
    restored = debiasflow.load("parts", old, restore_lengths=True)
    assert np.array_equal(debiasflow.read(tmp_path / "out.bin").vectors, restored.vectors)


@pytest.mark.filterwarnings("ignore:glove@3 is already")
def test_audit_and_compare_take_a_version_as_their_source(old, tmp_path):
    assert trail_json(old, "audit", "glove@3", "--out", tmp_path / "audit.html")["checks"]
    assert trail_json(old, "compare", "glove@3", "--method", "hard", "--out", tmp_path / "compare.html")


def test_it_is_reproduced_to_within_rounding(old):
    # Another machine's linear algebra may differ in the last bits.
    result = reproduce(Store(old), "glove@2", str(old.parent / "tiny.txt"))
    assert result.same_source and result.same_words and result.largest_distance < 1e-5


def test_its_pruned_version_can_still_be_recognised(old):
    pruning = Store(old).find("glove@1").pruning
    assert pruning.summary["vectors_sha256"] == vectors_sha256(Store(old).find("glove@2").checked(VECTORS))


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


def test_it_names_no_user_or_folder_of_the_machine_that_made_it(old):
    assert {row["by"] for row in trail_json(old, "history", "--all")} == {"example"}
    folders = re.compile(rb"[\s\">]/(tmp|home|root|Users|var|opt)/")
    assert [file for file in files_under(old) if folders.search(file.read_bytes())] == []
