"""LEACE on arrays, and its form within labels."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from debiasflow.core.errors import InputError
from debiasflow.methods.leace import leace, leace_from_moments, one_hot
from debiasflow.methods.moments import Spread
from support.records import people


def group_distance(x, groups):
    means = np.array([x[groups == each].mean(axis=0, dtype=np.float64) for each in np.unique(groups)])
    return np.abs(means - means[0]).max()


@pytest.mark.parametrize("rows", [12, 40, 2_000])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_groups_means_become_equal_and_new_rows_stay_small(rows, kind):
    x, groups, _ = people(rows, width=64, groups=3)
    eraser = leace(x.astype(kind), one_hot(groups, 3))
    assert eraser.directions.shape == (2, 64)
    assert eraser(x.astype(kind)).dtype == kind
    assert group_distance(eraser(x), groups) < 1e-5
    new = people(500, width=64, groups=3, seed=1)[0]
    assert eraser(new).var(axis=0).sum() < 1.1 * new.var(axis=0).sum()
    np.testing.assert_allclose(eraser(new), new @ eraser.matrix + eraser.offset, atol=1e-4)


def test_it_is_the_papers_formula_when_rows_are_many():
    x, groups, _ = people(50_000, width=6)
    z = np.column_stack([groups, 1e6 + 1e3 * x[:, 0] ** 3])
    joint = np.cov(np.column_stack([x, z]).T)
    values, axes = np.linalg.eigh(joint[:6, :6])
    whiten = axes / np.sqrt(values) @ axes.T
    cross = whiten @ joint[:6, 6:]
    expected = np.eye(6) - np.linalg.inv(whiten) @ cross @ np.linalg.pinv(cross) @ whiten
    np.testing.assert_allclose(leace(x, z).matrix, expected.T, atol=2e-3)


@pytest.mark.slow  # it imports PyTorch
@pytest.mark.parametrize("rows", [30, 1_000])
def test_it_agrees_with_concept_erasure(rows):
    theirs, torch = pytest.importorskip("concept_erasure"), pytest.importorskip("torch")
    x, groups, _ = people(rows, width=48, groups=3)
    x, z = torch.tensor(x).double(), torch.tensor(one_hot(groups, 3)).double()
    np.testing.assert_allclose(
        leace(x.numpy(), z.numpy())(x.numpy()), theirs.LeaceEraser.fit(x, z)(x), atol=1e-8
    )


def test_batches_add_up_even_far_from_the_origin():
    x, groups, labels = people(900)
    x, z, y = x + 1_000, one_hot(groups, 2), one_hot(labels, 2)
    pieces = [Spread.of(x[rows], z[rows], y[rows]) for rows in np.split(np.argsort(groups), [0, 1, 400])]
    eraser = leace_from_moments(sum(pieces[1:], pieces[0]), x.shape[1], 2)
    np.testing.assert_allclose(eraser.matrix, leace(x.astype(float), z, y).matrix, atol=1e-3)


def test_within_labels_it_evens_the_rates_that_plain_erasure_does_not():
    x, groups, labels = people(3_000)
    new, new_groups, new_labels = people(20_000, seed=1)

    def rates(vectors):
        right = LogisticRegression().fit(vectors, new_labels).predict(vectors) == new_labels
        return np.array(
            [[right[(new_labels == y) & (new_groups == z)].mean() for z in (0, 1)] for y in (0, 1)]
        )

    z = one_hot(groups, 2)
    before, plain, within = rates(new), rates(leace(x, z)(new)), rates(leace(x, z, one_hot(labels, 2))(new))
    assert np.ptp(before, axis=1).min() > 0.2
    assert np.ptp(plain, axis=1).min() > 0.1
    assert np.ptp(within, axis=1).max() < 0.04
    assert within.mean() > before.mean() > plain.mean()


def test_a_group_that_the_vectors_do_not_show_costs_the_label_little():
    x, _, labels = people(400, width=64)
    groups = np.random.default_rng(5).integers(2, size=400)
    after = leace(x, one_hot(groups, 2), one_hot(labels, 2))(x)
    assert group_distance(after, labels) > 0.8 * group_distance(x, labels)


def test_nothing_is_removed_where_there_is_nothing_to_erase():
    x, groups, _ = people(500)
    z = one_hot(groups, 2)
    for eraser in leace(leace(x, z)(x), z), leace(x, z, z), leace(x, np.ones(500)), leace(0 * x, z):
        assert eraser.directions.size == 0
        np.testing.assert_array_equal(eraser(x), x)


def test_values_that_overflow_are_refused():
    x, groups, _ = people(50)
    with np.errstate(all="ignore"), pytest.raises(InputError, match="too large"):
        leace(x * 1e30, groups)


def test_shrinking_the_difference_leaves_less_of_it_for_a_classifier_to_find():
    new, groups, labels = people(20_000, width=64, seed=100)

    def left_in_the_score(eraser):
        after = eraser(new).astype(float)
        score = after @ np.linalg.lstsq(after - after.mean(axis=0), labels, rcond=1e-4)[0]
        return np.mean(
            [
                score[(labels == y) & (groups == 1)].mean() - score[(labels == y) & (groups == 0)].mean()
                for y in (0, 1)
            ]
        )

    plain, shrunk = [], []
    for seed in range(10):
        x, z, y = people(300, width=64, seed=seed)
        plain.append(left_in_the_score(leace(x, z - np.array([z[y == 0].mean(), z[y == 1].mean()])[y])))
        shrunk.append(left_in_the_score(leace(x, z, y)))
    assert abs(np.mean(shrunk)) < np.mean(plain) / 2
