"""Which version a loaded matrix or an exported file is."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from safetensors import safe_open

import debiasflow
from support.stores import (
    flip_byte,
    folder_of,
    sha256,
    trail,
    trail_json,
)

EXTENSIONS = [".parquet", ".txt", ".vec", ".bin", ".npy", ".safetensors"]


@pytest.fixture
def store(original, tmp_path, monkeypatch):
    """In the working folder, under the default name."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original, tmp_path / "artifacts")


def test_load_says_which_version_it_gave(store, glove):
    debiasflow.Store().promote("glove@1", "production", reason="x")
    assert debiasflow.load("glove@production").provenance.to_dict() == {
        "ref": "glove@1",
        "sha256": sha256(folder_of(store, "glove@1") / "embeddings.parquet"),
        "manifest_sha256": sha256(folder_of(store, "glove@1") / "manifest.json"),
        "log_head": sha256(store / "log" / "00000005.json"),
        "method": "hard",
        "attributes": "gender",
        "fit_for": "similarity",
        "uses": "similarity",
    }
    assert glove.provenance is None


def test_a_pin_gives_those_vectors_or_nothing(store):
    pin = f"@sha256:{debiasflow.load('glove@1').provenance.sha256}"
    assert [debiasflow.load(ref + pin).provenance.ref for ref in ("glove", "glove@1")] == ["glove@1"] * 2
    for attempt in (
        lambda: debiasflow.load(f"glove@latest{pin}"),
        lambda: debiasflow.load(f"glove@sha256:{'0' * 64}"),
        lambda: trail(store, "export", f"glove@2{pin}", "out.txt"),
        lambda: trail(store, "promote", f"glove@2{pin}", "production", "--reason", "x"),
        lambda: trail(store, "neighbours", f"glove@2{pin}", "nurse"),
    ):
        with pytest.raises(debiasflow.IntegrityError, match="The pin is"):
            attempt()
    with pytest.raises(debiasflow.InputError, match="all 64 digits"):
        debiasflow.load(f"glove{pin[:-1]}")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_export_is_identified_until_it_is_changed(store, extension):
    out = Path(f"out{extension}")
    printed = trail_json(store, "export", "glove@2", out, "--limit", 300, "--restore-lengths")
    assert printed["provenance"] == debiasflow.load("glove@2").provenance.to_dict()
    assert Path(f"{out}.provenance.json").exists() == (extension not in (".parquet", ".safetensors"))
    found = trail_json(store, "identify", out)
    assert (found["provenance"], found["unchanged"], found["compared"]) == (printed["provenance"], True, True)
    assert found["fit_for"] == "similarity"
    shutil.move(store, "elsewhere")
    assert (debiasflow.identify(out).unchanged, debiasflow.identify(out).compared) == (True, False)
    for file in map(Path, printed["files"]):
        flip_byte(file)
        assert trail_json("elsewhere", "identify", out, status=1)["faults"] == [f"changed: {file.name}"]
        flip_byte(file)


def test_other_tools_read_the_record(store):
    loaded = debiasflow.load("glove@1")
    loaded.write("out.parquet")
    loaded.write("out.safetensors")
    with safe_open("out.safetensors", "numpy") as file:
        records = [
            pq.read_metadata("out.parquet").metadata[b"debiasflow.provenance"],
            *file.metadata().values(),
        ]
        assert (file.get_tensor("embeddings") == loaded.vectors).all()
    assert [json.loads(each)["provenance"]["ref"] for each in records] == ["glove@1"] * 2
    assert all(debiasflow.identify(f"out.{kind}").unchanged for kind in ("parquet", "safetensors"))


@pytest.mark.parametrize("extension", [".txt", ".bin", ".npy"])
def test_a_forged_record_is_caught_by_the_store(store, extension):
    trail(store, "export", "glove@1", out := f"out{extension}")
    record, claim = Path(f"{out}.provenance.json"), debiasflow.load("glove@2").provenance.to_dict()
    record.write_text(json.dumps(json.loads(record.read_text()) | {"provenance": claim}))
    assert debiasflow.identify(out).faults == ["changed: the vectors are not those of glove@2"]
    record.write_text(record.read_text().replace("glove@2", "glove@1"))
    assert "has no glove@1 with these digests" in debiasflow.identify(out).faults[0]


