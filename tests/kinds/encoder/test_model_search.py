"""How a real model's settings reach the search test."""

import pytest

from debiasflow import InputError
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel, chosen_device
from support.models import save_model


@pytest.mark.parametrize("similarity", ["cosine", "dot", "euclidean", "manhattan"])
def test_a_model_ranks_by_its_own_similarity(tiny, tmp_path, similarity):
    from sentence_transformers import SentenceTransformer

    stock = SentenceTransformer(str(tiny), similarity_fn_name=similarity)
    stock.save(str(tmp_path), create_model_card=False)
    documents = ["she lost keys", "nurse", "a waiter and a nurse"]
    expected = stock.similarity(stock.encode(["keys"]), stock.encode(documents))[0].numpy()
    score = RunningModel(ModelFolder(tmp_path)).ranker()
    assert score("keys", documents) == pytest.approx(expected, rel=1e-4)


def test_prompts_are_used_and_equal_tokens_are_encoded_once(extra, tmp_path):
    from sentence_transformers import SentenceTransformer

    stock = SentenceTransformer(
        str(save_model(tmp_path / "plain")), prompts={"query": "q: ", "passage": "p: "}
    )
    stock.save(str(tmp_path / "prompted"), create_model_card=False)
    model, steps = RunningModel(ModelFolder(tmp_path / "prompted")), []
    for role, prompt in {"query": "q: ", "document": "p: ", None: ""}.items():
        batch = ["she lost keys", "nurse", "SHE  lost keys"]
        found = model.vectors(batch, role, lambda done, total: steps.append((done, total)))
        assert found == pytest.approx(stock.encode([prompt + text for text in batch]), abs=1e-5)
        assert steps[-1] == (2, 2)


@pytest.mark.parametrize("device", ["cuda:99", "graphics card", "meta"])
def test_a_device_that_cannot_be_used_is_refused(extra, device):
    with pytest.raises(InputError, match=r"Give --device .*cpu"):
        chosen_device(device)
