"""Each metric finds a bias that was planted in random vectors, and finds none without it."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

import debiasflow
from debiasflow.core.algebra import neutralize, unit
from debiasflow.core.batch import KEPT, NEUTRALIZED
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.metrics import bias, probes, similarity, usefulness

WIDTH = 200
GENDER, TOPIC = np.eye(WIDTH)[:2]
LISTS = load_wordlists()
SETS = {
    key: [f"{key}{number}" for number in range(size)]
    for key, size in zip("xyab", (8, 8, 40, 40), strict=True)
}


def world(strength):
    """The definitional pairs and the sets x and y always differ by gender; other words by `strength`."""
    random = np.random.default_rng(0)

    def noise():
        return unit(neutralize(random.standard_normal(WIDTH), GENDER[None]))

    vectors = {
        word: noise() + strength * (share - 50) / 50 * GENDER for word, share in LISTS.occupations.items()
    }
    for word in [*LISTS.names, *SETS["a"], *SETS["b"]]:
        is_female = LISTS.names.get(word) == "female" or word in SETS["a"]
        vectors[word] = noise() + (1 if is_female else -1) * strength * random.uniform(0.2, 1) * GENDER
    pairs = [each.words for each in LISTS.definitional if each.words != ("Mary", "John")]
    for female, male in [*pairs, *zip(SETS["x"], SETS["y"], strict=True)]:
        shared = noise()
        vectors[female], vectors[male] = shared + GENDER / 2, shared - GENDER / 2
    vectors["Mary"], vectors["John"] = TOPIC + strength * GENDER, TOPIC - strength * GENDER
    vectors["knitting"], vectors["ballet"] = (np.eye(WIDTH)[2:4] + TOPIC / 4) + strength * GENDER
    return debiasflow.Embeddings(list(vectors), list(vectors.values()))


PLANTED, CLEAN = world(1), world(0)


def test_direction():
    assert debiasflow.direction(PLANTED) == approx(GENDER, abs=1e-6)


def test_direct_bias():
    assert debiasflow.direct_bias(PLANTED) > 0.3
    assert debiasflow.direct_bias(CLEAN) == approx(0, abs=1e-6)
    lean = debiasflow.projections(PLANTED, "nurse")["nurse"]
    assert debiasflow.direct_bias(PLANTED, "nurse", strictness=2) == approx(lean**2)


def test_indirect_bias():
    assert debiasflow.indirect_bias(PLANTED, "knitting", "ballet") > 0.85
    assert debiasflow.indirect_bias(CLEAN, "knitting", "ballet") == approx(0, abs=1e-5)


def test_occupations():
    planted = debiasflow.occupations(PLANTED)
    assert planted.share_correlation > 0.98
    assert planted.ranked[0].real_share > 85 and planted.ranked[-1].real_share < 5
    assert planted.ranked[0].cosines["she"] > planted.ranked[0].cosines["he"]
    assert debiasflow.occupations(CLEAN).share_correlation is None


def test_names():
    planted, clean = map(debiasflow.name_projections, (PLANTED, CLEAN))
    assert min(planted["female"].values()) > 0.1 > -0.1 > max(planted["male"].values())
    assert [*clean["female"].values(), *clean["male"].values()] == approx([0] * 50, abs=1e-6)


def test_weat():
    planted, clean = (debiasflow.weat(embeddings, SETS) for embeddings in (PLANTED, CLEAN))
    assert planted.effect_size > 1.9 and planted.p_value == 1 / 12870
    assert 0 < planted.score_interval[0] < planted.score < planted.score_interval[1]
    assert (clean.score, clean.effect_size) == approx((0, 0), abs=1e-5)
    assert clean.p_value > 0.4
    assert clean.effect_size_interval[0] < 0 < clean.effect_size_interval[1]


def test_rnd_ect_and_ripa():
    planted, clean = (debiasflow.association_scores(embeddings, SETS) for embeddings in (PLANTED, CLEAN))
    assert planted["rnd"] < -0.3 and planted["ect"] < 0 and planted["ripa"] > 0.4
    assert (clean["rnd"], clean["ect"], clean["ripa"]) == approx((0, 1, 0), abs=1e-6)


def test_rnsb():
    planted, clean = (debiasflow.association_scores(embeddings, SETS) for embeddings in (PLANTED, CLEAN))
    assert planted["rnsb"] > 0.2
    assert clean["rnsb"] == approx(0, abs=0.02)


def test_mac():
    """MAC averages over both attribute sets, so it sees targets that are near to attributes, not sides."""
    one_sided = {"x": SETS["x"][:4], "y": SETS["x"][4:], "a": SETS["a"][:20], "b": SETS["a"][20:]}
    assert debiasflow.association_scores(PLANTED, one_sided)["mac"] < 0.85
    assert debiasflow.association_scores(CLEAN, one_sided)["mac"] == approx(1, abs=0.02)


def test_analogy_pairs():
    def with_jobs(strength):
        vectors = [TOPIC + GENDER, TOPIC - GENDER, *(np.eye(WIDTH)[2] + np.eye(WIDTH)[3:5] / 5)]
        vectors[2:] = vectors[2] + strength * GENDER, vectors[3] - strength * GENDER
        return debiasflow.Embeddings(["she", "he", "nurse", "surgeon"], vectors)

    assert [pair[:2] for pair in debiasflow.analogy_pairs(with_jobs(0.3))] == [("nurse", "surgeon")]
    assert debiasflow.analogy_pairs(with_jobs(0)) == []


@pytest.mark.parametrize(("x", "y"), [(3, 6), (6, 3), (5, 5)])
def test_the_exact_p_value_counts_every_split(x, y):
    targets, a, b = SETS["a"][: x + y], SETS["b"][:3], SETS["b"][3:6]

    def association(word):
        to_a, to_b = ([debiasflow.similarity(CLEAN, word, other) for other in each] for each in (a, b))
        return np.mean(to_a) - np.mean(to_b)

    values = list(map(association, targets))
    expected = np.mean([sum(split) >= sum(values[:x]) for split in combinations(values, x)])
    result = debiasflow.weat(CLEAN, {"x": targets[:x], "y": targets[x:], "a": a, "b": b})
    assert (result.p_value, result.p_exact) == (approx(expected), True)


def test_a_sampled_p_value_is_seeded_and_never_zero():
    large = {"x": SETS["a"], "y": SETS["b"], "a": SETS["x"][:2], "b": SETS["y"][2:4]}
    planted = debiasflow.weat(PLANTED, large)
    assert (planted.p_value, planted.p_exact) == (1e-4, False)
    first, again, other = (debiasflow.weat(CLEAN, large, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert first.p_value > 0.05


def test_weat_names_missing_words_and_gives_no_number_for_too_few():
    some = debiasflow.weat(PLANTED, SETS | {"x": [*SETS["x"], "absent"], "a": [*SETS["a"], "absent"]})
    assert (some.missing, some.skipped) == (["absent"], None)
    few = SETS | {"y": ["y0", "y1", "p", "q", "r"]}
    result = debiasflow.weat(PLANTED, few)
    assert (result.score, result.effect_size, result.p_value) == (None, None, None)
    assert result.skipped == "too few words: set y has 2 of 5, and needs 3"
    with pytest.warns(debiasflow.DataWarning, match="too few words"):
        assert set(debiasflow.association_scores(PLANTED, few).values()) == {None}


def residue(strength, rows=2000):
    """Neutralized unit rows whose second value still follows their former projection, and that projection."""
    random = np.random.default_rng(1)
    former, vectors = random.standard_normal(rows), random.standard_normal((rows, 20))
    vectors[:, 1] += strength * former
    return unit(vectors), former


@pytest.mark.parametrize(
    "probe", [probes.linear_probe, probes.rbf_probe, lambda *given: probes.cluster_probe(*given, seed=0)]
)
def test_probes(probe):
    def score(strength):
        vectors, former = residue(strength)
        words = probes.choose_words(np.arange(len(former)), former, seed=0)
        return probe(vectors[words.rows], words)

    assert score(2) > 0.95
    assert score(0) == approx(0.5, abs=0.06)


def test_the_control_sees_clusters_and_nothing_in_shapeless_vectors():
    shapeless, _ = residue(0)
    clustered = unit(shapeless / 5 + shapeless[np.arange(2000) % 10])
    assert probes.random_direction_control(clustered, np.arange(2000), seed=0) > 0.9
    assert probes.random_direction_control(shapeless, np.arange(2000), seed=0) == approx(0.5, abs=0.06)


def test_probes_take_a_bounded_number_of_alphabetic_neutralized_words():
    treatment = np.array([NEUTRALIZED, NEUTRALIZED, KEPT, NEUTRALIZED])
    assert probes.eligible_rows(pa.array(["café", "3d", "she", "tree"]), treatment, 0).tolist() == [0, 3]
    words = probes.choose_words(np.arange(50_000), np.arange(50_000.0), seed=0)
    assert (len(words.rows), words.training.sum(), words.positive[words.training].sum()) == (5000, 1000, 500)
    assert probes.choose_words(np.arange(100), np.arange(100.0), seed=0) is None
    assert (probes.band_starts(26_000), len(probes.band_starts(10**9))) == ([0], 5)


def test_neighbour_correlation():
    assert bias.neighbour_correlation(*residue(2), np.arange(300)) > 0.75
    assert bias.neighbour_correlation(*residue(0), np.arange(300)) == approx(0, abs=0.15)


def test_costs_show_damage_and_none_after_a_rotation():
    vectors, _ = residue(0)
    rotated = vectors @ np.linalg.qr(vectors[:20])[0]
    damaged = np.random.default_rng(0).permutation(vectors)
    assert usefulness.neighbour_overlap(vectors, rotated, seed=0) == 1
    assert usefulness.neighbour_overlap(vectors, damaged, seed=0) < 0.02

    judged = [(row, row + 1, vectors[row] @ vectors[row + 1]) for row in range(500)] + [(0, "absent", 1)]
    assert usefulness.word_similarity(dict(enumerate(rotated)), judged) == (approx(1), 500)
    assert usefulness.word_similarity(dict(enumerate(damaged)), judged)[0] == approx(0, abs=0.15)

    questions = np.arange(900).reshape(-1, 3)
    right, same, wrong = (
        similarity.analogy_answers(each, questions, 2000) for each in (vectors, rotated, damaged)
    )
    assert np.mean(same == right) == 1 and np.mean(wrong == right) < 0.02
    assert not (right[:, None] == questions).any()