@pytest.mark.parametrize("extension", [".parquet", ".safetensors"])
def test_a_record_that_was_forged_inside_a_file_is_caught_by_the_store(store, extension):
    trail(store, "export", "glove@1", out := Path(f"out{extension}"))
    first, third = (debiasflow.load(ref).provenance for ref in ("glove@1", "glove@3"))
    content = out.read_bytes()
    for key in ("ref", "sha256", "manifest_sha256"):
        content = content.replace(getattr(first, key).encode(), getattr(third, key).encode())
    digest = re.search(rb"file_sha256\W+([0-9a-f]{64})", content)[1]
    forged = hashlib.sha256(content.replace(digest, b"0" * 64)).hexdigest()
    out.write_bytes(content.replace(digest, forged.encode()))
    assert debiasflow.identify(out).faults == ["changed: the vectors are not those of glove@3"]


def test_edited_vectors_claim_no_origin_and_a_plain_copy_is_known(store):
    loaded = debiasflow.load("glove@1")
    loaded.vectors[0] = 0
    with pytest.warns(debiasflow.DataWarning, match="were edited"):
        loaded.write("out.parquet")
    with pytest.raises(debiasflow.InputError, match="carries no record"):
        debiasflow.identify("out.parquet")
    assert (
        debiasflow.identify(
            shutil.copy(folder_of(store, "glove@1") / "embeddings.parquet", "copy.parquet")
        ).ref
        == "glove@1"
    )


@pytest.mark.parametrize("content", [b"", b"[]", b'{"provenance": {"ref": 1}}', b"\xff"])
def test_a_damaged_record_gets_a_message(store, content):
    trail(store, "export", "glove", "out.txt")
    Path("out.txt.provenance.json").write_bytes(content)
    with pytest.raises(debiasflow.InputError, match="record of provenance is damaged"):
        debiasflow.identify("out.txt")


def test_an_export_and_its_identification_say_what_it_is_fit_for(store):
    assert "not for training" in trail(store, "export", "glove", "out.txt", "--limit", 5)
    assert "not for training" in trail(store, "identify", "out.txt")
    flip_byte(Path("out.txt"))
    assert debiasflow.identify("out.txt").fit_for is None


@pytest.fixture
def model(released, tmp_path):
    return shutil.copytree(released / "exports" / "model", tmp_path / "model")


def test_what_a_file_manager_leaves_in_a_folder_is_no_change(released, model):
    for name in (
        ".DS_Store",
        "._config.json",
        "Thumbs.db",
        "__MACOSX/x",
        ".git/HEAD",
        ".cache/huggingface/a",
    ):
        (model / name).parent.mkdir(parents=True, exist_ok=True)
        (model / name).write_text("x")
    found = debiasflow.identify(model, released / "signed")
    assert (found.faults, found.compared, found.fit_for) == ([], True, "training")
    (model / "adapter_config.json").write_text("x")
    assert debiasflow.identify(model, released / "signed").faults == ["added: adapter_config.json"]


def test_a_model_that_was_trained_further_is_called_changed(released, model):
    store = released / "signed"
    flip_byte(model / "model.safetensors")
    assert "is a changed model" in trail(store, "identify", model, status=1)
    (model / "provenance.json").unlink()
    with pytest.raises(debiasflow.InputError, match=r"(?s)a model with no record.*debiasflow check"):
        debiasflow.identify(model, store)
    flip_byte(model / "model.safetensors")
    assert debiasflow.identify(model, store).ref == "tiny@1"


def test_a_folder_whose_parts_each_have_a_record_is_identified_part_by_part(store):
    for name in ("a=1/0.parquet", "a=2/0.parquet"):
        trail(store, "export", "glove@1", f"parts/{name}", "--limit", 50)
    assert debiasflow.identify("parts").unchanged
    flip_byte(Path("parts/a=2/0.parquet"), 100)
    trail(store, "export", "glove@2", "parts/b.parquet", "--limit", 5)
    shutil.copy(folder_of(store, "glove@1") / "embeddings.parquet", "parts/c.parquet")
    faults = ["changed: a=2/0.parquet", "added: b.parquet", "added: c.parquet"]
    assert debiasflow.identify("parts").faults == faults
