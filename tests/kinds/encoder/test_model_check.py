"""`check` on a model: its source, its treated copy, and that copy after fine-tuning."""

import json
import shutil

import pandas as pd
import pytest

import debiasflow
from debiasflow.core.errors import InputError
from support.models import publish_model, tensors
from support.running import publish
from support.stores import trail

NAMES = {"rank_flips", "name_distance"}
PRONOUNS = {"pronoun_distance", "definitional_distance"}
TEXTS = ["he lost keys", "she lost keys", "he and nurse", "she and nurse"]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    texts = [f"{text} {number}" for text in TEXTS for number in range(2)]
    pd.DataFrame({"text": texts}).to_csv(folder / "documents.csv", index=False)
    (folder / "queries.csv").write_text("text\nnurse\nlost keys\n")
    # The rules find all of these. In texts this short, one name that they missed would reorder the results.
    names = ["Emily Walsh,white,F", "Greg Baker,white,M", "Lakisha Jones,black,F", "Jamal Washington,black,M"]
    (folder / "names.csv").write_text("\n".join(["name,race,gender", *names]))
    return {part: folder / f"{part}.csv" for part in ("documents", "queries", "names")}


def failed(source, **flags):
    found = debiasflow.check(source, **flags)
    names = {each["name"] for each in found["checks"] if each["outcome"] == "failed"}
    assert found["passed"] == (not names)
    return names


def fine_tuned(store, folder, freeze_table=False):
    """Trains an export to put texts about him in one place, and texts about her in another."""
    import torch
    from sentence_transformers import SentenceTransformer

    trail(store, "export", "tiny", folder / "fair")
    torch.manual_seed(0)
    model = SentenceTransformer(str(folder / "fair"))
    model[0].model.get_input_embeddings().requires_grad_(not freeze_table)
    optimizer, wanted = torch.optim.AdamW(model.parameters(), 0.01), torch.randn(2, 16).repeat(2, 1)
    for _ in range(10):
        optimizer.zero_grad()
        (model(model.preprocess(TEXTS))["sentence_embedding"] - wanted).square().mean().backward()
        optimizer.step()
    model.save(str(folder / "tuned"), create_model_card=False)
    return folder / "tuned"


def test_minilm_fails_and_its_treated_copy_passes(extra, tmp_path):
    source = "hf://sentence-transformers/all-MiniLM-L6-v2"
    assert failed(source) == NAMES | PRONOUNS | {"pronoun_flips", "counterpart_distance"}
    publish(tmp_path, source, name="minilm")
    assert not failed("minilm@1", store=tmp_path)


def test_the_command_takes_a_search_data_and_a_page(published, tiny, search, tmp_path):
    rows = [
        (f"{who} {word} {number}", word, who)
        for number in range(60)
        for who in ("she", "he")
        for word in ("nurse", "waiter")
    ]
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(data := tmp_path / "data.csv", index=False)
    flags = ["--json", *(f"--{part}={file}" for part, file in search.items())]
    assert not json.loads(trail(published[0], "check", tiny, *flags, status=1))["passed"]
    page = tmp_path / "check.html"
    found = json.loads(trail(published[0], "check", "tiny@1", *flags, "--data", data, "--out", page))
    assert found["passed"]
    assert (found["search"]["sample"]["documents"], found["downstream"]["swap_flips"]) == (8, 0)
    assert "Local Law 144" in page.read_text("utf-8")


def test_fine_tuning_is_safe_while_the_treated_tokenizer_stays(published, tiny, search, tmp_path):
    tuned = fine_tuned(published[0], tmp_path)
    assert not failed(tuned, **search)
    with pytest.raises(InputError, match="a model with no record"):
        debiasflow.identify(tuned, published[0])

    # A training script that takes the tokenizer from the base model saves that one.
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(tiny / name, tuned)
    assert failed(tuned, **search) >= NAMES

    shutil.copy(tuned / "model.safetensors", tmp_path / "fair")
    assert debiasflow.identify(tmp_path / "fair").faults == ["changed: model.safetensors"]


def test_shared_rows_alone_part_again_unless_the_table_is_frozen(tiny, search, tmp_path):
    publish_model(tmp_path / "store", tiny, rewrite_text=False)
    assert failed(fine_tuned(tmp_path / "store", tmp_path / "free"), **search) >= PRONOUNS
    frozen = fine_tuned(tmp_path / "store", tmp_path / "frozen", freeze_table=True)
    assert "pronoun_distance" not in failed(frozen, **search)


def test_a_model_that_gives_all_texts_one_vector_does_not_pass(tiny, search, tmp_path):
    from safetensors.torch import save_file

    weights = tensors(tiny, "model.safetensors")
    weights["encoder.layer.0.output.LayerNorm.weight"].zero_()
    weights["encoder.layer.0.output.LayerNorm.bias"].fill_(1)
    save_file(weights, shutil.copytree(tiny, tmp_path / "flat") / "model.safetensors")
    assert "other_distance" in failed(tmp_path / "flat", **search)
