"""A model's version in the store: its export, and the commands that work on any version."""

import shutil
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError, IntegrityError, OutsideError, Store
from debiasflow.kinds.encoder.model import tokenizer_rules
from support.commands import cli, cli_json
from support.models import encode, publish_model, tensors
from support.running import read_json
from support.s3 import bucket, s3_server  # noqa: F401
from support.stores import flip_byte, publish_tiny, sha256, tiny_glove


@pytest.fixture
def store(published, tmp_path):
    return shutil.copytree(published[0], tmp_path / "store")


@pytest.mark.smoke
def test_the_export_has_the_licence_a_card_and_no_stale_weights(store, published, tiny, tmp_path):
    Store(store).export("tiny", out := tmp_path / "fair")
    assert {file.name for file in out.iterdir()} == {
        *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"),
        *("LICENSE", "README.md", "SOURCE_README.md", "provenance.json"),
    }
    card, source = (out / "README.md").read_text("utf-8"), read_json(published[1], "manifest.json")["source"]
    assert card.startswith("---\nlicense: apache-2.0\ntags:")
    for fact in (
        "tiny@1",
        source["sha256"],
        sha256(out / "model.safetensors"),
        "Rank flips",
        "## Limits",
    ):
        assert fact in card
    assert str(tiny.parent) not in card


def test_an_exported_model_is_identified_even_if_its_record_was_forged(store, tmp_path):
    out = tmp_path / "fair"
    assert cli_json("export", "tiny", out, "--store", store)["provenance"]["ref"] == "tiny@1"
    identity = debiasflow.identify(out, store)
    assert (identity.ref, identity.unchanged, identity.compared) == ("tiny@1", True, True)
    weights, record = out / "model.safetensors", out / "provenance.json"
    digest = sha256(weights)
    flip_byte(weights)
    assert debiasflow.identify(out).faults == ["changed: model.safetensors"]
    record.write_text(record.read_text().replace(digest, sha256(weights)))
    assert debiasflow.identify(out, store).faults == ["changed: model.safetensors"]


def test_an_export_replaces_nothing_and_leaves_nothing_when_it_fails(store, tmp_path, monkeypatch):
    (out := tmp_path / "exports" / "fair").mkdir(parents=True)
    (out / "model.onnx").write_text("mine")
    with pytest.raises(InputError, match="new or empty folder"):
        Store(store).export("tiny", out, format="model")
    shutil.rmtree(out)

    def copy_until_full(reader, writer, *size, copy=shutil.copyfileobj):
        copy(reader, writer, *size)
        if str(writer.name).endswith(".safetensors"):
            raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", copy_until_full)
    with pytest.raises(OutsideError):
        Store(store).export("tiny", out, format="model")
    assert not list(out.parent.iterdir())


def test_the_working_folder_is_filled_and_not_replaced(store, tmp_path, monkeypatch):
    (out := tmp_path / "fair").mkdir()
    monkeypatch.chdir(out)
    Store(store).export("tiny", ".", format="model")
    assert Path("model.safetensors").exists()
    assert debiasflow.identify(".", store).unchanged


def test_damaged_weights_are_found_and_not_exported(store, tmp_path):
    cli("verify", "--store", store)
    flip_byte(next(store.rglob("model/model.safetensors")))
    assert "model/model.safetensors" in cli("verify", "--store", store, status=1).stdout
    with pytest.raises(IntegrityError):
        Store(store).export("tiny", tmp_path / "fair", format="model")


def test_word_vectors_are_not_exported_as_a_model(tmp_path):
    (source := tmp_path / "glove.txt").write_bytes(tiny_glove())
    publish_tiny(tmp_path / "store", source)
    with pytest.raises(InputError, match="holds word vectors"):
        Store(tmp_path / "store").export("glove", tmp_path / "fair", format="model")


def test_load_and_other_formats_give_the_token_table(store, published, tmp_path):
    table = tensors(Path(published[1].path) / "model")["embeddings.word_embeddings.weight"].numpy()
    assert np.allclose(debiasflow.load("tiny", store, restore_lengths=True).vectors, table, atol=1e-7)
    Store(store).export("tiny", tmp_path / "table.npy", restore_lengths=True)
    assert np.allclose(np.load(tmp_path / "table.npy"), table, atol=1e-7)


def test_diff_history_prune_and_reproduce(store, tiny, tmp_path):
    publish_model(store, tiny, rewrite_text=False)
    changes = cli_json("diff", "tiny@1", "tiny@2", "--store", store)
    assert "rank_flips" in changes["metrics"]
    assert "linda" in {change["word"] for change in changes["words"]["changed_treatment_words"]}
    assert "rank flips" in cli("history", "--store", store).stdout.lower()
    cli("prune", "--keep", 1, "--yes", "--store", store)
    assert cli_json("reproduce", "tiny@1", "--store", store)["identical"]
    Store(store).export("tiny@1", tmp_path / "fair")
    assert (tmp_path / "fair" / "model.safetensors").exists()


def test_a_version_with_other_rules_is_rebuilt_as_far_as_it_can_be(store, monkeypatch, tmp_path):
    def later_rules(recipe, todays=tokenizer_rules.normalizers):
        return [*todays(recipe), {"type": "NFKC"}]

    monkeypatch.setattr(tokenizer_rules, "normalizers", later_rules)
    printed = " ".join(cli("reproduce", "tiny@1", "--store", store, status=1).stdout.split())
    assert "can't rebuild tokenizer.json. The model's other 5 files were rebuilt" in printed
    assert f"install debiasflow {metadata.version('debiasflow')}" in printed
    cli("verify", "--store", store)
    Store(store).export("tiny@1", tmp_path / "fair")
    assert debiasflow.identify(tmp_path / "fair", store).unchanged


@pytest.mark.processes
def test_two_attributes_with_a_store_on_s3(tiny, bucket, tmp_path):  # noqa: F811
    assert (
        publish_model(bucket, tiny, wordlists=["gender", "religion"], rewrite_text=False).status
        == "published"
    )
    Store(bucket).export("tiny", tmp_path / "fair")
    assert np.array_equal(*encode(tmp_path / "fair", "she, church, mosque", "he, synagogue, church"))
    assert "debiased for gender and religion" in (tmp_path / "fair" / "README.md").read_text("utf-8")


def test_the_loss_of_word_similarity_is_judged_on_the_models_output(published):
    metrics = read_json(published[1])
    [check] = [check for check in metrics["checks"] if check["name"] == "wordsim353"]
    assert check["value"] == metrics["cost"]["wordsim353"]["after"] - metrics["cost"]["wordsim353"]["before"]
