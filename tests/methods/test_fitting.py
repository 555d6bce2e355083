"""Which words are kept and equalized, in cased vocabularies and with phrases."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from debiasflow.core.algebra import lengths
from debiasflow.core.batch import TREATMENTS, Batch
from debiasflow.io.lists.types import WordSet

AXIS = np.eye(4)[:1]


@pytest.fixture
def hard(fit, gender):
    """Hard debiasing of words that are given with their lean along the axis."""

    def run(leans, specific=(), pairs=(), ordered=True):
        vectors = np.random.default_rng(0).normal(size=(len(leans), 4)).astype(np.float32)
        vectors[:, 0] = list(leans.values())
        vectors[[lean is None for lean in leans.values()]] = 0
        lists = replace(gender, specific=list(specific), equalize=[WordSet(pair, ordered) for pair in pairs])
        return fit("hard", Batch(pa.array(list(leans)), vectors), lists, basis=AXIS)

    return run


def treatments(fitted):
    return [TREATMENTS[code] for code in fitted.result.columns["treatment"]]


def sets(fitted):
    return [word_set.words for word_set in fitted.transform.overrides.equalized]


def test_each_casing_of_a_pair_is_equalized_on_its_own(hard):
    fitted = hard({"she": 1, "he": -1, "She": 2, "He": -1, "SHE": 1, "HE": -3}, pairs=[("she", "he")])
    assert sets(fitted) == [["she", "he"], ["She", "He"], ["SHE", "HE"]]
    assert_allclose(fitted.result.vectors[::2], fitted.result.vectors[1::2] * [-1, 1, 1, 1], atol=1e-6)


def test_a_casing_without_its_partner_is_kept(hard):
    fitted = hard({"she": 1, "he": -1, "HE": -1, "hE": -1}, pairs=[("she", "he")])
    assert treatments(fitted) == ["equalized", "equalized", "kept", "neutralized"]


def test_a_capitalized_entry_falls_back_to_lower_case_only_when_absent(hard):
    assert treatments(hard({"Will": -1, "will": 1, "mary": 1}, ["Will", "Mary"])) == [
        "kept",
        "neutralized",
        "kept",
    ]


@pytest.mark.parametrize("in_vocabulary", " _")
@pytest.mark.parametrize("on_list", " _")
def test_a_phrase_matches_with_spaces_or_underscores(on_list, in_vocabulary, hard):
    words = ["ex wife", "ex husband", "Ex Wife", "Ex Husband", "best man"]
    listed = [word.replace(" ", on_list) for word in words]
    leans = {word.replace(" ", in_vocabulary): (-1) ** index for index, word in enumerate(words)}
    assert treatments(hard(leans, listed[4:], [tuple(listed[:2])])) == ["equalized"] * 4 + ["kept"]


@pytest.mark.parametrize(("ordered", "side"), [(True, 1), (False, -1)])
def test_columns_overrule_the_data_and_a_list_without_them_follows_it(ordered, side, hard):
    fitted = hard({"female": -2, "male": 2}, pairs=[("female", "male")], ordered=ordered)
    assert np.sign(fitted.result.vectors[:, 0]).tolist() == [side, -side]
    assert fitted.transform.overrides.equalized[0].overruled == ordered


def test_a_pair_with_a_zero_or_missing_member_is_kept(hard):
    fitted = hard({"queen": 1, "king": None, "aunt": 1}, pairs=[("queen", "king"), ("aunt", "uncle")])
    assert treatments(fitted) == ["kept"] * 3


def test_a_listed_word_that_the_source_lacks_is_kept_as_a_new_vector(hard):
    transform = hard({"nurse": 1}, ["duchess"]).transform
    new = transform.apply(Batch(pa.array(["Duchess", "pilot"]), np.ones((2, 4), np.float32)))
    assert new.vectors[:, 0].tolist() == [0.5, 0]


def test_restored_lengths_are_the_sources_and_a_pair_shares_its_mean(hard):
    fitted = hard({"she": 5, "he": -1, "nurse": 2}, pairs=[("she", "he")])
    she, he, nurse = lengths(fitted.training.source.vectors)
    restored = fitted.transform.overrides.restore_lengths(fitted.result)
    assert_allclose(lengths(restored.vectors), [(she + he) / 2, (she + he) / 2, nurse], rtol=1e-6)
