"""The model that runs is the one that the user meant, or there is an error that names the cause."""

import shutil

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError, Store
from support.models import (
    LAYOUTS,
    edit_json,
    publish_model,
    save_layout,
    save_model2vec,
    save_pooled,
    save_tensors,
    small_search,
    tensors,
)

SWAPPED = ["and he lost keys", "and she lost keys", "and nurse lost keys"]
NOMIC = {"AutoModel": "nomic-ai/nomic-bert-2048--modeling_hf_nomic_bert.NomicBertModel"}
GTE = {"AutoConfig": "configuration.NewConfig", "AutoModel": "Alibaba-NLP/new-impl--modeling.NewModel"}


def load(folder):
    """Runs the model, and gives a figure that any change in its vectors would move."""
    return debiasflow.evaluate(folder, **small_search())[0].name_distance


@pytest.fixture(scope="module")
def pooled(tiny, tmp_path_factory):
    folder = save_pooled(tmp_path_factory.mktemp("pooled"), tiny, "cls", dense=True)
    (folder / "LICENSE").write_text("The terms.")
    return folder


@pytest.fixture
def model(pooled, tmp_path):
    return shutil.copytree(pooled, tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda name, value: {} if ".0.output.dense.b" in name else {name: value},
            r"0.output.dense.bias, or",
        ),
        (lambda name, value: {f"_orig_mod.{name}": value}, r"lack \d\d of its tensors"),
        (lambda name, value: {name: value[:4] if "position" in name else value}, "position_embeddings"),
    ],
)
def test_weights_that_would_be_random_are_named(model, change, message):
    save_tensors(model, {k: v for each in tensors(model).items() for k, v in change(*each).items()})
    with pytest.raises(InputError, match=message):
        load(model)


def test_a_model_with_a_dropped_layer_is_not_published(model, tmp_path):
    edit_json(model / "config.json", num_hidden_layers=2)
    with pytest.raises(InputError, match=r"such as encoder\.layer\.1\."):
        publish_model(tmp_path / "store", model)


def test_a_tokenizer_that_cannot_pad_is_named(model):
    edit_json(model / "tokenizer_config.json", pad_token=None)
    edit_json(model / "tokenizer.json", padding=None)
    with pytest.raises(InputError, match="padding token"):
        load(model)


def test_a_dense_layer_needs_its_tensors_too(model):
    save_tensors(model / "2_Dense", {"linear.weight": tensors(model / "2_Dense")["linear.weight"]})
    with pytest.raises(InputError, match=r"linear\.bias"):
        load(model)


def test_a_pooler_that_is_never_used_may_be_missing(model, pooled):
    save_tensors(model, {name: each for name, each in tensors(model).items() if "pooler" not in name})
    assert load(model) == load(pooled)


def test_a_tokenizer_larger_than_its_table_is_refused(model):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    tokenizer.add_tokens(["spare1", "spare2", "spare3"])
    tokenizer.add_tokens(["<image>"], special_tokens=True)
    tokenizer.save_pretrained(model)
    assert load(model) > 0
    tokenizer.add_tokens(["kubernetes"])
    tokenizer.save_pretrained(model)
    with pytest.raises(InputError, match=r"none for 'kubernetes'\."):
        load(model)


def test_models_that_give_no_vector_and_no_score_are_refused(extra, tmp_path):
    from sentence_transformers import SparseEncoder

    save_layout(tmp_path / "labels", "bert", "ForSequenceClassification", num_labels=3)
    save_layout(tmp_path / "tagger", "bert", "ForTokenClassification")
    masked = save_layout(tmp_path / "masked", "bert", "ForMaskedLM")
    SparseEncoder(str(masked)).save(str(tmp_path / "splade"), create_model_card=False)
    assert load(masked) > 0
    (masked / "README.md").write_text("---\ntags:\n- splade\n---\n")
    for name, what in {
        "labels": "classifier, with several labels",
        "tagger": "classifier",
        "splade": "sparse",
        "masked": "sparse",
    }.items():
        with pytest.raises(InputError, match=f"is a {what}"):
            load(tmp_path / name)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_pointer_in_place_of_a_file_is_refused(model, name):
    (model / name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(InputError, match="git lfs pull"):
        load(model)


def test_a_dangling_link_does_not_give_way_to_a_default(model):
    (model / "sentence_bert_config.json").unlink()
    (model / "sentence_bert_config.json").symlink_to("../../blobs/00")
    with pytest.raises(InputError, match="is a link to nothing"):
        load(model)


@pytest.mark.parametrize(
    ("lost", "message"),
    [("1_Pooling/config.json", "lacks 1_Pooling/"), ("modules.json", "lacks modules.json")],
)
def test_a_lost_pooling_does_not_become_the_mean(model, lost, message):
    (model / lost).unlink()
    with pytest.raises(InputError, match=message):
        load(model)


def test_a_model_without_a_pooling_is_refused(model):
    (model / "modules.json").write_text(
        '[{"name": "0", "path": "", "type": "sentence_transformers.models.Transformer"}]'
    )
    with pytest.raises(InputError, match="can't be run as a sentence encoder"):
        load(model)


@pytest.mark.parametrize(("model_type", "classes"), [("nomic_bert", NOMIC), ("gte", GTE)])
def test_a_ported_model_runs_without_its_own_code(extra, tmp_path, model_type, classes):
    expected = load(save_layout(tmp_path, model_type))
    edit_json(tmp_path / "config.json", auto_map=classes, n_head=2, prenorm=False)
    (tmp_path / "configuration.py").write_text("raise SystemExit('ran')")
    assert load(tmp_path) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "qwen2", "auto_map": {"AutoModel": "modeling_qwen.Qwen2Model"}},
        {"model_type": "nomic_bert", "auto_map": {"AutoModel": "mine.NomicBertModel"}},
        {"model_type": "nomic_bert", "auto_map": NOMIC, "moe_every_n_layers": 2},
        {"model_type": "nomic_bert", "auto_map": NOMIC, "rotary_emb_base": 10000},
        {"model_type": "gte", "auto_map": GTE, "logn_attention_scale": True},
        {"model_type": "new", "auto_map": GTE},
    ],
)
def test_own_code_that_may_be_another_model_is_refused(model, settings):
    edit_json(model / "config.json", **settings)
    with pytest.raises(InputError, match="code of its own"):
        load(model)


@pytest.mark.parametrize("layout", [*LAYOUTS, "model2vec"])
def test_current_layouts_are_treated_and_load_in_their_own_library(extra, tmp_path, layout):
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    source, out = tmp_path / "source", tmp_path / "fair"
    save_layout(source, layout, **LAYOUTS[layout]) if layout in LAYOUTS else save_model2vec(source)
    assert publish_model(tmp_path / "store", source).status == "published"
    Store(tmp_path / "store").export("tiny", out)
    library = SentenceTransformer if layout in LAYOUTS else StaticModel.from_pretrained
    for folder, is_same in [(source, False), (out, True)]:
        he, she, nurse = library(str(folder)).encode(SWAPPED)
        assert np.allclose(he, she, atol=1e-5) == is_same
        assert not np.allclose(he, nurse, atol=1e-3)
