"""Runs the examples in the manual, and checks what they print."""

import doctest
import json
import re
import shutil
from pathlib import Path

import pytest

import debiasflow
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.store.repository import Store
from support import EXCERPT, ROOT
from support.running import publish


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def passes(examples, source=EXCERPT):
    text = "\n".join(examples).replace('"glove.6B.50d"', repr(str(source)))
    test = doctest.DocTestParser().get_doctest(text.replace(".6B.50d@production", "@1"), {}, "page", None, 0)
    result = doctest.DocTestRunner(verbose=False).run(test)
    return result.attempted and not result.failed


def test_questions_on_the_excerpt():
    assert passes(blocks("questions.md", "pycon"))


def test_questions_on_the_whole_file(reference):
    assert passes(blocks("questions.md", "pycon"), reference / "glove.6B.50d.txt")


@pytest.fixture(scope="module")
def blind_store(tmp_path_factory):
    place = tmp_path_factory.mktemp("blind")
    assert publish(place, method="blind").status == "published"
    return place


@pytest.mark.parametrize("library", ["pandas", "gensim", "duckdb", "torch"])
def test_training(library, blind_store, tmp_path, monkeypatch):
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(blind_store, "artifacts")
    others = {"gensim", "duckdb", "torch"} - {library}
    assert passes(each for each in blocks("training.md", "pycon") if not any(name in each for name in others))


def test_word_lists(glove, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs, *age = blocks("wordlists.md", "csv|toml|text")
    for file, content in [("mine/equalize.csv", pairs), *((each.split()[1], each) for each in age)]:
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(content, encoding="utf-8")
    equalized = [each.words for each in load_wordlists("mine").equalize[-2:]]
    assert equalized == [("queen", "king"), ("twin sister", "twin brother")]
    assert debiasflow.direct_bias(glove, wordlists="age") > 0.05
    assert debiasflow.direct_bias(debiasflow.debias(glove, wordlists="age")) < 1e-6


def test_every_check_of_a_run_is_in_the_manual(store):
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    metrics = json.loads(Store(store).find("glove").checked("metrics.json").read_bytes())
    names = {check["name"] for check in metrics["checks"]}
    assert {name for name in names if f"`{name}`" not in page} == {"weat_weat7", "weat_weat8"}
