import numpy as np
from pytest import approx

from debiasflow.core.algebra import unit
from debiasflow.metrics.specific import MIN_SEEDS, specificity

BASIS = np.eye(30)[:1]


def test_planted_words_score_highest_though_only_half_are_seeds():
    vectors = np.random.default_rng(0).standard_normal((25_000, 30), dtype=np.float32)
    vectors[:40, 0] += 15
    scores = specificity(unit(vectors), np.arange(len(vectors)) < 20, 0, BASIS)
    assert set(np.argsort(-scores)[:40]) == set(range(40))
    assert (scores[:20].mean(), scores.mean()) == approx((1, 0), abs=0.01)


def test_too_few_seeds_or_no_spread_give_no_scores(glove):
    rows = np.arange(100)
    assert specificity(unit(glove.vectors[:100, :30]), rows < MIN_SEEDS - 1, 0, BASIS) is None
    assert specificity(unit(glove.vectors[:100, :30]), rows >= 0, 0, BASIS) is None
    assert specificity(np.zeros((100, 30), np.float32), rows < 50, 0, BASIS) is None


def test_words_at_both_ends_of_the_direction_are_found():
    vectors = np.random.default_rng(0).standard_normal((2_000, 30), dtype=np.float32)
    vectors[:40, 0] += np.tile([15, -15], 20)
    vectors[:40, 1] += 2
    scores = specificity(unit(vectors), np.arange(2_000) < 20, 0, BASIS)
    assert (np.argsort(-scores)[:40] < 40).sum() > 25
