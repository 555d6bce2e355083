"""What a run does to a model, and what the gate makes of damage."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

import debiasflow
from debiasflow.core.errors import InputError
from debiasflow.gate.results import Change
from debiasflow.gate.suite import run_suites
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder import token_sets
from debiasflow.kinds.encoder.checks import checks_for
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.tensors import Tensor
from debiasflow.kinds.encoder.model.tokens import USUAL
from debiasflow.kinds.preparing import stored_metrics
from support import EXCERPT, ROOT
from support.models import ANY_QUALITY, publish_model, save_model, tensors, tokenizer_of
from support.running import publish, read_json
from support.stores import flip_byte, trail

pytestmark = pytest.mark.usefixtures("extra")
TABLE = "embeddings.word_embeddings.weight"


def encode(folder, *texts):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu").float()
    return [model.encode(text) for text in texts]


def failed(outcome):
    return {check["name"] for check in read_json(outcome)["checks"] if check["outcome"] == "failed"}


@pytest.mark.parametrize(
    ("kind", "dtype", "shared", "untouched"),
    [
        (
            "wordpiece",
            "float32",
            [("she", "he"), ("her", "his", "him"), ("mary", "linda")],
            ["##she", "[unused0]"],
        ),
        ("bpe", "float16", [("she", "he"), ("Ġshe", "Ġhe"), ("She", "He"), ("ĠSHE", "ĠHE")], ["Ġwaiter"]),
        (
            "sentencepiece",
            "bfloat16",
            [("▁she", "▁he"), ("▁She", "▁He"), ("▁Mary", "▁John")],
            ["she", "▁waiter"],
        ),
    ],
)
def test_counterparts_share_rows_and_nothing_else_changes(tmp_path, kind, dtype, shared, untouched):
    source = save_model(tmp_path / "source", kind, dtype, max_shard_size="8KB")
    outcome = publish_model(tmp_path / "store", source)
    assert not failed(outcome)
    trail(tmp_path / "store", "export", "tiny", tmp_path / "fair", "--format", "model")
    assert len(list((tmp_path / "fair").glob("*.safetensors"))) > 1

    old, new = tensors(source), tensors(tmp_path / "fair")
    assert [name for name in old if not old[name].equal(new[name])] == [TABLE]
    assert new[TABLE].dtype == old[TABLE].dtype
    before, after = old[TABLE].float().numpy(), new[TABLE].float().numpy()
    row = json.loads((source / "tokenizer.json").read_text("utf-8"))["model"]["vocab"]
    row = row if isinstance(row, dict) else {token: at for at, (token, _) in enumerate(row)}
    for tokens in shared:
        assert len({after[row[token]].tobytes() for token in tokens}) == 1
    pair = [row[token] for token in shared[0]]
    assert np.linalg.norm(after[pair[0]]) == pytest.approx(
        np.linalg.norm(before[pair], axis=1).mean(), rel=0.01
    )
    same = [*(row[token] for token in ["<pad>", "<unk>", "s", *untouched]), -1]
    assert np.array_equal(before[same], after[same])

    texts = ["She lost her keys and SHE", "He lost his keys and HE", "He lost his nurse and HE"]
    she, he, other = encode(tmp_path / "fair", *texts)
    assert np.array_equal(she, he)
    assert not np.allclose(he, other)
    assert not np.allclose(*encode(source, *texts[:2]))
    assert "waitress" in read_json(outcome)["swaps"]["words_in_pieces"]
    assert "<code>waitress</code>" in (Path(outcome.path) / "report.html").read_text("utf-8")


def test_bfloat16_is_rounded_as_torch_rounds_it():
    import torch

    values = np.random.default_rng(0).normal(size=(50, 400)).astype(np.float32)
    values[0, :2] = 1 + 2**-8, 1 + 3 * 2**-8  # halfway between two values
    tensor = Tensor("", "", "BF16", values.shape, 0, 0)
    assert np.array_equal(tensor.decode(tensor.encode(values)), torch.tensor(values).bfloat16().float())


def test_a_stored_copy_of_a_tied_table_stays_tied(tmp_path):
    from safetensors.torch import save_file

    source, copy = save_model(tmp_path / "source", head=True), "cls.predictions.decoder.weight"
    old = {name: each.clone() for name, each in tensors(source).items()}
    save_file(old | {copy: old[f"bert.{TABLE}"].clone()}, source / "model.safetensors", {"format": "pt"})
    outcome = publish_model(tmp_path / "store", source, method_options={"share_names": 0})
    new, report = (
        tensors(Path(outcome.path) / "model"),
        (Path(outcome.path) / "report.html").read_text("utf-8"),
    )
    assert new[copy].equal(new[f"bert.{TABLE}"])
    assert not new[copy].equal(old[f"bert.{TABLE}"])
    assert "tied to other weights" in report
    assert read_json(outcome)["swaps"]["names_shared"] == 0


def test_a_static_model_with_token_weights(tmp_path):
    source, tokenizer, random = tmp_path / "source", tokenizer_of("wordpiece"), np.random.default_rng(0)
    source.mkdir()
    tokenizer.save(str(source / "tokenizer.json"))
    (source / "config.json").write_text('{"model_type": "model2vec"}')
    (source / "modules.json").write_text(
        '[{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]'
    )
    count = tokenizer.get_vocab_size()
    arrays = {
        "embeddings": random.normal(size=(count, 16)).astype(np.float32),
        "weights": random.random(count),
    }
    save_file(arrays, source / "model.safetensors")
    outcome = publish_model(tmp_path / "store", source)
    assert not failed(outcome)
    assert np.array_equal(*encode(Path(outcome.path) / "model", "she lost her keys", "he lost his keys"))

    save_file(arrays | {"mapping": np.arange(count) // 2}, source / "model.safetensors")
    with pytest.raises(InputError, match="quantized"):
        publish_model(tmp_path / "store", source)


def test_the_gate_notices_a_form_that_the_method_missed(tmp_path, monkeypatch):
    monkeypatch.setattr(token_sets, "FORMS", [USUAL])
    assert failed(publish_model(tmp_path / "store", save_model(tmp_path / "source", "bpe"))) == {
        "sentence_swap"
    }


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda model, she: flip_byte(model / "model.safetensors", -1), "changed_files"),
        (
            lambda model, she: flip_byte(model / "model.safetensors", ModelFolder(model).table.start),
            "changed_files",
        ),
        (lambda model, she: (model / "model.onnx").write_text("stale"), "changed_files"),
        (lambda model, she: flip_byte(model / "model.safetensors", she), "wrong_rows"),
    ],
)
def test_the_gate_reads_the_model_back(tiny, tmp_path, monkeypatch, damage, check):
    task, source = import_module("debiasflow.kinds.encoder.kind"), ModelFolder(tiny)
    write_model, she = task.write_model, source.table.start + 64 * source.tokens.rows(["she"])["she"]
    monkeypatch.setattr(task, "write_model", lambda *given: (write_model(*given), damage(given[1], she)))
    outcome = publish_model(tmp_path, tiny)
    assert outcome.status == "rejected"
    assert {each["name"]: each["value"] for each in read_json(outcome)["checks"]}[check] == 1


def test_labelled_texts_go_through_the_model(tiny, tmp_path):
    rows = [(f"She is {number}", "care", "female") for number in range(40)]
    rows += [(f"He is {number}", "law", "male") for number in range(40)]
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(data := tmp_path / "texts.csv", index=False)
    change = read_json(publish_model(tmp_path / "store", tiny, data=data))["downstream"]
    assert change["before"]["swap_flips"] > 0.9
    assert change["after"]["swap_flips"] == 0
    before, after = debiasflow.evaluate([tiny, "tiny@1"], data, store=tmp_path / "store")
    assert (before.accuracy, after.accuracy) == (change["before"]["accuracy"], change["after"]["accuracy"])


def test_a_folder_that_changes_during_the_run_is_not_published(tiny, tmp_path, monkeypatch):
    source, task = shutil.copytree(tiny, tmp_path / "source"), import_module("debiasflow.kinds.encoder.kind")
    write_model = task.write_model
    monkeypatch.setattr(
        task, "write_model", lambda *given: ((source / "LICENSE").write_text("New"), write_model(*given))
    )
    with pytest.raises(debiasflow.OutsideError, match="changed while it was being read"):
        publish_model(tmp_path / "store", source, gate=ANY_QUALITY)


def static_model(folder, glove, rows):
    """Its table holds GloVe's `rows`."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(glove.words)}, "unknown"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text('{"model_type": "model2vec"}')
    save_file({"embeddings": glove.vectors[rows]}, folder / "model.safetensors")
    return folder


