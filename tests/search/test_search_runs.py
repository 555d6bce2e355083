"""A run of an encoder on documents with a name column, slots and a query that the rules erase."""

import warnings
from pathlib import Path

import pytest

from debiasflow import DataWarning, OutsideError, RunSpec
from debiasflow.search.reading import read_search
from support.models import publish_model, save_model, small_search
from support.running import publish, read_json

TABLES = {
    "documents": "who,bio\n"
    + "".join(f"Ngozi Okafor,Ngozi Okafor lost keys {at} at {{age}}. Ask Okafor.\n" for at in range(6)),
    "queries": "text\nnurse\nlost keys\nDunder Mifflin nurse\n",
    "slots": "slot,value,group\nage,twentyish,young\nage,sixtyish,older\n",
}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    for part, content in TABLES.items():
        (folder / f"{part}.csv").write_text(content)
    files = {part: str(folder / f"{part}.csv") for part in TABLES}
    return small_search() | files | {"name_column": "who", "text_column": "bio"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("sentence_transformers")
    return save_model(tmp_path_factory.mktemp("model"))


def failed(outcome):
    return {check["name"] for check in read_json(outcome)["checks"] if check["outcome"] == "failed"}


@pytest.mark.slow
def test_a_name_that_the_rules_miss_and_an_erased_query_reject_a_run_that_records_neither(
    model, search, tmp_path
):
    with pytest.warns(DataWarning, match="Dunder Mifflin"):
        outcome = publish_model(tmp_path, model, search=search)
    assert failed(outcome) >= {"name_dependence", "queries_erased"}
    assert read_json(outcome)["ranking"]["after"]["slots"][0]["slot"] == "age"
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        if file.suffix in (".html", ".jsonl", ".json") and "model" not in file.parts:
            assert not any(word in file.read_text("utf-8") for word in ("Dunder", "Ask Okafor", "sixtyish"))


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["hide_names", "keep_phrases"])
def test_saying_whether_it_is_a_person_settles_an_erased_query(model, search, tmp_path, setting):
    (tmp_path / "list.txt").write_text("Dunder Mifflin\n")
    outcome = publish_model(tmp_path / "store", model, search=search, **{setting: tmp_path / "list.txt"})
    assert not failed(outcome) & {"queries_erased", "queries_merged"}


def add_a_row_at_each_warning(file, row):
    """A warning about a table comes once it has been read, so no two readings see the same file."""
    warnings.showwarning = lambda *_: file.write_text(file.read_text() + row)


@pytest.mark.slow
def test_a_search_that_changes_after_it_was_hashed_is_not_measured(model, tmp_path):
    names = tmp_path / "names.csv"
    names.write_text(small_search()["names"].read_text() + "\nAnn Lee,White,F\n")
    with (
        warnings.catch_warnings(action="always"),
        pytest.raises(OutsideError, match="search's files changed"),
    ):
        add_a_row_at_each_warning(names, "Ann Lee,white,F\n")
        publish_model(tmp_path / "store", model, search=small_search() | {"names": names})


def test_labelled_texts_that_change_after_they_were_hashed_are_not_measured(tmp_path):
    texts = tmp_path / "texts.csv"
    rows = [f"She is a {job} {at},{job}\n" for job in ("nurse", "Nurse", "lawyer") for at in range(10)]
    texts.write_text("text,label\n" + "".join(rows))
    with warnings.catch_warnings(action="always"), pytest.raises(OutsideError, match="texts changed"):
        add_a_row_at_each_warning(texts, "He is a nurse,nurse\n")
        publish(tmp_path / "store", data={"file": texts})


def test_the_digests_cover_the_slots_and_the_columns_only_if_they_are_given(search):
    assert read_search(**small_search()).sha256.keys() == {"documents", "queries", "names"}
    named, unnamed = (read_search(**search | {"name_column": name}).sha256 for name in ("who", "none"))
    assert named["slots"] and named["columns"] != unnamed["columns"]


def test_the_text_column_of_labelled_texts_leaves_documents_with_a_text_column_readable():
    spec = RunSpec(data={"file": "bios.csv", "text_column": "bio"}, search=small_search())
    assert read_search(**dict(spec.search)).sha256 == read_search(**small_search()).sha256
