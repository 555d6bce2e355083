"""The two scikit-learn transformers."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import debiasflow
from debiasflow import DataWarning, Eraser, InputError, MeanVectorizer
from support.records import people

X, GROUPS, LABELS = people(600)


class EraserWithGroups(Eraser):
    """scikit-learn's checks give no groups, so this makes some up."""

    def fit(self, X, y=None):
        rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
        if rows == 1:
            raise ValueError("1 sample has no two groups.")
        return super().fit(X, y, np.arange(rows) % 2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", [None, "leace"])
def test_the_eraser_passes_the_estimator_checks(method):
    results = check_estimator(EraserWithGroups(method))
    assert sum(result["status"] == "passed" for result in results) > 30


def group_difference(vectors, rows=slice(None)):
    female, male = (vectors[rows][GROUPS[rows] == group].mean(axis=0) for group in (0, 1))
    return female - male


@pytest.mark.parametrize(("method", "labels"), [(None, None), ("leace", LABELS)])
def test_without_a_label_or_with_leace_the_groups_get_one_mean(method, labels):
    erased = Eraser(method).fit_transform(X, labels, sensitive_features=np.array(["f", "m"])[GROUPS].tolist())
    assert np.abs(group_difference(erased)).max() < 1e-4


def test_with_a_label_only_the_difference_within_labels_goes():
    def within_labels(vectors):
        return np.linalg.norm(sum(group_difference(vectors, label == LABELS) for label in (0, 1)) / 2)

    erased = Eraser().fit_transform(X, LABELS, sensitive_features=GROUPS)
    assert within_labels(erased) < 0.1 * within_labels(X)
    assert np.linalg.norm(group_difference(erased)) > 5 * within_labels(erased)


def test_a_pickled_eraser_is_its_matrix_and_offset():
    fitted = pickle.loads(pickle.dumps(Eraser().fit(X, LABELS, sensitive_features=GROUPS)))
    np.testing.assert_allclose(X @ fitted.matrix_ + fitted.offset_, fitted.transform(X), atol=1e-4)


def test_a_pipeline_routes_the_groups_to_it_in_each_fold():
    pipeline = make_pipeline(Eraser(), LogisticRegression())
    with sklearn.config_context(enable_metadata_routing=True):
        done = cross_validate(
            pipeline, X, LABELS, params={"sensitive_features": GROUPS}, return_estimator=True
        )
    assert [np.linalg.matrix_rank(model[0].matrix_, 1e-4) for model in done["estimator"]] == [15] * 5


def test_columns_are_intersected_and_incomplete_rows_left_out():
    frame = pd.DataFrame({"a": GROUPS, "b": pd.Categorical(np.arange(600) % 3)}, index=np.arange(600)[::-1])
    frame.iloc[:10, 1] = None
    with pytest.warns(DataWarning, match="10 of 600"):
        eraser = Eraser().fit(X, sensitive_features=frame)
    expected = Eraser().fit(X[10:], sensitive_features=(GROUPS * 3 + np.arange(600) % 3)[10:])
    np.testing.assert_allclose(eraser.matrix_, expected.matrix_, atol=1e-4)


def test_a_quantity_is_not_cut_into_groups():
    age = 40 + 5 * X[:, 0].astype(float) + LABELS
    erased = Eraser().fit_transform(X, sensitive_features=age)
    assert np.abs((age - age.mean()) @ erased).max() / len(X) < 1e-4


@pytest.mark.parametrize(
    ("method", "groups", "message"),
    [
        ("hard", GROUPS, "must be one of"),
        ("within-label", GROUPS, "requires y"),
        (None, ["a"] * 600, "two groups"),
        (None, np.arange(600), "600 different values"),
    ],
)
def test_what_cannot_be_fitted_is_refused(method, groups, message):
    with pytest.raises(InputError, match=message):
        Eraser(method).fit(X, sensitive_features=groups)


def test_a_pipeline_that_forgets_the_groups_is_refused():
    with pytest.raises(InputError, match="eraser__sensitive_features"):
        make_pipeline(Eraser(), LogisticRegression()).fit(X, LABELS)


def test_texts_become_the_mean_of_their_unit_vectors():
    vectorizer = MeanVectorizer(debiasflow.Embeddings(["up", "right"], [[0, 2], [3, 0]]))
    texts = ["Up, right, unheard!", "", None]
    for given in texts, pd.Series(texts), pd.DataFrame({"text": texts}):
        assert vectorizer.fit_transform(given).tolist() == [[0.5, 0.5], [0, 0], [0, 0]]
    assert clone(vectorizer).embeddings is vectorizer.embeddings
    for bad in "up", [1, 2], [["up", "right"]]:
        with pytest.raises(InputError):
            vectorizer.transform(bad)


def test_names_unseen_in_training_or_absent_from_the_vectors_stay_blind(glove):
    blind = debiasflow.debias(glove, "blind")
    absent = "Gwendolyn"
    assert absent.lower() not in blind
    model = make_pipeline(MeanVectorizer(blind), LogisticRegression())
    model = pickle.loads(pickle.dumps(model.fit(["John is a surgeon", "she is a nurse"], [0, 1])))
    scores = model.decision_function([f"{name} is a nurse" for name in ("John", "Mary", absent, "")])
    assert scores[0] == scores[1] == scores[2] != scores[3]