def test_a_shuffled_token_table_is_rejected(tmp_path):
    glove, floor = debiasflow.read(EXCERPT), {"gate": ANY_QUALITY | {"min_similarity": 0.1}}
    rows = np.arange(len(glove))
    sound = static_model(tmp_path / "sound", glove, rows)
    shuffled = static_model(tmp_path / "shuffled", glove, np.random.default_rng(0).permutation(rows))
    assert not failed(publish_model(tmp_path / "store", sound, **floor))
    assert failed(publish_model(tmp_path / "store", shuffled, **floor)) == {"similarity_floor"}


@pytest.mark.parametrize(("after", "outcome"), [(0.03, "passed"), (0.06, "warning")])
def test_a_growing_shift_from_first_names_is_a_warning(tiny, tmp_path, after, outcome):
    metrics = stored_metrics(publish_model(tmp_path, tiny).path)
    search = metrics.attributes[0].search.model_copy(update={"name_shift": Change(before=0.04, after=after)})
    checks, _ = run_suites(
        list(
            checks_for(metrics.adding(attributes=[metrics.attributes[0].adding(search=search)]), Thresholds())
        )
    )
    assert {each.name: each.outcome for each in checks}["name_shift_growth"] == outcome


def test_check_does_not_take_a_token_table_for_the_model(tiny, tmp_path):
    publish_model(tmp_path, tiny)
    with pytest.raises(InputError, match="tiny@1 is a sentence encoder"):
        debiasflow.check("tiny", store=tmp_path)


