"""A direction needs no disjoint sets, but equalizing does."""

import numpy as np
import pytest

import debiasflow


def sets_with(word, sets):
    return [word_set.words for word_set in sets if word in word_set.words]


def test_definitional_pairs_may_share_a_word(load, glove, tmp_path):
    lists = load(definitional_csv="she,he\nher,his\nhers,his\nher,him\n", specific_txt="nun\n")
    assert len(lists.definitional) == 4
    assert sets_with("his", lists.equalize) == sets_with("her", lists.equalize) == [("her", "his")]
    treatment = debiasflow.debias(glove, "hard", wordlists=tmp_path).to_pandas()["treatment"]
    assert treatment[["her", "his", "hers", "him"]].tolist() == ["equalized"] * 2 + ["kept"] * 2


def test_the_users_equalize_pair_outranks_a_bundled_definitional_one(load, glove, tmp_path):
    lists = load(equalize_csv="female,male\nhers,his\n")
    assert sets_with("his", lists.equalize) == [("hers", "his")]
    assert np.array_equal(debiasflow.direction(glove, wordlists=tmp_path), debiasflow.direction(glove))
    result = debiasflow.debias(glove, "hard", wordlists=tmp_path)
    assert result["hers"] @ result["nurse"] == pytest.approx(result["his"] @ result["nurse"], abs=1e-6)


def test_the_users_definitional_pair_outranks_a_bundled_equalize_one(load):
    lists = load(definitional_csv="she,he\nempress,king\n")
    assert sets_with("king", lists.equalize) == [("empress", "king")]
    assert sets_with("aunt", lists.equalize) == [("aunt", "uncle")]


def test_another_attributes_overlapping_sets_are_all_counterparts(load):
    lists = load(
        attribute_toml='name = "age"\ngroups = ["young", "old"]',
        definitional_csv="child,adult\nteenager,adult\n",
        targets_txt="wise",
    )
    assert (len(lists.equalize), len(lists.counterparts)) == (1, 2)
