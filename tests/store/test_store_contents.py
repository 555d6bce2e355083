"""The store keeps whatever files a run recorded, and says what they are fit for."""

import hashlib
import json
import zipfile

import pytest

import debiasflow
from debiasflow import InputError, IntegrityError
from support.stores import (
    commit_files,
    flip_byte,
    folder_of,
    trail,
    trail_json,
)

RECORD = {"metrics.json": b"{}", "report.html": b"<html>", "great_expectations/a.json": b"{}"}


@pytest.fixture
def transforms(tmp_path):
    """hosted@1 and hosted@2, which hold a transform and no vectors."""
    for content in (b"first", b"second"):
        files = RECORD | {"transform.safetensors": content}
        commit_files(tmp_path / "store", files, "hosted", {"method": "leace", "fit_for": "training"})
    return tmp_path / "store"


def test_a_version_without_vectors_is_pinned_by_its_transform(transforms, tmp_path):
    digest = hashlib.sha256(b"first").hexdigest()
    assert (
        trail_json(transforms, "evidence", f"hosted@sha256:{digest}", tmp_path / "evidence.zip")["ref"]
        == "hosted@1"
    )
    statement = json.loads(zipfile.ZipFile(tmp_path / "evidence.zip").read("statement.json"))
    assert statement["subject"] == [{"name": "transform.safetensors", "digest": {"sha256": digest}}]


def test_it_is_promoted_and_verified_and_never_pruned(transforms):
    first = folder_of(transforms, "hosted@1")
    trail(transforms, "promote", "hosted@2", "production", "--reason", "approved")
    assert trail_json(transforms, "verify")["ok"]
    (first / "embeddings.parquet").write_bytes(b"someone's own")
    assert trail_json(transforms, "prune", "--keep", 1, "--yes") == []
    assert [row["pruned"] for row in trail_json(transforms, "history")] == [False, False]
    flip_byte(first / "transform.safetensors")
    assert len(trail_json(transforms, "verify", status=1)["faults"]) == 2
    with pytest.raises(IntegrityError, match="changed: transform"):
        trail(transforms, "promote", "hosted@1", "production", "--reason", "approved")


@pytest.mark.parametrize(
    ("summary", "use", "said"),
    [
        ({"method": "blind"}, "training", "is fit for training."),
        ({"uses": ["training", "similarity"]}, "training", "is fit for training and similarity."),
        ({"uses": ["training", "search"]}, "training", "is fit for training and search."),
        ({"method": "hard"}, "similarity", "not for training"),
        ({"method": "blind", "fit_for": "similarity"}, "similarity", "not for training"),
        ({"method": "blind", "fit_for": "search"}, "search", "is fit for search."),
        ({"method": "blind", "fit_for": None}, None, "was not shown to be fit"),
    ],
)
def test_a_version_says_what_it_is_fit_for_when_it_is_handed_over(tmp_path, summary, use, said):
    commit_files(store := tmp_path / "store", summary={"method": "blind"} | summary)
    commit_files(store, summary={"method": "other", "fit_for": "other"})
    assert said in trail(store, "promote", "glove@1", "production", "--reason", "approved")
    debiasflow.Store(store).promote("glove@2", "production", reason="approved")
    assert debiasflow.Store(store).rollback("glove", reason="worse").fit_for == use
    assert {row["fit_for"] for row in trail_json(store, "history", "--all") if row["version"] == 1} == {use}
    assert debiasflow.Store(store).evidence("glove@1", tmp_path / "evidence.zip")["fit_for"] == (use or "")
    assert said in zipfile.ZipFile(tmp_path / "evidence.zip").read("README.txt").decode()


def test_a_version_without_vectors_gives_none(transforms):
    with pytest.raises(InputError, match=r"holds no word vectors, but transform\.safetensors"):
        debiasflow.load("hosted@1", transforms)
