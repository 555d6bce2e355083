"""What `load` gives for a version of records: it stays as published, and knows another model's vectors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

import debiasflow
from debiasflow import InputError
from support.records import matrix, people, save, table
from support.running import publish
from support.stores import unpack

X, GROUPS, LABELS = people(6_000, seed=1)
OTHER_MODEL = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))[0].astype(np.float32)


@pytest.fixture
def loaded(hosted):
    return debiasflow.load("hosted", hosted[0])


def in_a_pipeline(eraser):
    return make_pipeline(eraser, LogisticRegression())


def cross_validated(eraser):
    return cross_validate(in_a_pipeline(eraser), X, LABELS, return_estimator=True)["estimator"][0][0]


@pytest.mark.parametrize(
    "use",
    [
        clone,
        lambda eraser: pickle.loads(pickle.dumps(clone(eraser))),
        lambda eraser: eraser.fit(X, LABELS, sensitive_features=np.arange(len(X)) % 3),
        lambda eraser: in_a_pipeline(eraser).fit(X, LABELS)[0],
        cross_validated,
    ],
    ids=["clone", "pickle", "fit", "pipeline", "cross-validation"],
)
def test_a_loaded_version_is_frozen(loaded, use):
    published = loaded.transform(X)
    used = use(loaded)
    np.testing.assert_array_equal(used.transform(X), published)
    assert used.provenance_.ref == "hosted@1"


def test_fit_transform_gives_the_published_result(loaded):
    published = X @ loaded.matrix_ + loaded.offset_
    assert np.abs(published - X).max() > 0.5
    np.testing.assert_allclose(loaded.fit_transform(X, LABELS), published, atol=1e-4)


@pytest.mark.parametrize(
    "foreign",
    [slice(None), slice(3_000, None), slice(1_500), slice(None, None, 2), slice(5_700, None)],
    ids=["all", "last half", "first quarter", "every other", "last twentieth"],
)
def test_another_models_vectors_are_refused(loaded, foreign):
    mixed = X.copy()
    mixed[foreign] = OTHER_MODEL[foreign]
    with pytest.raises(InputError, match="another model"):
        loaded.transform(mixed)


def test_the_refusal_can_be_overridden_and_a_clone_remembers_that(loaded):
    assert clone(loaded.set_params(allow_unlike=True)).transform(OTHER_MODEL).shape == X.shape


def test_an_output_of_an_override_claims_no_use(hosted, tmp_path):
    rows, out = pd.DataFrame({"embedding": list(OTHER_MODEL[:200])}), tmp_path / "out.parquet"
    with pytest.warns(debiasflow.DataWarning):
        debiasflow.apply("hosted", rows, out, store=hosted[0], allow_unlike=True)
    identity = debiasflow.identify(out, hosted[0])
    assert (identity.ref, identity.unchanged, identity.uses) == ("hosted@1", True, [])


def test_another_width_is_refused_whatever_is_allowed(loaded):
    with pytest.raises(InputError, match="vectors of 8 values"):
        loaded.set_params(allow_unlike=True).transform(X[:, :8])


def is_refused(loaded, vectors):
    try:
        loaded.transform(vectors)
    except InputError:
        return True
    return False


@pytest.mark.parametrize("size", [1, 10, 20, 100, 300])
def test_under_one_batch_in_a_hundred_is_wrongly_refused_also_if_of_one_group_or_label(loaded, size):
    random = np.random.default_rng(size)
    pools = X, X[GROUPS == 0], X[LABELS == 1], X[(GROUPS == 1) & (LABELS == 0)]
    batches = [random.choice(rows, size, replace=False) for rows in pools for _ in range(100)]
    assert np.mean([is_refused(loaded, batch) for batch in batches]) < 0.01


def fitted_on(folder, frame, label):
    """What `load` gives after a run on this table."""
    source, columns = save(frame, folder / "a.parquet"), {"group_column": "gender", "label_column": label}
    assert publish(folder / "store", source, name="fitted", kind="records", data=columns).version
    return debiasflow.load("fitted", folder / "store")


def test_the_fit_accepts_each_of_many_labels_alone(tmp_path):
    random = np.random.default_rng(0)
    labels, topics = np.arange(600) % 15, random.normal(size=(15, 64))
    old, new = topics[labels] + random.normal(size=(2, 600, 64))
    frame = table(600, embedding=list(old), job=labels, gender=["female", "male"] * 300)
    loaded = fitted_on(tmp_path, frame, "job")
    assert not any(is_refused(loaded, new[labels == label]) for label in range(15))


def test_a_version_of_an_earlier_release_judges_too(tmp_path):
    loaded = debiasflow.load("hosted", unpack("f2e4f5a", tmp_path) / "plain")
    new = matrix(table(500, seed=1, width=loaded.n_features_in_))
    assert not is_refused(loaded, new) and is_refused(loaded, new[:, ::-1])


def test_a_few_rows_are_not_judged(loaded):
    assert not is_refused(loaded, OTHER_MODEL[:9])


def test_a_run_of_one_repeated_row_or_of_zeros_is_no_other_model(loaded):
    assert not is_refused(loaded, np.concatenate([X[:50], np.tile(X[:1], (500, 1)), 0 * X[:500]]))


def test_vectors_that_vary_in_few_directions_are_told_from_another_models_too(tmp_path):
    frame = table(850)
    vectors = matrix(frame)[:, :4] @ np.random.default_rng(0).normal(size=(4, 16)).astype(np.float32)
    loaded, new = fitted_on(tmp_path, frame.assign(embedding=list(vectors))[:800], "none"), vectors[800:]
    assert not is_refused(loaded, new) and not is_refused(loaded, new.round(3))
    assert is_refused(loaded, np.roll(new, 7, axis=1))
