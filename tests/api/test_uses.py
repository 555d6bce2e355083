"""The default method, and what its results and those of the others are said to be fit for."""

import warnings

import pytest

import debiasflow
from debiasflow import DataWarning, Embeddings
from support import EXCERPT
from support.commands import cli, cli_json


def test_the_default_gives_counterparts_one_vector_and_is_fit_for_training(glove):
    result = debiasflow.debias(glove)
    assert (result["she"] == result["he"]).all()
    assert (result.fit_for, result.uses) == ("training", ["training", "similarity"])


def test_audit_uses_the_default_method(tmp_path):
    metrics = cli_json("audit", EXCERPT, cwd=tmp_path)
    assert (metrics["method"]["name"], metrics["fit_for"]) == ("blind", "training")


def test_vectors_that_were_not_debiased_claim_no_use(glove):
    assert (glove.fit_for, glove.uses) == (None, [])


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
@pytest.mark.parametrize(
    ("method", "wordlists"), [("blind", "gender"), ("blind", "race"), ("hard", "gender"), ("soft", "gender")]
)
def test_a_result_claims_exactly_the_uses_that_check_finds(glove, method, wordlists):
    result = debiasflow.debias(glove, method, wordlists=wordlists)
    assert result.uses == debiasflow.check(result)["uses"]


@pytest.mark.filterwarnings("ignore:The direction was estimated")
def test_blind_is_not_fit_for_training_while_a_definitional_pair_differs(glove):
    result = debiasflow.debias(glove, "blind", wordlists="race")
    assert (result["black"] != result["white"]).any() and "training" not in result.uses
    with pytest.warns(DataWarning, match="training"):
        result.matrix_for(["black"])


def test_new_words_keep_the_uses_of_the_vectors_that_they_join(glove):
    new = debiasflow.debias(glove).debias_new(Embeddings(["carer"], [glove["nurse"]]))
    with warnings.catch_warnings(action="error"):
        new.matrix_for(["carer"])
    assert new.fit_for == "training"


def test_a_loaded_version_has_its_recorded_uses(store):
    assert debiasflow.load("glove", store).uses == ["similarity"]


def test_the_verdict_of_check_names_the_use(store):
    verdict = cli("check", "glove@1", "--store", store).stdout.splitlines()[-1]
    assert verdict.startswith("Passed. glove@1 is fit for similarity, and not for training")


def test_a_failed_check_claims_no_use():
    verdict = cli("check", EXCERPT, status=1).stdout.splitlines()[-1]
    assert verdict.startswith("FAILED.") and "is fit for" not in verdict


@pytest.mark.slow
def test_compare_shows_each_methods_uses_and_advises_blind_for_training(tmp_path):
    printed = cli("compare", EXCERPT, "--method", "blind", "--method", "hard", cwd=tmp_path).stdout
    (row,) = [line.split() for line in printed.splitlines() if line.startswith("Fit for")]
    assert row[2:] == ["training,", "similarity", "similarity"]
    assert "For training, pick blind." in printed and (tmp_path / "comparison.html").exists()
