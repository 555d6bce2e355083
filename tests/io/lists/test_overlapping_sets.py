"""A direction needs no disjoint sets, but equalizing does."""

import numpy as np
import pytest

import debiasflow


def test_of_definitional_pairs_that_share_a_word_the_first_is_equalized(save, treatments):
    folder = save(definitional_csv="she,he\nher,his\nhers,his\nher,him\n", specific_txt="nun\n")
    assert treatments(folder, ["her", "his", "hers", "him"]) == ["equalized", "equalized", "kept", "kept"]


def test_the_users_equalize_pair_outranks_a_bundled_definitional_one(save, glove):
    folder = save(equalize_csv="female,male\nhers,his\n")
    assert np.array_equal(debiasflow.direction(glove, wordlists=folder), debiasflow.direction(glove))
    result = debiasflow.debias(glove, "hard", wordlists=folder)
    assert result["hers"] @ result["nurse"] == pytest.approx(result["his"] @ result["nurse"], abs=1e-6)


def test_the_users_definitional_pair_outranks_a_bundled_equalize_one(save, treatments):
    folder = save(definitional_csv="she,he\nempress,king\n")
    assert treatments(folder, ["empress", "king", "aunt", "uncle", "queen"])[:4] == ["equalized"] * 4
    assert treatments(folder, ["empress", "king", "queen"])[2] != "equalized"


def test_another_attributes_overlapping_sets_are_all_counterparts(save, glove):
    folder = save(
        attribute_toml='name = "age"\ngroups = ["young", "old"]',
        definitional_csv="young,old\nchild,adult\nteenager,adult\n",
        targets_txt="wise",
    )
    result = debiasflow.debias(glove, "blind", wordlists=folder)
    assert np.array_equal(result["child"], result["adult"])
    assert np.array_equal(result["teenager"], result["adult"])
