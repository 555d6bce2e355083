"""Vectors judged as they stand."""

import numpy as np
import pytest

import debiasflow
from support import EXCERPT
from support.stores import trail, trail_json


def outcomes(result):
    return {check["name"]: check["outcome"] for check in result["checks"]}


def as_a_file(embeddings):
    """Without the record of how they were debiased."""
    return debiasflow.Embeddings(embeddings.words, embeddings.vectors)


def test_raw_glove_fails_with_status_1_and_a_page(tmp_path):
    result = trail_json(tmp_path, "check", EXCERPT, "--out", tmp_path / "page.html", status=1)
    assert outcomes(result) == {"direct_bias": "failed", "weat_score": "failed", "similarity_floor": "passed"}
    assert result["attributes"][0]["direct_bias"] == pytest.approx(0.161, abs=1e-3)
    assert "<strong>Failed.</strong>" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("method", "options", "direct"),
    [("hard", {}, "passed"), ("blind", {}, "not measured"), ("blind", {"share_names": 0}, "not measured")],
)
def test_our_exports_pass(glove, tmp_path, method, options, direct):
    debiasflow.debias(glove, method, method_options=options).write(tmp_path / "out.bin")
    assert "passed." in trail(tmp_path, "check", tmp_path / "out.bin")
    assert outcomes(debiasflow.check(tmp_path / "out.bin"))["direct_bias"] == direct


@pytest.mark.parametrize("file", ["glove.6B.50d.txt", "word2vec-26k.bin"])
def test_the_whole_files(reference, file):
    source = debiasflow.read(reference / file)
    verdicts = [
        debiasflow.check(as_a_file(debiasflow.debias(source, each)))["passed"] for each in ("hard", "blind")
    ]
    assert (debiasflow.check(source)["passed"], verdicts) == (False, [True, True])


def test_merging_the_pairs_alone_does_not_pass_and_neither_does_noise(glove):
    vectors = glove.vectors.copy()
    for pair in ["she he", "her his", "woman man", "girl boy", "mother father", "daughter son"]:
        first, second = map(glove.words.index, pair.split())
        vectors[first] = vectors[second]
    assert outcomes(debiasflow.check(debiasflow.Embeddings(glove.words, vectors)))["weat_score"] == "failed"
    noise = debiasflow.Embeddings(glove.words, np.random.default_rng(0).standard_normal(vectors.shape))
    assert outcomes(debiasflow.check(noise))["similarity_floor"] == "failed"


def test_limits_come_from_the_config_and_each_attribute_is_judged(glove, debiased, tmp_path):
    (tmp_path / "limits.toml").write_text("[gate]\nmax_direct_bias = 0.2\nmax_weat_score = 2")
    assert debiasflow.check(glove, config=tmp_path / "limits.toml")["passed"]
    found = outcomes(debiasflow.check(as_a_file(debiased), wordlists=["gender", "religion"]))
    assert (found["direct_bias.gender"], found["direct_bias.religion"]) == ("passed", "failed")


def test_with_labelled_texts_only_blind_passes(glove, debiased, bios):
    assert outcomes(debiasflow.check(debiased, data=bios))["tpr_gap"] == "failed"
    assert debiasflow.check(debiasflow.debias(glove, "blind"), data=bios)["passed"]
