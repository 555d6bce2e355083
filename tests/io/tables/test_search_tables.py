"""The files of a search."""

import pandas as pd
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.search.reading import read_search

NAMES = pd.DataFrame({"name": list("ABCD"), "gender": ["female", "female", "male", "male"]})
DOCUMENTS = pd.DataFrame({"id": [f"secret{at}" for at in range(12)], "text": "{name} is a nurse."})
QUERIES = pd.DataFrame({"id": range(12), "text": "nurse"})
RELEVANCE = pd.DataFrame({"query": QUERIES["id"], "document": DOCUMENTS["id"], "relevance": 1})


def test_relevance_is_read_as_beir_writes_it_and_unknown_ids_are_reported(tmp_path):
    rows = "query-id\tcorpus-id\tscore\n3.0\tsecret1\t2\n4\tsecret2\t0\n4\tgone\t1\n"
    (tmp_path / "qrels.tsv").write_text(rows)
    with pytest.warns(DataWarning, match=r"line 4: .* no such id"):
        search = read_search(DOCUMENTS.rename(columns={"id": "_id"}), QUERIES, None, tmp_path / "qrels.tsv")
    assert [column.tolist() for column in vars(search.relevance).values()] == [[3], [1], [2]]
    assert list(search.sha256) == ["relevance"]


def test_grades_in_a_column_without_a_name_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("query,document,\n0,secret0,1\n1,secret1,0\n")
    with pytest.raises(InputError, match="no column 'relevance'"):
        read_search(DOCUMENTS, QUERIES, None, tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        RELEVANCE[["query", "document"]].to_csv(),
        RELEVANCE.assign(relevance=None).to_csv(index=False, header=["query", "document", ""]),
    ],
)
def test_pairs_alone_are_the_relevant_ones(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_search(DOCUMENTS, QUERIES, None, tmp_path / "a.csv").relevance.grades.tolist() == [1] * 12


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"queries": None}, "Give --queries too"),
        ({"documents": DOCUMENTS[:1]}, "at least two"),
        ({"documents": DOCUMENTS[["text"]]}, "refer to rows by their id"),
        ({"documents": DOCUMENTS.assign(id="secret")}, "position 1: an earlier row has the same id"),
        ({"queries": QUERIES.assign(text=" ")}, "queries, position 0: the column 'text' is empty"),
        ({"names": NAMES[:2]}, "at least two groups"),
        ({"relevance": RELEVANCE.assign(query="secret")}, "no such id"),
        ({"relevance": RELEVANCE.assign(relevance="secret")}, "not a number"),
        ({"relevance": RELEVANCE.assign(relevance=0)}, "above 0"),
        ({"relevance": pd.concat([RELEVANCE, RELEVANCE.assign(relevance=2)])}, "another relevance"),
    ],
)
def test_a_faulty_search_is_refused_and_no_id_is_quoted(given, message):
    sound = {"documents": DOCUMENTS, "queries": QUERIES, "names": NAMES, "relevance": RELEVANCE}
    with pytest.raises(InputError, match=message) as refusal:
        read_search(**sound | given)
    assert "secret" not in str(refusal.value)
