"""Stores that earlier releases wrote. If a test here fails, mend the code and leave the archives."""

import re
import shutil

import numpy as np
import pytest

import debiasflow
from debiasflow.core.files import files_under
from debiasflow.io.formats.reading import read_all
from debiasflow.store.content import vectors_sha256
from debiasflow.store.parts import stored_transform
from debiasflow.store.repository import Store
from debiasflow.store.version import VECTORS
from support.stores import trail, trail_json, unpack

METHODS = ["hard", "soft", "double-hard", "half-sibling", "inlp", "leace", "deep"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return unpack("v1", tmp_path_factory.mktemp("v1")) / "store"


def test_it_verifies_against_its_head(old):
    result = trail_json(old, "verify", "--expect", (old.parent / "head.txt").read_text())
    assert (result["entries"], result["runs"], result["notes"]) == (15, 10, [])


def test_history_and_diff_read_it(old):
    rows = trail_json(old, "history", "glove")
    assert [row["method"] for row in rows] == ["hard", *METHODS]
    assert {row["fit_for"] for row in rows} == {"similarity"}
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


def test_export_reads_it(old, tmp_path):
    trail(old, "export", "parts", tmp_path / "out.bin", "--restore-lengths")
    restored = debiasflow.load("parts", old, restore_lengths=True)
    assert np.array_equal(debiasflow.read(tmp_path / "out.bin").vectors, restored.vectors)


def test_its_pruned_version_can_still_be_recognised(old):
    pruning = Store(old).find("glove@1").pruning
    assert pruning.summary["vectors_sha256"] == vectors_sha256(Store(old).find("glove@2").checked(VECTORS))


def test_it_names_no_user_or_folder_of_the_machine_that_made_it(old, released):
    assert {row["by"] for row in trail_json(old, "history", "--all")} == {"example"}
    folders = re.compile(rb"[\s\">]/(tmp|home|root|Users|var|opt)/")
    assert [
        file for file in files_under(old) + files_under(released) if folders.search(file.read_bytes())
    ] == []


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's ssh-keygen")
def test_the_signed_store_verifies_and_loads(released):
    store, allowed = debiasflow.Store(released / "signed"), released / "allowed"
    result = store.verify(expect=(released / "head.txt").read_text(), allowed_signers=allowed)
    assert (result.faults, result.notes, len(result.signers)) == ([], [], 4)
    assert store.history()["fit_for"].tolist() == ["similarity", "training", "training"]
    loaded = store.load("both@production", allowed_signers=allowed)
    assert (loaded.provenance.attributes, loaded.provenance.fit_for) == (("gender", "religion"), "training")
    assert np.array_equal(loaded["she"], loaded["he"])


@pytest.mark.parametrize("name", ["both.npy", "both.parquet", "both.safetensors", "both.vec", "model"])
def test_its_exports_are_identified_and_can_be_made_again(released, tmp_path, name):
    ref, flags = ("tiny@1", ["--format", "model"]) if name == "model" else ("both@2", ["--limit", 20])
    trail(released / "signed", "export", ref, tmp_path / name, *flags)
    for export in (released / "exports" / name, tmp_path / name):
        found = debiasflow.identify(export, released / "signed")
        assert (found.ref, found.faults, found.compared) == (ref, [], True)
