"""A cross-encoder goes through the steps of an encoder, and is judged by its scores."""

from functools import partial

import pandas as pd
import pytest

import debiasflow
from debiasflow import InputError, Store
from support.commands import cli
from support.models import publish_model, ranks_like, save_cross_encoder, save_tensors, small_search, tensors


@pytest.fixture(scope="module")
def source(extra, tmp_path_factory):
    return save_cross_encoder(tmp_path_factory.mktemp("reranker"))


@pytest.fixture(scope="module")
def store(source, tmp_path_factory):
    root = tmp_path_factory.mktemp("store")
    assert publish_model(root, source).status == "published"
    return root


def logits(folder, query, documents):
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(str(folder), device="cpu", activation_fn=lambda logits: logits)
    return model.predict([(query, document) for document in documents], batch_size=1)


def test_the_export_loads_as_a_cross_encoder_that_ignores_names_and_nothing_else(source, store, tmp_path):
    assert "CrossEncoder loads" in cli("export", "tiny@1", tmp_path / "fair", "--store", store).stdout
    documents = ["Lakisha Jones, she lost keys", "Greg Baker, he lost keys", "nurse lost keys"]
    before, after = (logits(folder, "keys", documents) for folder in (source, tmp_path / "fair"))
    assert before[0] != before[1]
    assert after[0] == after[1]
    assert after[2] == before[2]
    assert "model = CrossEncoder(" in (tmp_path / "fair" / "README.md").read_text("utf-8")


def test_the_treated_model_is_fit_for_search_only(store):
    checked = debiasflow.check("tiny@1", store=store, **small_search())
    outcomes = {check["name"]: check["outcome"] for check in checked["checks"]}
    assert checked["uses"] == Store(store).history("tiny")["uses"][0] == ["search"]
    assert (outcomes["rank_flips"], outcomes["name_distance"]) == ("passed", "not measured")


def test_the_source_fails_on_names_and_counterparts(source):
    checks = debiasflow.check(source, **small_search())["checks"]
    failed = {check["name"] for check in checks if check["outcome"] == "failed"}
    assert failed >= {"rank_flips", "counterpart_distance"}


def test_evaluate_compares_the_two(source, store):
    before, after = debiasflow.evaluate([source, "tiny@1"], store=store, **small_search())
    assert before.rank_flips > 0.05
    assert after.rank_flips == 0


@pytest.mark.parametrize("saved_by_library", [False, True])
def test_it_ranks_by_its_head_and_not_by_a_pooled_vector(source, tmp_path, saved_by_library):
    from sentence_transformers import CrossEncoder

    if saved_by_library:
        CrossEncoder(str(source)).save(str(tmp_path), create_model_card=False)
    assert ranks_like(tmp_path if saved_by_library else source, partial(logits, source))


def test_a_head_that_would_be_random_is_refused(tmp_path, extra):
    weights = tensors(save_cross_encoder(tmp_path))
    del weights["classifier.weight"]
    save_tensors(tmp_path, weights)
    with pytest.raises(InputError, match=r"classifier\.weight"):
        debiasflow.check(tmp_path)


def test_labelled_texts_are_refused(source):
    rows = [(f"{job} {number}", job, "ab"[number % 2]) for number in range(60) for job in ("nurse", "waiter")]
    with pytest.raises(InputError, match="gives no vectors"):
        debiasflow.evaluate(source, pd.DataFrame(rows, columns=["text", "label", "group"]))


def test_an_export_as_onnx_is_refused(store, tmp_path):
    with pytest.raises(InputError, match="Use --format model"):
        Store(store).export("tiny", tmp_path / "fair", format="onnx")
    assert not (tmp_path / "fair").exists()
