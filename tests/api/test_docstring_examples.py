"""Runs the example in each public function's docstring."""

import doctest
import inspect
import shutil

import pytest

import debiasflow
from support import EXCERPT
from support.running import publish

PUBLIC = {name: getattr(debiasflow, name) for name in debiasflow.__all__}
PUBLIC = {
    name: member
    for name, member in PUBLIC.items()
    if not (inspect.isclass(member) and issubclass(member, Exception))
}
PUBLIC |= {
    f"{owner.__name__}.{name}": method
    for owner in (debiasflow.Embeddings, debiasflow.Store)
    for name, method in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_")
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for method in ("blind", "hard"):
        publish(folder / "artifacts", method=method)
    shutil.copy(EXCERPT, folder / "glove.txt.gz")
    return folder


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.processes] if name in ("run", "apply") else [])
        for name in PUBLIC
    ],
)
def test_example(name, prepared, tmp_path, monkeypatch):
    if name.endswith("gensim"):
        pytest.importorskip("gensim")
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "here"))
    test = doctest.DocTestParser().get_doctest(
        inspect.getdoc(PUBLIC[name]), {"debiasflow": debiasflow}, name, None, 0
    )
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert result.attempted and not result.failed
