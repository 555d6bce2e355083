"""Methods from other packages, installed as pip would leave them."""

import re
import shutil
import sys

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import debiasflow
from debiasflow import DataWarning, InputError
from support import ROOT
from support.running import publish
from support.stores import LENIENT

MANUAL = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(# halving\.py.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def install(module, code, method):
        folder = tmp_path / module
        info = folder / f"{module}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[debiasflow.methods]\n{method} = {module}:HALVE\n")
        (folder / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(folder)
        modules.append(module)
        return folder

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def test_the_manuals_example_halves_a_words_lean(install, glove):
    install("halving", EXAMPLE, "halve")
    after, before = (
        debiasflow.direct_bias(side, ["nurse"]) for side in (debiasflow.debias(glove, "halve"), glove)
    )
    assert 0.5 < after / before < 0.6


def test_it_is_listed_without_being_imported(install, glove):
    install("halving", EXAMPLE, "halve")
    with pytest.raises(InputError, match=r"The methods are hard, .*, halve\."):
        debiasflow.debias(glove, "halv")
    assert "halving" not in sys.modules


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import not_there", "could not be loaded: ModuleNotFoundError"),
        ("HALVE = 3", "must be a debiasflow.methods.Method"),
        (EXAMPLE.replace("eraser=Halve", "eraser=dict"), "is a dataclass"),
    ],
)
def test_a_broken_one_is_refused_with_the_cause(code, cause, install, glove):
    install("broken", code, "bad")
    with pytest.raises(InputError, match=f"'bad' of the package broken .*{cause}"):
        debiasflow.debias(glove, "bad")


def test_a_list_of_the_methods_skips_a_broken_one_with_a_warning(install, glove):
    install("halving", EXAMPLE, "halve")
    install("broken", "HALVE = 3", "bad")
    with pytest.warns(DataWarning, match="'bad'"), pytest.raises(InputError, match=r"blind, halve\.$"):
        debiasflow.debias(glove, "inlp", wordlists="religion")


def test_a_built_in_method_cannot_be_replaced(install, glove, debiased):
    install("halving", EXAMPLE, "hard")
    assert_array_equal(debiasflow.debias(glove, "hard").vectors, debiased.vectors)


def test_two_packages_cannot_offer_one_name(install, glove):
    install("first", EXAMPLE, "halve")
    install("second", EXAMPLE, "halve")
    with pytest.raises(InputError, match="first and second each offer"):
        debiasflow.debias(glove, "halve")


@pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")
def test_stored_vectors_outlive_their_method(install, glove, tmp_path):
    folder, store = install("halving", EXAMPLE, "halve"), tmp_path / "store"
    assert publish(store, method="halve", gate=LENIENT).version
    made = debiasflow.load("glove", store)
    assert_allclose(made.debias_new(glove).vectors, made.vectors, atol=1e-6)

    shutil.rmtree(folder)
    loaded = debiasflow.load("glove", store, restore_lengths=True)
    loaded.write(tmp_path / "vectors.txt", limit=5)
    assert loaded.matrix_for(["nurse", "qwerty"]).matrix.any(axis=1).all()
    with pytest.raises(InputError, match="needs the method 'halve', which is not installed"):
        loaded.debias_new(glove)
