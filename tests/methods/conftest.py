from dataclasses import replace
from functools import cache

import pytest

from debiasflow.io.formats.reading import read_all
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.kinds.words.fitting import Fitting
from debiasflow.methods.subspace import Subspace, estimate_subspace
from support import EXCERPT


class Fitted:
    """A method taken through the same steps as in the pipeline. Words outside `learn_from` are not fitted."""

    def __init__(self, method, source, lists, *, options=None, seed=0, basis=None, learn_from=True):
        subspace = estimate_subspace(source, lists) if basis is None else Subspace(basis, {}, basis[:0])
        fitting = Fitting(source, [lists], method, options or {}, seed)
        self.training = fitting.training(subspace.basis)
        shown = replace(self.training, neutral=self.training.neutral & learn_from)
        vars(fitting)["training"] = lambda basis: shown
        self.transform = fitting.equalize(fitting.neutralize(subspace))
        self.eraser = self.transform.eraser
        self.result = self.transform.apply(source.read(0, len(source)))


@pytest.fixture(scope="session")
def fit():
    return Fitted


@pytest.fixture(scope="session")
def fit_once(excerpt, gender):
    """A method's fit on the excerpt. Tests share it, so they must not change it."""
    return cache(lambda method, **options: Fitted(method, excerpt, gender, options=options))


@pytest.fixture(scope="session")
def gender():
    return load_wordlists()


@pytest.fixture(scope="session")
def religion():
    return load_wordlists("religion")


@pytest.fixture(scope="session")
def excerpt():
    return read_all(EXCERPT)[0]


@pytest.fixture(scope="session")
def glove(reference):
    return read_all(reference / "glove.6B.50d.txt")[0]


@pytest.fixture(scope="session")
def word2vec(reference):
    return read_all(reference / "word2vec-26k.bin")[0]
