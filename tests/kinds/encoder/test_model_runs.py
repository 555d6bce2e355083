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
from debiasflow import InputError
from support import EXCERPT, ROOT
from support.models import (
    ANY_QUALITY,
    edit_json,
    encode,
    publish_model,
    save_layout,
    save_model,
    save_pooled,
    small_search,
    tensors,
    tokenizer_of,
)
from support.running import publish, read_json
from support.stores import flip_byte

pytestmark = pytest.mark.usefixtures("extra")
MINILM = "hf://sentence-transformers/all-MiniLM-L6-v2"
TABLE = "embeddings.word_embeddings.weight"


def outcomes(outcome):
    return {check["name"]: check["outcome"] for check in read_json(outcome)["checks"]}


def failed(outcome):
    return {check["name"] for check in read_json(outcome)["checks"] if check["outcome"] == "failed"}


@pytest.mark.parametrize(
    ("kind", "dtype", "shared", "untouched"),
    [
        (
            "wordpiece",
            "float32",
            [("she", "he"), ("her", "his", "him")],
            ["##she", "[unused0]", "mary"],
        ),
        ("bpe", "float16", [("she", "he"), ("Ġshe", "Ġhe"), ("She", "He"), ("ĠSHE", "ĠHE")], ["Ġwaiter"]),
        (
            "sentencepiece",
            "bfloat16",
            [("▁she", "▁he"), ("▁She", "▁He")],
            ["she", "▁waiter"],
        ),
    ],
)
def test_counterparts_share_rows_and_nothing_else_changes(tmp_path, kind, dtype, shared, untouched):
    from tokenizers import Tokenizer

    source = save_model(tmp_path / "source", kind, dtype, max_shard_size="8KB")
    outcome = publish_model(tmp_path / "store", source)
    assert not failed(outcome)
    debiasflow.Store(tmp_path / "store").export("tiny", tmp_path / "fair")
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
    alike = ['Dr. Ngozi Okafor\n"she" is a waitress.She', 'GREG BAKER\n"he" is a waiter.He']
    she, he, other, *named = encode(tmp_path / "fair", *texts, *alike)
    assert np.array_equal(she, he)
    assert not np.allclose(he, other)
    assert not np.allclose(*encode(source, *texts[:2]))
    assert np.array_equal(*named)
    bare = Tokenizer.from_file(str(tmp_path / "fair" / "tokenizer.json"))
    assert bare.encode(alike[0]).ids == bare.encode(alike[1]).ids


def test_bfloat16_is_rounded_as_torch_rounds_it(tmp_path):
    import torch

    outcome = publish_model(
        tmp_path / "store", save_model(tmp_path / "source", dtype="bfloat16"), rewrite_text=False
    )
    exact = debiasflow.load("tiny", tmp_path / "store", restore_lengths=True).vectors
    assert tensors(Path(outcome.path) / "model")[TABLE].equal(torch.tensor(exact).bfloat16())


