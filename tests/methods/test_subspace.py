from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Batch
from debiasflow.core.errors import InputError
from debiasflow.core.spelling import lookup
from debiasflow.io.lists.types import WordSet
from debiasflow.methods.subspace import estimate_subspace


def left_out(subspace):
    return [pair["words"] for pair in subspace.record["sets"] if not pair["used"]]


def direct_bias(table, lists, subspace):
    return np.abs(unit(np.array(list(lookup(table, lists.targets).values()))) @ subspace.basis[0]).mean()


def difference(table, first, second):
    vectors = lookup(table, [first, second])
    return unit(vectors[first]) - unit(vectors[second])


def with_pairs(lists, *pairs, ordered=True):
    return replace(lists, definitional=[WordSet(tuple(pair.split()), ordered) for pair in pairs])


def test_glove_loses_two_pairs_to_the_screening(excerpt, gender):
    subspace = estimate_subspace(excerpt, gender)
    assert left_out(subspace) == [["gal", "guy"], ["female", "male"]]
    assert all(pair["used"] == (pair["agreement"] >= 0.2) for pair in subspace.record["sets"])
    assert subspace.record["variance_explained"] == approx(0.7964, abs=1e-4)
    assert direct_bias(excerpt, gender, subspace) == approx(0.1632, abs=1e-4)
    assert difference(excerpt, "she", "he") @ subspace.basis[0] > 0


def test_glove_with_all_pairs(excerpt, gender):
    subspace = estimate_subspace(excerpt, gender, keep_all_pairs=True)
    assert left_out(subspace) == []
    assert subspace.record["variance_explained"] == approx(0.4941, abs=1e-4)
    assert direct_bias(excerpt, gender, subspace) == approx(0.1770, abs=1e-4)


def test_word2vec_gives_the_papers_figures(word2vec, gender):
    subspace = estimate_subspace(word2vec, gender)
    assert left_out(subspace) == []
    assert subspace.record["variance_explained"] == approx(0.6053, abs=1e-4)
    assert direct_bias(word2vec, gender, subspace) == approx(0.0805, abs=1e-4)


def test_agreement_is_the_cosine_with_the_sum_of_the_other_pairs(excerpt, gender):
    pairs = ["she he", "woman man", "gal guy"]
    record = estimate_subspace(excerpt, with_pairs(gender, *pairs)).record
    first, second, third = (unit(difference(excerpt, *pair.split())) for pair in pairs)
    assert record["sets"][2]["agreement"] == approx(third @ unit(first + second))


def test_screening_that_would_leave_nothing_keeps_every_pair(excerpt, gender):
    assert left_out(estimate_subspace(excerpt, gender, min_agreement=1)) == []


def test_the_three_estimators(excerpt, gender):
    pairs = ["she he", "woman man", "mother father"]
    lists = with_pairs(gender, *pairs)
    differences = np.array([difference(excerpt, *pair.split()) for pair in pairs])
    pca, mean, pair = (estimate_subspace(excerpt, lists, name).basis[0] for name in ("pca", "mean", "pair"))
    assert abs(pca @ np.linalg.svd(differences)[2][0]) == approx(1)
    assert_allclose(mean, unit(differences.mean(axis=0)))
    assert_allclose(pair, unit(differences[0]))
    chosen = estimate_subspace(excerpt, lists, "pair", pair=("woman", "man"))
    assert_allclose(chosen.basis[0], unit(differences[1]))


def test_pairs_without_a_header_may_be_written_either_way_round(excerpt, gender):
    ordered = with_pairs(gender, "she he", "woman man", "mother father")
    mixed = with_pairs(gender, "he she", "woman man", "father mother", ordered=False)
    assert_allclose(estimate_subspace(excerpt, mixed).basis, estimate_subspace(excerpt, ordered).basis)


def test_missing_words_are_reported(excerpt, gender):
    subspace = estimate_subspace(excerpt, with_pairs(gender, "she he", "woman mxn"))
    assert subspace.record["missing"] == ["mxn"]
    assert_allclose(subspace.basis[0], unit(difference(excerpt, "she", "he")))


@pytest.mark.parametrize(("attribute", "asked", "count"), [("gender", 3, 3), ("religion", None, 2)])
def test_several_components_are_orthonormal(attribute, asked, count, excerpt, request):
    basis = estimate_subspace(excerpt, request.getfixturevalue(attribute), components=asked).basis
    assert_allclose(basis @ basis.T, np.eye(count), atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"components": 0}, "from 1 to 8, not 0"),
        ({"components": 9}, "span 8 of 50 dimensions"),
        ({"estimator": "mean", "components": 2}, "gives one direction"),
        ({"estimator": "pair", "pair": ("she", "hxe")}, "not in the vocabulary"),
        ({"estimator": "pair", "pair": ("she", "she")}, "found no direction"),
    ],
)
def test_impossible_settings_are_refused(settings, message, excerpt, gender):
    with pytest.raises(InputError, match=message):
        estimate_subspace(excerpt, gender, **settings)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["elle", "il"], "(?s)^(?!.*elle).*none of the definitional sets"),
        (["she", "he"], "already blind to gender"),
    ],
)
def test_a_vocabulary_with_no_direction_is_refused(words, message, gender):
    with pytest.raises(InputError, match=message):
        estimate_subspace(Batch(pa.array(words), np.ones((2, 3), np.float32)), gender)
