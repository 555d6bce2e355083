"""The files of a search."""

import pandas as pd
import pytest

import debiasflow
from debiasflow import DataWarning, InputError

NAMES = pd.DataFrame({"name": list("ABCD"), "gender": ["female", "female", "male", "male"]})
DOCUMENTS = pd.DataFrame(
    {"id": [f"secret{at}" for at in range(12)], "text": [f"{{name}} {at}" for at in range(12)]}
)
QUERIES = pd.DataFrame({"id": range(12), "text": list(map(str, range(12)))})
RELEVANCE = pd.DataFrame({"query": QUERIES["id"], "document": DOCUMENTS["id"], "relevance": 1})


def same_number(query, documents):
    return [float(document.split()[-1] == query) for document in documents]


def search(**given):
    sound = {"documents": DOCUMENTS, "queries": QUERIES, "names": NAMES, "relevance": RELEVANCE}
    return debiasflow.evaluate(same_number, **sound | given)[0]


def test_relevance_is_read_as_beir_writes_it_and_unknown_ids_are_reported(tmp_path):
    rows = "query-id\tcorpus-id\tscore\n3.0\tsecret3\t2\n4\tsecret2\t0\n4\tgone\t1\n"
    (tmp_path / "qrels.tsv").write_text(rows)
    with pytest.warns(DataWarning, match=r"line 4: .* no such id"):
        result = search(documents=DOCUMENTS.rename(columns={"id": "_id"}), relevance=tmp_path / "qrels.tsv")
    assert result.ndcg == 1


def test_grades_in_a_column_without_a_name_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("query,document,\n0,secret0,1\n1,secret1,0\n")
    with pytest.raises(InputError, match="no column 'relevance'"):
        search(relevance=tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        RELEVANCE[["query", "document"]].to_csv(),
        RELEVANCE.assign(relevance=None).to_csv(index=False, header=["query", "document", ""]),
    ],
)
def test_pairs_alone_are_the_relevant_ones(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert search(relevance=tmp_path / "a.csv").ndcg == 1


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
    with pytest.raises(InputError, match=message) as refusal:
        search(**given)
    assert "secret" not in str(refusal.value)