def test_a_stored_copy_of_a_tied_table_stays_tied(tmp_path):
    from safetensors.torch import save_file

    source, copy = save_model(tmp_path / "source", head=True), "cls.predictions.decoder.weight"
    old = {name: each.clone() for name, each in tensors(source).items()}
    save_file(old | {copy: old[f"bert.{TABLE}"].clone()}, source / "model.safetensors", {"format": "pt"})
    outcome = publish_model(tmp_path / "store", source, lenient=True, method_options={"share_names": 0})
    new = tensors(Path(outcome.path) / "model")
    assert new[copy].equal(new[f"bert.{TABLE}"])
    assert not new[copy].equal(old[f"bert.{TABLE}"])
    assert not np.allclose(*encode(Path(outcome.path) / "model", "Mary Walsh", "Linda Walsh"))
    assert outcomes(outcome)["name_forms"] == "not measured"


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
    assert np.array_equal(*encode(Path(outcome.path) / "model", "Ann Lee lost her keys", "Wei lost his keys"))

    save_file(arrays | {"mapping": np.arange(count) // 2}, source / "model.safetensors")
    with pytest.raises(InputError, match="quantized"):
        publish_model(tmp_path / "store", source)


def test_a_tokenizer_class_that_would_drop_the_rules(tmp_path):
    """BertTokenizer builds its own normalizer, here from vocab.txt alone, after do_lower_case."""
    source = save_pooled(tmp_path / "source", save_model(tmp_path / "base"))
    vocabulary = tokenizer_of("wordpiece").get_vocab()
    tokens = ["[PAD]", "[UNK]", *sorted(vocabulary, key=vocabulary.get)[2:], "[CLS]", "[SEP]", "[MASK]"]
    (source / "vocab.txt").write_text("\n".join(tokens))
    (source / "tokenizer.json").unlink()
    (source / "tokenizer_config.json").write_text(
        '{"tokenizer_class": "BertTokenizer", "do_lower_case": false}'
    )
    edit_json(source / "sentence_bert_config.json", do_lower_case=True)
    outcome = publish_model(tmp_path / "store", source)
    assert not failed(outcome)
    found = encode(Path(outcome.path) / "model", "Ngozi Okafor, SHE", "Greg Baker, HE", "Lost KEYS")
    assert np.array_equal(found[0], found[1])
    assert np.array_equal(found[2], encode(source, "Lost KEYS")[0])


def test_a_model_whose_tokenizer_would_not_follow_rules_is_rejected(tmp_path):
    source = save_layout(tmp_path / "source", "qwen2", num_key_value_heads=1, vocab_size=1000)
    with pytest.warns(debiasflow.DataWarning, match="blind_text"):
        outcome = publish_model(tmp_path / "store", source)
    assert "rank_flips" in failed(outcome)


def test_such_a_model_is_not_fit_for_search_even_under_loose_limits(tmp_path):
    source = save_layout(tmp_path / "source", "qwen2", num_key_value_heads=1, vocab_size=1000)
    with pytest.warns(debiasflow.DataWarning, match="blind_text"):
        outcome = publish_model(tmp_path / "store", source, lenient=True)
    assert outcome.status == "published"
    assert "search" not in read_json(outcome)["uses"]


def test_the_gate_notices_rules_that_are_not_followed(tmp_path, monkeypatch):
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    monkeypatch.setattr("debiasflow.kinds.encoder.model.tokenizer_rules.normalizers", lambda recipe: [strip])
    outcome = publish_model(tmp_path / "store", save_model(tmp_path / "source", "bpe"))
    assert failed(outcome) >= {"sentence_swap", "name_forms", "plain_texts"}


def test_a_model_that_check_would_fail_is_rejected(tiny, tmp_path):
    """The rules miss these names."""
    (names := tmp_path / "names.csv").write_text("name,gender\nqwertz,F\nuiop asdf,F\nyxcv,M\nbnm hjkl,M\n")
    outcome = publish_model(tmp_path / "store", tiny, search=small_search() | {"names": names})
    assert outcome.status == "rejected"
    assert "rank_flips" in failed(outcome)


def test_a_good_model_is_fit_for_every_use_that_check_finds(published):
    store, outcome = published
    checked = debiasflow.check("tiny@1", store=store, **small_search())
    assert read_json(outcome)["uses"] == checked["uses"] == ["training", "search"]
    assert read_json(outcome)["ranking"]["after"] == checked["search"]


def test_without_rules_only_rows_are_shared(tiny, tmp_path):
    outcome = publish_model(tmp_path, tiny, rewrite_text=False)
    folder = Path(outcome.path) / "model"
    assert "rewrite_text" not in read_json(outcome, "manifest.json")["settings"]
    assert (folder / "tokenizer.json").read_bytes() == (tiny / "tokenizer.json").read_bytes()
    assert np.array_equal(*encode(folder, "Mary", "Linda"))
    assert outcomes(outcome)["sentence_swap"] == "warning"
    assert debiasflow.Store(tmp_path).reproduce("tiny@1").identical


def test_without_rules_the_usual_limits_reject_the_result(tiny, tmp_path):
    outcome = publish_model(tmp_path, tiny, rewrite_text=False, lenient=False)
    assert "rank_flips" in failed(outcome)


def after_writing(monkeypatch, damage):
    """`damage` gets the folder of the candidate's model."""
    from debiasflow.tasks import equalize

    def damaged(*arguments):
        candidate = equalize(*arguments)
        damage(candidate.folder / "model")
        return candidate

    monkeypatch.setattr(import_module("debiasflow.flows.debias"), "equalize", damaged)


def flip_row(model, token):
    row = tensors(model)[TABLE][tokenizer_of("wordpiece").token_to_id(token)].numpy().tobytes()
    flip_byte(model / "model.safetensors", (model / "model.safetensors").read_bytes().index(row))


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda model: flip_byte(model / "model.safetensors", -1), "changed_files"),
        (lambda model: flip_row(model, "nurse"), "changed_files"),
        (lambda model: (model / "model.onnx").write_text("stale"), "changed_files"),
        (lambda model: flip_row(model, "she"), "wrong_rows"),
    ],
)
def test_the_gate_reads_the_model_back(tiny, tmp_path, monkeypatch, damage, check):
    after_writing(monkeypatch, damage)
    outcome = publish_model(tmp_path, tiny, rewrite_text=False)
    assert outcome.status == "rejected"
    assert {result["name"]: result["value"] for result in read_json(outcome)["checks"]}[check] == 1


