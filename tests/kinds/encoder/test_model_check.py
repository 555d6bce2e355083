"""`check` on a model: its source, its treated copy, and that copy after fine-tuning."""

import shutil

import pandas as pd
import pytest

import debiasflow
from debiasflow import InputError
from support.commands import cli, cli_json
from support.models import publish_model, small_search, tensors

NAMES = {"rank_flips", "name_distance"}
PRONOUNS = {"pronoun_distance", "definitional_distance"}
TEXTS = ["he lost keys", "she lost keys", "he and nurse", "she and nurse"]


@pytest.fixture
def search():
    return small_search()


def failed(source, **flags):
    result = debiasflow.check(source, **flags)
    names = {check["name"] for check in result["checks"] if check["outcome"] == "failed"}
    assert result["passed"] == (not names)
    return names


def fine_tuned(store, folder, freeze_table=False):
    """Trains an export to put texts about him in one place, and texts about her in another."""
    import torch
    from sentence_transformers import SentenceTransformer

    debiasflow.Store(store).export("tiny", folder / "fair")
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


def test_with_a_column_of_names_the_advice_is_to_take_them_out(tiny, search, tmp_path):
    documents = pd.read_csv(search["documents"]).assign(name="Mary Smith")
    documents["text"] = "Mary Smith " + documents["text"].str.replace("{name}", "")
    documents.to_csv(tmp_path / "named.csv", index=False)
    flags = ["--documents", tmp_path / "named.csv", "--name-column", "name", "--queries", search["queries"]]
    printed = cli("check", tiny, *flags, "--names", search["names"], status=1).stdout
    assert "To treat it: `debiasflow blind" in printed and "To treat it: `debiasflow run" not in printed


def test_an_untreated_model_fails(tiny, search):
    assert failed(tiny, **search) >= NAMES | PRONOUNS | {"counterpart_distance"}


def test_the_command_takes_a_search_data_and_a_page(published, search, tmp_path):
    rows = [
        (f"{who} {word} {number}", word, who)
        for number in range(60)
        for who in ("she", "he")
        for word in ("nurse", "waiter")
    ]
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(data := tmp_path / "data.csv", index=False)
    flags = [f"--{part}={file}" for part, file in search.items()]
    page = tmp_path / "check.html"
    result = cli_json("check", "tiny@1", "--store", published[0], *flags, "--data", data, "--out", page)
    assert result["passed"]
    assert (result["search"]["sample"]["documents"], result["downstream"]["swap_flips"]) == (8, 0)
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
