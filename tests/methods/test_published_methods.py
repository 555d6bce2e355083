"""Each method against its paper's own formula, written out the slow way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from debiasflow.core.algebra import lengths, neutralize, unit
from debiasflow.core.errors import InputError
from debiasflow.methods.sampling import extremes
from debiasflow.methods.subspace import estimate_subspace
from debiasflow.metrics.probes import choose_words, cluster_probe, linear_probe


def neutral_words(fitted):
    return unit(fitted.training.source.vectors[fitted.training.neutral]).astype(np.float64)


def probe_words(fitted):
    rows = np.flatnonzero(fitted.training.neutral)
    return choose_words(rows, fitted.result.columns["source_projection"][rows], 0)


@pytest.mark.parametrize("attribute", ["gender", "religion"])
def test_soft_minimizes_the_papers_objective(attribute, fit, excerpt, request):
    lists = request.getfixturevalue(attribute)
    basis = estimate_subspace(excerpt, lists).basis
    fitted = fit("soft", excerpt.read(0, 700), lists, basis=basis)
    words = neutral_words(fitted)

    def objective(matrix):
        moved = words @ matrix
        bias = ((moved @ (basis @ matrix).T) ** 2).sum(axis=1).mean()
        return ((moved @ moved.T - words @ words.T) ** 2).mean() + 0.2 * bias

    best = fitted.eraser.matrix.astype(np.float64)
    assert objective(best) < objective(np.eye(50)) / 3
    for step in np.random.default_rng(0).normal(0, 1e-4, (10, 50, 50)):
        assert min(objective(best + step), objective(best - step)) > objective(best)


def test_a_larger_lambda_leaves_less_projection(fit, excerpt, gender):
    remaining = []
    for weight in (0.01, 0.2, 5, 1000):
        fitted = fit("soft", excerpt, gender, options={"lambda": weight})
        remaining.append(
            np.abs(fitted.result.vectors[fitted.training.neutral] @ fitted.training.basis.T).mean()
        )
    assert remaining == sorted(remaining, reverse=True)


def test_double_hard_removes_the_subspace_and_one_principal_component(fit_once):
    fitted = fit_once("double-hard")
    components = PCA(20, svd_solver="full").fit(neutral_words(fitted)).components_
    reach = np.abs(fitted.result.vectors[fitted.training.neutral] @ components.T).max(axis=0)
    assert (reach < 1e-3).sum() == 1


def test_double_hard_mixes_the_most_biased_words_better_than_hard(fit, word2vec, gender):
    hard, double = (fit(name, word2vec, gender) for name in ("hard", "double-hard"))
    words = probe_words(hard)
    before, after = (cluster_probe(fitted.result.vectors[words.rows], words, 0) for fitted in (hard, double))
    assert after < before - 0.05


def test_half_sibling_is_the_residual_of_the_papers_ridge_regression(fit, excerpt, gender):
    fitted = fit("half-sibling", excerpt, gender, options={"alpha": 0.05})
    listed = unit(excerpt.vectors[~fitted.training.neutral]).astype(np.float64).T
    words, count = neutral_words(fitted)[:200].T, listed.shape[1]
    weights = np.linalg.solve(listed.T @ listed + 0.05 * count * np.eye(count), listed.T @ words)
    expected = unit((words - listed @ weights).T)
    assert_allclose(fitted.result.vectors[fitted.training.neutral][:200], expected, atol=1e-5)


def test_each_round_of_inlp_removes_a_dimension_until_a_classifier_fails(fit, excerpt, gender):
    accuracy = {}
    for rounds in (1, 6):
        fitted = fit("inlp", excerpt, gender, options={"rounds": rounds})
        biased, sides = extremes(neutral_words(fitted), fitted.training.basis[0], 2500)
        erased = fitted.eraser(biased)
        assert np.linalg.matrix_rank(erased, tol=1e-3) == 50 - rounds
        accuracy[rounds] = LogisticRegression().fit(erased, sides).score(erased, sides)
    assert accuracy[6] < 0.55 < accuracy[1]


def test_inlp_refuses_to_remove_every_dimension(fit, excerpt, gender):
    with pytest.raises(InputError, match="one of the 50 dimensions"):
        fit("inlp", excerpt, gender, options={"rounds": 50})


@pytest.mark.parametrize("attribute", ["gender", "religion"])
def test_leace_is_the_papers_whitened_projection(attribute, fit, excerpt, request):
    fitted = fit("leace", excerpt, request.getfixturevalue(attribute))
    words = neutral_words(fitted)
    centred = words - words.mean(axis=0)
    covariance = np.cov(words.T)
    whiten = np.linalg.inv(sqrtm(covariance))
    cross = whiten @ covariance @ fitted.training.basis.T
    expected = words - centred @ (np.linalg.inv(whiten) @ cross @ np.linalg.pinv(cross) @ whiten).T
    assert_allclose(fitted.eraser(words), expected, atol=1e-5)


def test_a_linear_probe_succeeds_before_leace_and_fails_after(fit_once, excerpt):
    fitted = fit_once("leace")
    words = probe_words(fitted)
    assert linear_probe(unit(excerpt.vectors[words.rows]), words) > 0.99
    assert linear_probe(fitted.result.vectors[words.rows], words) < 0.56


def test_leace_learns_from_the_rows_it_is_given(fit, excerpt, gender):
    basis = estimate_subspace(excerpt, gender).basis
    limited = fit("leace", excerpt, gender, options={"rows": 3000}, basis=basis)
    assert_allclose(
        limited.result.vectors[:3000],
        fit("leace", excerpt.read(0, 3000), gender, basis=basis).result.vectors,
        atol=1e-6,
    )


def test_hard_is_the_papers_neutralization(fit_once):
    fitted = fit_once("hard")
    rest = neutralize(neutral_words(fitted), fitted.training.basis)
    assert_allclose(fitted.result.vectors[fitted.training.neutral], rest / lengths(rest)[:, None], atol=1e-6)
