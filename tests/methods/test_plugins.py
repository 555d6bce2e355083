"""Methods from other packages, installed as pip would leave them."""

import re
import shutil
import sys

import pytest
from numpy.testing import assert_array_equal

import debiasflow
from debiasflow import DataWarning, InputError
from debiasflow.io.lists.several import read_attributes
from debiasflow.kinds.words.embeddings import wrap
from debiasflow.methods.registry import METHODS
from debiasflow.methods.transform import Transform
from support import ROOT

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


@pytest.fixture(scope="module")
def source(excerpt):
    return wrap(excerpt)


def test_the_manuals_example_is_imported_when_asked_for(install, source):
    install("halving", EXAMPLE, "halve")
    debiasflow.debias(source)
    assert "halve" in METHODS
    assert "halving" not in sys.modules
    ratio = debiasflow.direct_bias(debiasflow.debias(source, "halve"), ["nurse"]) / debiasflow.direct_bias(
        source, ["nurse"]
    )
    assert 0.5 < ratio < 0.6
    assert list(METHODS)[-1] == "halve"
    with pytest.raises(InputError, match=r"The methods are hard, .*, halve\."):
        debiasflow.debias(source, "halv")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import not_there", "could not be loaded: ModuleNotFoundError"),
        ("HALVE = 3", "must be a debiasflow.methods.Method"),
        (EXAMPLE.replace("eraser=Halve", "eraser=dict"), "is a dataclass"),
    ],
)
def test_a_broken_one_breaks_only_itself(code, cause, install, source):
    install("halving", EXAMPLE, "halve")
    install("broken", code, "bad")
    with pytest.raises(InputError, match=f"'bad' of the package broken .*{cause}"):
        debiasflow.debias(source, "bad")
    with pytest.warns(DataWarning, match=cause):
        assert list(dict(METHODS))[-2:] == ["blind", "halve"]


def test_names_cannot_be_taken_twice(install):
    hard = METHODS["hard"]
    for module, method in ("first", "halve"), ("second", "halve"), ("third", "hard"):
        install(module, EXAMPLE, method)
    assert METHODS["hard"] is hard
    with pytest.raises(InputError, match="first and second each offer"):
        METHODS["halve"]


def test_stored_vectors_outlive_their_method(install, source, tmp_path):
    folder = install("halving", EXAMPLE, "halve")
    made = debiasflow.debias(source, "halve")
    content, lists = made._transform.to_bytes(), read_attributes(None)
    assert_array_equal(
        wrap(made._batch, Transform.from_bytes(content), lists).debias_new(source).vectors, made.vectors
    )

    shutil.rmtree(folder)
    loaded = wrap(made._batch, Transform.from_bytes(content), lists, restored=True)
    loaded.write(tmp_path / "vectors.txt", limit=5)
    assert loaded.matrix_for(["nurse", "qwerty"]).matrix.any(axis=1).all()
    with pytest.raises(InputError, match="needs the method 'halve', which is not installed"):
        loaded.debias_new(source)