def test_labelled_texts_go_through_the_model(tiny, tmp_path):
    rows = [(f"She is {number}", "care", "female") for number in range(40)]
    rows += [(f"He is {number}", "law", "male") for number in range(40)]
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(data := tmp_path / "texts.csv", index=False)
    change = read_json(publish_model(tmp_path / "store", tiny, data=data, rewrite_text=False))["downstream"]
    assert change["before"]["swap_flips"] > 0.9
    assert change["after"]["swap_flips"] == 0
    before, after = debiasflow.evaluate([tiny, "tiny@1"], data, store=tmp_path / "store")
    assert (before.accuracy, after.accuracy) == (change["before"]["accuracy"], change["after"]["accuracy"])


def test_a_folder_that_changes_during_the_run_is_not_published(tiny, tmp_path, monkeypatch):
    source = shutil.copytree(tiny, tmp_path / "source")
    after_writing(monkeypatch, lambda model: (source / "NOTICE").write_text("New"))
    with pytest.raises(debiasflow.OutsideError, match="changed while it was being read"):
        publish_model(tmp_path / "store", source, rewrite_text=False)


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
    glove, floor = (
        debiasflow.read(EXCERPT),
        {"gate": ANY_QUALITY | {"min_similarity": 0.1}},
    )
    rows = np.arange(len(glove))
    sound = static_model(tmp_path / "sound", glove, rows)
    shuffled = static_model(tmp_path / "shuffled", glove, np.random.default_rng(0).permutation(rows))
    assert not failed(publish_model(tmp_path / "store", sound, **floor))
    assert "similarity_floor" in failed(publish_model(tmp_path / "store", shuffled, **floor))


def test_minilm_passes_the_default_gate_and_loads_in_stock_libraries(tmp_path):
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModel

    name = MINILM.removeprefix("hf://")
    outcome = publish(tmp_path / "store", MINILM, name="minilm", wordlists=["gender", "race"])
    assert not failed(outcome)
    ranking = read_json(outcome)["ranking"]
    assert read_json(outcome)["uses"] == ["search"]  # black and white are colours too, and stay apart
    assert ranking["after"]["rank_flips"] < 0.01 < ranking["before"]["rank_flips"]

    debiasflow.Store(tmp_path / "store").export("minilm@1", tmp_path / "fair")
    assert not AutoModel.from_pretrained(tmp_path / "fair", output_loading_info=True)[1]["missing_keys"]
    models = SentenceTransformer(name), SentenceTransformer(str(tmp_path / "fair"))
    assert np.array_equal(
        *(models[1].encode(text) for text in ("Wei Li lost his keys", "Ann Lee lost her keys"))
    )
    assert np.array_equal(*(model.encode("The train to San Diego was late") for model in models))
    assert "license: apache-2.0" in (tmp_path / "fair" / "README.md").read_text("utf-8")
    if (file := ROOT.parent / "shared" / "data" / "stsb-dev.csv.gz").exists():
        pairs = pd.read_csv(file)

        def correlation(model):
            cosines = np.vecdot(model.encode(list(pairs["first"])), model.encode(list(pairs["second"])))
            return pd.Series(cosines, pairs.index).corr(pairs.score, method="spearman")

        assert correlation(models[1]) > correlation(models[0]) - 0.02
