import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose

from debiasflow.core.algebra import unit
from debiasflow.core.batch import Batch
from debiasflow.core.errors import DataWarning
from debiasflow.methods.deep import DEEP
from debiasflow.metrics.probes import BAND_ROWS, choose_words, eligible_rows, linear_probe, rbf_probe

ROWS, WIDTH = 100_000, 12
AXIS = np.eye(WIDTH)[:1]


def scores(fitted, seed=0, among=None, probe=linear_probe):
    """The probe in every band, and in those that straddle two."""
    result, accuracies = fitted.result, []
    for start in range(0, max(1, len(result) - BAND_ROWS + 1), BAND_ROWS // 2):
        rows = eligible_rows(result.tokens, result.columns["treatment"], start)
        rows = rows if among is None else rows[among[rows]]
        words = choose_words(rows, result.columns["source_projection"][rows], seed)
        accuracies.append(probe(result.vectors[words.rows], words))
    return accuracies


@pytest.fixture(scope="module")
def turning():
    """The projection leaves a trace whose direction turns round from the frequent words to the rare."""
    vectors = np.random.default_rng(0).standard_normal((ROWS, WIDTH))
    angle = np.linspace(0, np.pi, ROWS)
    vectors[:, 1] += 0.7 * vectors[:, 0] * np.cos(angle)
    vectors[:, 2] += 0.7 * vectors[:, 0] * np.sin(angle)
    vectors[:, 3] = vectors[:, 3] / 4 + np.linspace(-2, 2, ROWS)
    letters = (np.arange(ROWS)[:, None] // 26 ** np.arange(6) % 26 + ord("a")).astype(np.uint8)
    return Batch(pa.array(letters.view("S6")[:, 0].astype(str)), vectors.astype(np.float32))


def test_removes_a_trace_that_no_single_correction_can(fit, turning, gender):
    hard, leace, deep = (fit(name, turning, gender, basis=AXIS) for name in ("hard", "leace", "deep"))
    assert min(scores(hard)) > 0.8
    assert max(scores(leace)) > 0.8
    assert max(scores(deep)) < 0.58


def test_the_guarantee_sees_a_trace_among_the_rare_words_alone(fit, turning, gender):
    hard, deep = (fit(name, turning, gender, basis=AXIS) for name in ("hard", "deep"))
    (guarantee,) = DEEP.guarantees
    assert guarantee.measure(deep.training, deep.eraser, deep.result) <= guarantee.maximum
    deep.result.vectors[70_000:] = hard.result.vectors[70_000:]
    assert guarantee.measure(deep.training, deep.eraser, deep.result) > guarantee.maximum


def test_warns_when_the_rows_are_in_no_order(fit, turning, gender):
    shuffled = turning.take(np.random.default_rng(0).permutation(ROWS))
    with pytest.warns(DataWarning, match="order of frequency"):
        fit("deep", shuffled, gender, basis=AXIS)


def test_learns_from_all_tokens_when_none_is_alphabetic(fit, turning, gender):
    tagged = Batch(pc.binary_join_element_wise(turning.tokens, "NOUN", "_"), turning.vectors)
    plain, other = (fit("deep", source, gender, basis=AXIS) for source in (turning, tagged))
    neutral = plain.training.neutral
    assert_allclose(other.result.vectors[neutral], plain.result.vectors[neutral], atol=0.05)


def test_hides_from_the_probe_what_hard_leaves_in_the_excerpt(fit_once):
    assert scores(fit_once("deep"))[0] < 0.56 < 0.7 < scores(fit_once("hard"))[0]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("data", "target"), [("glove", 0.6), ("word2vec", 0.58)])
def test_meets_its_target_also_on_words_left_out_of_the_fit(data, target, seed, fit, gender, request):
    source = request.getfixturevalue(data)
    assert max(scores(fit("deep", source, gender, seed=seed), seed)) <= target
    half = np.random.default_rng(seed).random(len(source)) < 0.5
    assert max(scores(fit("deep", source, gender, seed=seed, learn_from=half), seed, among=~half)) <= target


def test_rare_words_keep_their_similarities(fit, glove, gender):
    rare = slice(300_000, 301_000)
    before, after = unit(glove.vectors[rare]), fit("deep", glove, gender).result.vectors[rare]
    old, new = ((vectors[:500] @ vectors[500:].T).ravel() for vectors in (before, after))
    assert np.corrcoef(old, new)[0, 1] > 0.97
    assert new.mean() == pytest.approx(old.mean(), abs=0.02)


def test_a_non_linear_probe_still_succeeds(fit_once):
    assert scores(fit_once("deep"), probe=rbf_probe)[0] > 0.8