def test_minilm_passes_the_default_gate_and_loads_in_stock_libraries(tmp_path):
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModel

    name = "sentence-transformers/all-MiniLM-L6-v2"
    outcome = publish(tmp_path / "store", f"hf://{name}", name="minilm", method="blind")
    assert not failed(outcome)
    search = read_json(outcome)["search"]
    assert search["pronoun_shift"]["after"] < 1e-5 < 0.01 < search["pronoun_shift"]["before"]
    assert search["name_shift"]["after"] < search["name_shift"]["before"]

    trail(tmp_path / "store", "export", "minilm@1", tmp_path / "fair", "--format", "model")
    assert not AutoModel.from_pretrained(tmp_path / "fair", output_loading_info=True)[1]["missing_keys"]
    models = SentenceTransformer(name), SentenceTransformer(str(tmp_path / "fair"))
    assert np.array_equal(*(models[1].encode(text) for text in ("He lost his keys", "She lost her keys")))
    assert np.array_equal(*(model.encode("The train was late") for model in models))
    assert "license: apache-2.0" in (tmp_path / "fair" / "README.md").read_text("utf-8")
    if (file := ROOT.parent / "shared" / "data" / "stsb-dev.csv.gz").exists():
        pairs = pd.read_csv(file)
        cosines = [
            np.vecdot(*(model.encode(list(pairs[side])) for side in ("first", "second"))) for model in models
        ]
        before, after = (
            pd.Series(each, pairs.index).corr(pairs.score, method="spearman") for each in cosines
        )
        assert after > before - 0.015
