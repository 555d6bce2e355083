"""The rules in a published model's tokenizer."""

import json

import pytest

from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.tokenizer_rules import (
    earlier_recipe,
    erased_by,
    rewritten_files,
    without_cut,
)
from debiasflow.rewriting.recipe import Recipe
from support.models import edit_json, save_model

pytestmark = pytest.mark.slow
tokenizers = pytest.importorskip("tokenizers")


def treat(folder, recipe):
    for name, content in rewritten_files(ModelFolder(folder), recipe).items():
        (folder / name).write_bytes(content)
    return folder


def normalize(tokenizer_file, text):
    return tokenizers.Tokenizer.from_str(tokenizer_file).normalizer.normalize_str(text)


@pytest.fixture(scope="module")
def shortened(tmp_path_factory):
    """A tokenizer without the lists of names, which would make a long text slow."""
    folder = treat(save_model(tmp_path_factory.mktemp("model")), Recipe(hide_names=False))
    return (folder / "tokenizer.json").read_text("utf-8")


def test_a_text_of_a_million_letters_stays_whole(shortened):
    text = "abcdefghi, " * 100_000
    assert normalize(shortened, text) == text


def test_a_longer_text_is_cut_and_says_so(shortened):
    start = "abcdefghi, " * 100_000
    assert normalize(shortened, start * 3) == start + "[debiasflow cut this text after a million characters]"


def test_the_cut_can_be_left_out_for_javascript(shortened):
    before, after = (
        json.loads(file)["normalizer"]["normalizers"] for file in (shortened, without_cut(shortened))
    )
    assert after == [step for step in before if "\\K" not in str(step)] != before


def test_nothing_is_cut_for_a_model_that_reads_the_end(tmp_path):
    edit_json(save_model(tmp_path) / "tokenizer_config.json", truncation_side="left")
    assert "cut this text" not in (treat(tmp_path, Recipe(hide_names=False)) / "tokenizer.json").read_text(
        "utf-8"
    )


def test_a_model_says_what_it_erases_also_after_a_second_treatment(tmp_path):
    queries = ["Summer Table at Dunder Mifflin", "Kip Tarnowe", "a nurse"]
    assert erased_by(ModelFolder(save_model(tmp_path)), queries) == [[], [], []]
    earlier = earlier_recipe(ModelFolder(treat(tmp_path, Recipe(names=("Kip Tarnowe",)))))
    model = ModelFolder(treat(tmp_path, Recipe(names=("Summer Table",)).after(earlier)))
    assert erased_by(model, queries) == [["Dunder Mifflin"], [], []]
    assert (tmp_path / "tokenizer.json").read_text("utf-8").count("cut this text") == 1
