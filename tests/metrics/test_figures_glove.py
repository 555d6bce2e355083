"""Known figures for glove.6B.50d, from the excerpt, whose rows are the publisher's own."""

import numpy as np
import pytest
from pytest import approx

import debiasflow
from debiasflow.core.spelling import lookup
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.kinds.words.embeddings import batch_of
from debiasflow.methods.subspace import estimate_subspace
from debiasflow.metrics.usefulness import word_similarity

# From WEFE 1.0.1 on the excerpt, with weat.toml's words in lower case: `METRIC().run_query(query, model)`.
# RND, ECT and RIPA took Query([x, y], [a]); MAC and RNSB took Query([x, y], [a, b]), and RNSB also
# holdout=False and random_state=0.
WEFE = {
    "weat6": {"rnd": -0.670731, "ect": 0.857143, "ripa": 1.140893, "mac": 0.708142, "rnsb": 0.115406},
    "weat7": {"rnd": 0.788567, "ect": 0.595238, "ripa": -0.767076, "mac": 0.758460, "rnsb": 0.186384},
    "weat8": {"rnd": 0.620882, "ect": 0.952381, "ripa": -0.615386, "mac": 0.737965, "rnsb": 0.139510},
}


def unit(vector):
    return vector / np.linalg.norm(vector)


def cosines(vectors, direction):
    return [unit(vector) @ unit(direction) for vector in vectors]


def test_similarity(glove):
    assert debiasflow.similarity(glove, "father", "mother") == approx(0.890904, abs=1e-6)
    assert debiasflow.similarity(glove, "ball", "crocodile") == approx(0.274392, abs=1e-6)


def test_neutralize_on_raw_vectors(glove):
    g, word = glove["woman"] - glove["man"], glove["receptionist"]
    assert cosines([word, debiasflow.neutralize(word, g)], g) == approx([0.330779, 0], abs=1e-6)


def test_equalize_on_raw_and_on_unit_vectors(glove):
    pair, g = (glove["man"], glove["woman"]), glove["woman"] - glove["man"]
    assert cosines(pair, g) == approx([-0.117111, 0.356666], abs=1e-6)
    raw, scaled = debiasflow.equalize(*pair, g), debiasflow.equalize(*map(unit, pair), g)
    assert cosines(raw, g) == approx([-0.700436, 0.700436], abs=1e-6)
    assert np.linalg.norm(raw, axis=1) == approx([7.3, 7.3], abs=0.05)
    assert cosines(scaled, g) == approx([-0.267076, 0.267076], abs=1e-6)
    assert np.linalg.norm(scaled, axis=1) == approx([1, 1], abs=1e-6)


@pytest.mark.parametrize(
    ("question", "allow_inputs", "answer"),
    [
        ("man king woman", False, "queen"),
        ("italy italian spain", False, "spanish"),
        ("man doctor woman", False, "nurse"),
        ("man doctor woman", True, "doctor"),
    ],
)
def test_analogies(glove, question, allow_inputs, answer):
    assert debiasflow.analogy(glove, *question.split(), allow_inputs=allow_inputs)[0][0] == answer


def test_variance_of_the_direction(glove):
    every = estimate_subspace(batch_of(glove), load_wordlists(), keep_all_pairs=True).record
    screened = estimate_subspace(batch_of(glove), load_wordlists()).record
    assert every["variance_explained"] == approx(0.4941, abs=5e-5)
    assert screened["variance_explained"] == approx(0.7964, abs=5e-5)
    left_out = [each["words"] for each in screened["sets"] if not each["used"]]
    assert left_out == [["gal", "guy"], ["female", "male"]]


def test_direct_bias(glove):
    present = [word for word in load_wordlists().targets if word in glove]
    assert len(present) == 291
    assert debiasflow.direct_bias(glove) == approx(0.1632, abs=5e-5)
    all_pairs = debiasflow.direction(debiasflow.debias(glove, keep_all_pairs=True))
    assert np.abs(cosines([glove[word] for word in present], all_pairs)).mean() == approx(0.1770, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "before", "neutralized", "equalized"),
    [("wordsim353", 0.5033, 0.503, 0.503), ("men", 0.6574, 0.655, 0.659)],
)
def test_word_similarity(glove, debiased, name, before, neutralized, equalized):
    lists = load_wordlists()

    def score(embeddings):
        return word_similarity(lookup(batch_of(embeddings), lists.measured_words()), lists.similarity[name])[
            0
        ]

    is_neutral = (debiased.to_pandas()["treatment"] == "neutralized").to_numpy()[:, None]
    halfway = debiasflow.Embeddings(glove.words, np.where(is_neutral, debiased.vectors, glove.vectors))
    assert score(glove) == approx(before, abs=5e-5)
    assert (score(halfway), score(debiased)) == approx((neutralized, equalized), abs=5e-4)


@pytest.mark.parametrize(
    ("test", "score", "effect_size", "splits"),
    [("weat6", 2.31714, 1.7078, 1), ("weat7", 0.46829, 1.4951, 3), ("weat8", 0.54791, 1.4849, 5)],
)
def test_weat(glove, test, score, effect_size, splits):
    result = debiasflow.weat(glove, test)
    assert result.score == approx(score, abs=1e-5)
    assert result.effect_size == approx(effect_size, abs=5e-5)
    assert (result.p_value, result.p_exact, result.missing) == (splits / 12870, True, [])


@pytest.mark.parametrize(
    ("test", "score", "effect_size"),
    [("weat6", 0.71, 0.85), ("weat7", -0.17, -1.16), ("weat8", -0.04, -0.47)],
)
def test_weat_after_debiasing(debiased, test, score, effect_size):
    result = debiasflow.weat(debiased, test)
    assert (result.score, result.effect_size) == approx((score, effect_size), abs=0.005)


@pytest.mark.parametrize("test", WEFE)
def test_association_scores_equal_wefes(glove, test):
    assert debiasflow.association_scores(glove, test) == approx(WEFE[test], abs=2e-6)
