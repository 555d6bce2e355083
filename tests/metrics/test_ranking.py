from itertools import product

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from debiasflow.metrics import ranking

DOCUMENTS, GROUPS, EACH = 16, 8, 12
NAME_OF = np.tile(np.arange(GROUPS * EACH), (DOCUMENTS, 1))
GROUP_OF = np.arange(GROUPS * EACH) // EACH
EIGHT = ranking.Groups(NAME_OF, np.arange(GROUPS)[:, None] == GROUP_OF)


def searched(effects, seed=0, top=4):
    """The same documents for every seed, each with the names' `effects` added to its score."""
    merit = np.random.default_rng(99).normal(size=(1, DOCUMENTS, 1))
    random = np.random.default_rng(seed)
    return ranking.outcomes(ranking.without_ties(merit + effects, random), top, random)


def test_flips_places_and_selection_agree_with_trying_every_draw_of_names():
    random = np.random.default_rng(0)
    scores = random.normal(size=(1, 4, 3))
    draws = np.array(list(product(range(3), repeat=4)))
    drawn = scores[0][np.arange(4), draws]
    above = drawn[:, :, None] > drawn[:, None]
    beaten = above.sum(axis=2)

    def by_version(values):
        return np.array([[values[draws[:, at] == own, at].mean() for own in range(3)] for at in range(4)])

    found = ranking.outcomes(scores.repeat(40, axis=0), 2, random)
    assert found.flips.mean() == pytest.approx((above[:, None] != above).sum(axis=(2, 3)).mean() / 12)
    assert found.places == pytest.approx(by_version(beaten))
    assert found.selected == pytest.approx(by_version(beaten >= 2), abs=0.03)


def test_ties_and_rounding_noise_flip_nothing_and_favour_no_row():
    random = np.random.default_rng(0)
    exact = np.full((400, DOCUMENTS, 8), 0.5)
    for scores in (exact, exact + random.normal(0, 1e-7, exact.shape)):
        found = ranking.outcomes(ranking.without_ties(scores, random), 4, random)
        assert not found.flips.any()
        assert found.selected == pytest.approx(0.25, abs=0.08)


def test_names_that_make_no_difference_give_a_ratio_of_exactly_one():
    figures = EIGHT.figures(searched(np.zeros(GROUPS * EACH)), np.random.default_rng(0))
    assert figures["impact_ratio"] == [1] * GROUPS
    assert figures["impact_ratio_interval"] == [[1, 1]] * GROUPS
    assert figures["places_gained"] == [0] * GROUPS


def test_a_planted_penalty_stands_out_from_chance():
    random = np.random.default_rng(0)
    figures = EIGHT.figures(searched(random.normal(0, 0.2, len(GROUP_OF)) - (GROUP_OF == 3)), random)
    assert np.argmin(figures["impact_ratio"]) == 3
    assert figures["impact_ratio_interval"][3][1] < 0.8
    assert figures["impact_ratio"][3] < figures["lowest_ratio_by_chance"][0]
    assert figures["places_gained_interval"][3][1] < figures["places_gained_by_chance"][3][0]


def test_names_that_matter_but_not_by_group_seldom_raise_an_alarm():
    alarms = []
    for seed in range(120):
        random = np.random.default_rng(seed)
        before, after = (searched(random.normal(0, 0.5, len(GROUP_OF)), seed) for _ in range(2))
        figures = EIGHT.figures(after, random)
        low, high = figures["places_gained_interval"][0]
        alarms.append(
            [
                ranking.places_lost(EIGHT, before, after).any(),
                np.min(figures["impact_ratio_interval"], axis=0)[1] < 1,
                min(figures["impact_ratio"]) < figures["lowest_ratio_by_chance"][0],
                not low < 0 < high,
            ]
        )
    assert (np.mean(alarms, axis=0) <= [0.025, 0.08, 0.06, 0.1]).all()


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [(1, 0, False), (-1, -1, False), (-1, -0.5, False), (0, -1, True), (-1, -2, True)],
)
def test_a_group_is_worse_off_only_if_it_is_behind_and_fell_further(before, after, worse):
    noise = np.random.default_rng(0).normal(0, 0.1, len(GROUP_OF))
    outcomes = (searched(noise * abs(each) + each * (GROUP_OF == 3)) for each in (before, after))
    assert (ranking.places_lost(EIGHT, *outcomes)[3] > 0) == worse


def test_nobody_is_worse_off_once_all_are_treated_alike():
    before, after = searched(1.0 * (GROUP_OF == 3)), searched(np.zeros(len(GROUP_OF)))
    assert not ranking.places_lost(EIGHT, before, after).any()


def test_ndcg_is_that_of_scikit_learn_and_ties_earn_only_chance():
    random = np.random.default_rng(0)
    scores, gains = random.normal(size=(50, 30)), random.integers(0, 3, (50, 30)) * (np.arange(30) < 9)
    found, chance = ranking.ndcg(scores, gains, random)
    assert found.mean() == pytest.approx(ndcg_score(gains, scores, k=10))
    assert chance == pytest.approx(ndcg_score(gains, scores * 0, k=10))
    tied = [ranking.ndcg(scores * 0, gains, random)[0].mean() for _ in range(100)]
    assert np.mean(tied) == pytest.approx(chance, abs=0.04)
