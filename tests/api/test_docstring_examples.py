"""Runs the example in each public function's docstring."""

import doctest
import inspect
import shutil

import numpy as np
import pandas as pd
import pytest

import debiasflow
from support import EXCERPT
from support.running import publish

pytestmark = pytest.mark.slow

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


def publish_records():
    groups = np.arange(4000) % 2
    vectors = np.random.default_rng(0).normal(size=(4000, 8)) + np.outer(groups, np.eye(8)[0])
    records = pd.DataFrame({"group": groups, "vector": list(vectors)})
    records[400:].to_parquet("today.parquet")
    records[:400].to_parquet("tomorrow.parquet")
    assert publish("people", "today.parquet", name="hosted", kind="records").status == "published"


@pytest.mark.parametrize("name", PUBLIC)
def test_example(name, prepared, tmp_path, monkeypatch):
    if name.endswith("gensim"):
        pytest.importorskip("gensim")
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "here"))
    if name == "apply":
        publish_records()
    test = doctest.DocTestParser().get_doctest(
        inspect.getdoc(PUBLIC[name]), {"debiasflow": debiasflow}, name, None, 0
    )
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert result.attempted and not result.failed
