"""Word vectors judged as they stand."""

import numpy as np
import pandas as pd
import pytest

import debiasflow
from support.commands import cli
from support.verdicts import failed, outcomes


def as_a_file(embeddings):
    """Without the record of how they were debiased."""
    return debiasflow.Embeddings(embeddings.words, embeddings.vectors)


def test_raw_glove_fails_and_is_fit_for_nothing(glove):
    result = debiasflow.check(glove)
    assert (failed(result), result["uses"]) == ({"direct_bias", "weat_score"}, [])
    assert result["attributes"][0]["direct_bias"] == pytest.approx(0.161, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "options", "verdict"),
    [
        ("hard", {}, "fit for similarity, and not for training"),
        ("blind", {}, "fit for training and similarity"),
        ("blind", {"share_names": 0}, "fit for training and similarity"),
    ],
)
def test_the_verdict_on_an_export_names_its_uses(glove, tmp_path, method, options, verdict):
    debiasflow.debias(glove, method, method_options=options).write(tmp_path / "out.txt")
    assert verdict in cli("check", tmp_path / "out.txt").stdout


def test_direct_bias_is_not_measured_where_no_direction_is_left(glove):
    assert outcomes(debiasflow.check(as_a_file(debiasflow.debias(glove))))["direct_bias"] == "not measured"


@pytest.mark.parametrize("file", ["glove.6B.50d.txt", "word2vec-26k.bin"])
def test_the_whole_files(reference, file):
    source = debiasflow.read(reference / file)
    results = [as_a_file(debiasflow.debias(source, method)) for method in ("hard", "blind")]
    uses = [debiasflow.check(embeddings)["uses"] for embeddings in (source, *results)]
    assert uses == [[], ["similarity"], ["training", "similarity"]]


def test_merging_the_pairs_alone_does_not_pass(glove):
    vectors = glove.vectors.copy()
    for pair in ["she he", "her his", "woman man", "girl boy", "mother father", "daughter son"]:
        first, second = map(glove.words.index, pair.split())
        vectors[first] = vectors[second]
    assert "weat_score" in failed(debiasflow.check(debiasflow.Embeddings(glove.words, vectors)))


def test_noise_does_not_pass(glove):
    noise = np.random.default_rng(0).standard_normal(glove.vectors.shape)
    assert "similarity_floor" in failed(debiasflow.check(debiasflow.Embeddings(glove.words, noise)))


def test_usefulness_alone_does_not_pass(glove):
    blind = as_a_file(debiasflow.debias(glove, wordlists="religion"))
    assert failed(debiasflow.check(blind, wordlists="religion")) == {"bias_figures"}


def test_limits_come_from_the_config(glove, config):
    assert debiasflow.check(glove, config=config("[gate]\nmax_direct_bias = 0.2\nmax_weat_score = 2"))[
        "passed"
    ]


def test_each_attribute_is_judged(debiased):
    result = outcomes(debiasflow.check(as_a_file(debiased), wordlists=["gender", "religion"]))
    assert (result["direct_bias.gender"], result["direct_bias.religion"]) == ("passed", "failed")


def test_with_the_biographies_only_blind_passes(glove, debiased, bios):
    assert failed(debiasflow.check(debiased, data=bios)) == {"tpr_gap"}
    assert debiasflow.check(debiasflow.debias(glove), data=bios)["fit_for"] == "training"


def test_half_of_the_labels_are_too_few_to_compare(glove, bios, tmp_path):
    rows = pd.read_csv(bios)
    male_nurses = rows[(rows.label == "nurse") & (rows.group == "male")]
    rows.drop(male_nurses.index[19:]).to_csv(tmp_path / "texts.csv", index=False)
    debiasflow.debias(glove).write(tmp_path / "blind.parquet")
    printed = cli("check", tmp_path / "blind.parquet", "--data", tmp_path / "texts.csv", status=1)
    assert "Fairness was not measured for 1 of the 2 labels." in printed.stdout
