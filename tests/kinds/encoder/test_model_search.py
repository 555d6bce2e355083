"""How a real model's settings reach the search test."""

import pytest

import debiasflow
from support.models import LAYOUTS, ranks_like, save_layout


def by_similarity(model, query_prompt="", document_prompt=""):
    def score(query, documents):
        vectors = model.encode([query], prompt=query_prompt), model.encode(documents, prompt=document_prompt)
        return model.similarity(*vectors)[0].numpy()

    return score


@pytest.fixture(scope="module")
def base(extra, tmp_path_factory):
    return save_layout(tmp_path_factory.mktemp("base"), "bert")


@pytest.mark.parametrize("similarity", ["dot", "euclidean", "manhattan"])
def test_a_model_ranks_by_its_own_similarity(base, tmp_path, similarity):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(base), similarity_fn_name=similarity)
    model.save(str(tmp_path), create_model_card=False)
    assert ranks_like(tmp_path, by_similarity(model))
    assert not ranks_like(base, by_similarity(model))


def test_a_models_prompts_are_used(base, tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(base), prompts={"query": "q: ", "passage": "p: "})
    model.save(str(tmp_path), create_model_card=False)
    assert ranks_like(tmp_path, by_similarity(model, "q: ", "p: "))
    assert not ranks_like(tmp_path, by_similarity(model))


def test_a_causal_model_gets_its_last_tokens_vector(extra, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    save_layout(tmp_path, "qwen3", **LAYOUTS["qwen3"])
    model = SentenceTransformer(modules=[Transformer(str(tmp_path)), Pooling(16, "lasttoken")])
    assert ranks_like(tmp_path, by_similarity(model))


@pytest.mark.parametrize("device", ["cuda:99", "graphics card", "meta"])
def test_a_device_that_cannot_be_used_is_refused(tiny, device):
    with pytest.raises(debiasflow.InputError, match="Give --device cpu"):
        debiasflow.check(tiny, device=device)
