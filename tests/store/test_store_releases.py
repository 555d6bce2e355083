"""Stores that earlier releases wrote. If a test here fails, mend the code and leave the archives."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

import debiasflow
from support.stores import (
    read_entry,
    trail,
    trail_json,
    unpack,
)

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
    source = debiasflow.read(old.parent / "tiny.txt")
    assert loaded.words == source.words
    np.testing.assert_allclose(loaded.vectors, loaded.debias_new(source).vectors, atol=1e-5)


def test_export_reads_it(old, tmp_path):
    trail(old, "export", "parts", tmp_path / "out.bin", "--restore-lengths")
    restored = debiasflow.load("parts", old, restore_lengths=True)
    assert np.array_equal(debiasflow.read(tmp_path / "out.bin").vectors, restored.vectors)


def test_a_pruning_logs_the_digest_that_the_first_release_gave_the_same_vectors(old, tmp_path):
    store = shutil.copytree(old, tmp_path / "store")
    trail(store, "promote", "glove@8", "production", "--reason", "so that glove@2 can go")
    trail(store, "prune", "--keep", 1, "--yes")
    rows = [row for row in trail_json(store, "history", "glove", "--all") if row["action"] == "prune"]
    summaries = {row["version"]: read_entry(store, row["entry"])["summary"] for row in rows}
    assert summaries[1]["vectors_sha256"] == summaries[2]["vectors_sha256"] != summaries[3]["vectors_sha256"]


def test_it_names_no_user_or_folder_of_the_machine_that_made_it(old, released, third_release):
    assert {row["by"] for row in trail_json(old, "history", "--all")} == {"example"}
    folders = re.compile(rb"[\s\">]/(tmp|home|root|Users|var|opt)/")
    files = [file for top in (old, released, third_release) for file in top.rglob("*") if file.is_file()]
    assert [file for file in files if folders.search(file.read_bytes())] == []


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


def test_the_third_release_s_stores_verify(third_release):
    plain = debiasflow.Store(third_release / "plain")
    assert plain.verify(expect=(third_release / "head.txt").read_text()).faults == []
    assert plain.history()["uses"].tolist() == [["similarity"], ["training"], ["training"]]
    assert debiasflow.Store(third_release / "signed").verify().faults == []


@pytest.mark.parametrize(
    ("store", "ref", "name", "format"),
    [
        ("plain", "glove@1", "glove.txt", None),
        ("plain", "glove@2", "glove.parquet", None),
        ("plain", "hosted@1", "hosted.npz", None),
        ("signed", "tiny@1", "model", "model"),
    ],
)
def test_the_third_release_s_versions_are_exported(third_release, tmp_path, store, ref, name, format):
    debiasflow.Store(third_release / store).export(ref, tmp_path / name, format=format)
    identity = debiasflow.identify(tmp_path / name, third_release / store)
    assert (identity.ref, identity.faults, identity.compared) == (ref, [], True)


@pytest.mark.parametrize("name", ["glove.npy", "hosted.safetensors", "applied.parquet"])
def test_the_third_release_s_outputs_are_identified(third_release, name):
    identity = debiasflow.identify(third_release / "exports" / name, third_release / "plain")
    assert (identity.faults, identity.uses) == ([], ["training"])


def test_the_third_release_s_transform_gives_what_it_gave(third_release, tmp_path):
    again = shutil.copy(earlier := third_release / "exports" / "applied.parquet", tmp_path)
    debiasflow.apply("hosted@1", third_release / "new.parquet", again, store=third_release / "plain")
    old, new = (np.stack(pd.read_parquet(file)["embedding"]) for file in (earlier, again))
    np.testing.assert_allclose(new, old, atol=1e-5)
