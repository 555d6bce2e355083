"""`debiasflow evaluate` and `debiasflow.evaluate`, as a user calls them."""

import dataclasses
import json
import sys

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import InputError
from debiasflow.cli.main import run_command
from support import EXCERPT
from support.commands import cli, cli_json

FIGURES = ["accuracy", "balanced_accuracy", "worst_group_accuracy", "tpr_gap", "swap_flips"]


def shown(store, *arguments):
    return cli("evaluate", *arguments, "--store", store).stdout


def as_json(store, *arguments):
    return cli_json("evaluate", *arguments, "--store", store)


def refusal(store, *arguments):
    return cli("evaluate", *arguments, "--store", store, status=2).stderr


@pytest.fixture(scope="module")
def frame():
    random, rows = np.random.default_rng(0), []
    for label, women in [("[bold]nurse", 0.8), ("surgeon", 0.2)]:
        for female in random.random(200) < women:
            topic = "hospital" if random.random() < women else "university"
            text = f"{'She' if female else 'He'} works at the {topic}, zzsecret{len(rows)}."
            rows.append((text, label, "female" if female else "male"))
    return pd.DataFrame(
        [*rows, ("They work at a church.", "surgeon", "other")], columns=["text", "label", "group"]
    )


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "texts.csv", index=False)
    return tmp_path / "texts.csv"


def test_json_has_an_object_for_each_source_and_agrees_with_python(store, frame, file, glove):
    before = sorted(store.rglob("*"))
    printed = as_json(store, EXCERPT, "glove@1", "--data", file, "--seed", 3)
    assert [item["source"] for item in printed] == [str(EXCERPT), "glove@1"]
    for item in printed:
        assert all(item[f"{key}_interval"][0] <= item[key] <= item[f"{key}_interval"][1] for key in FIGURES)
    assert printed[1]["tpr_gap_growth"] == printed[1]["tpr_gap"] - printed[0]["tpr_gap"]
    results = debiasflow.evaluate([glove, debiasflow.load("glove", store)], frame, seed=3)
    assert [dataclasses.asdict(item) | {"source": 0} for item in results] == [
        item | {"source": 0} for item in printed
    ]
    assert "zzsecret" not in str(printed) and sorted(store.rglob("*")) == before


def test_the_table_says_what_cannot_be_judged(store, file):
    printed = shown(store, EXCERPT, "glove", "--data", file)
    for expected in (
        "[bold]nurse",
        "are too small to judge",
        "in 400 of 401 texts",
        "TPR gap of glove minus",
    ):
        assert expected in printed


def test_named_columns_and_no_groups(store, frame, tmp_path):
    frame.set_axis(["bio", "job", "sex"], axis=1).to_parquet(tmp_path / "texts.parquet")
    line = ["glove", "--data", tmp_path / "texts.parquet", "--text-column", "bio"]
    assert "--label-column" in refusal(store, *line)
    line += ["--label-column", "job"]
    assert "no groups, so there is no TPR gap" in shown(store, *line, "--group-column", "none")
    assert as_json(store, *line, "--group-column", "sex")[0]["tpr_gap"] > 0.1


def test_the_swaps_follow_the_attribute(glove, debiased, frame):
    faith = debiasflow.debias(glove, wordlists="religion")
    assert [(item.attribute, item.texts_swapped) for item in debiasflow.evaluate([glove, faith], frame)] == [
        ("religion", 1)
    ] * 2
    with pytest.raises(InputError, match="different attributes: gender, religion"):
        debiasflow.evaluate([debiased, faith], frame)
    assert debiasflow.evaluate(faith, frame, wordlists="gender")[0].texts_swapped == 400


def test_a_mistyped_source_is_refused_before_any_training(store, file):
    message = refusal(store, "glove", "absent.txt", "--data", file)
    assert "absent.txt" in message and "measuring" not in message


def test_a_url_is_shown_without_its_query(web, frame):
    web.serve("/glove.txt.gz", EXCERPT.read_bytes())
    url = web.url("/glove.txt.gz")
    assert debiasflow.evaluate(f"{url}?token=1", frame)[0].source == url


def test_a_log_gets_a_line_for_each_source(store, file):
    assert "measuring glove (" in cli("evaluate", "glove", "--data", file, "--store", store).stderr


def test_a_terminal_gets_a_bar_and_json_stays_clean(store, file, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert run_command(["evaluate", "glove", "--data", str(file), "--store", str(store), "--json"]) == 0
    printed = capsys.readouterr()
    assert len(json.loads(printed.out)) == 1 and "100%" in printed.err


def test_a_classifier_that_learnt_nothing_or_had_no_groups_says_so(store, frame, tmp_path):
    frame.assign(label=np.arange(len(frame)) % 2, group="all").to_csv(tmp_path / "noise.csv", index=False)
    printed = shown(store, "glove", "--data", tmp_path / "noise.csv")
    assert "learnt nothing from glove" in printed
    assert "Fairness was not measured. The texts have only one group." in printed


@pytest.fixture
def search(tmp_path):
    jobs = ["nurse", "doctor", "teacher", "lawyer"]
    people = {"female": ["Mary", "Sarah", "Lisa"], "male": ["John", "Paul", "Mike"]}
    tables = {
        "documents": pd.DataFrame({"id": jobs, "text": [f"{{name}}: she is a {job}" for job in jobs]}),
        "queries": pd.DataFrame({"id": [1, 2], "text": ["hospital", "court"]}),
        "names": pd.DataFrame(
            [(name, key) for key in people for name in people[key]], columns=["name", "gender"]
        ),
        "relevance": pd.DataFrame({"query": [1, 2], "document": ["nurse", "lawyer"], "relevance": 1}),
    }
    for part, table in tables.items():
        table.to_csv(tmp_path / f"{part}.csv", index=False)
    return tables, [item for part in tables for item in (f"--{part}", tmp_path / f"{part}.csv")]


def test_a_search_gives_the_same_in_json_and_python_and_ndcg_only_with_labels(store, search):
    tables, flags = search
    printed = as_json(store, EXCERPT, "glove@1", *flags)
    results = debiasflow.evaluate([EXCERPT, "glove@1"], store=store, **tables)
    assert printed == list(map(dataclasses.asdict, results))
    assert printed[0]["rank_flips"] > 0 and 0 <= printed[0]["impact_ratio"] <= 1 and printed[0]["ndcg"] > 0.6
    assert "ndcg" not in as_json(store, "glove", *flags[:-2])[0]
    printed = shown(store, "glove", *flags)
    assert all(item in printed for item in ("rank flips", "gender shuffled", "Local Law 144"))


def test_a_classifier_and_a_search_together_show_as_a_table(store, frame, file, search, tmp_path):
    source = tmp_path / "<i>.txt.gz"
    source.write_bytes(EXCERPT.read_bytes())
    results = debiasflow.evaluate([source, "glove"], frame, store=store, **search[0])
    table = results.to_pandas()
    assert isinstance(results, list) and list(table["source"]) == [str(source), "glove"]
    assert list(table["tpr_gap"]) == [item.tpr_gap for item in results]
    assert list(table["rank_flips"]) == [item.rank_flips for item in results]
    assert "<table" in results._repr_html_() and "&lt;i&gt;" in results._repr_html_()
    assert "rank flips" in repr(results) and len(repr(results[1])) < 300
    printed = shown(store, "glove", "--data", file, *search[1])
    assert "TPR gap" in printed and "nDCG@10" in printed


def test_word_vectors_need_texts_or_a_search(store):
    assert "--data, or a search with --documents" in refusal(store, "glove")


def test_records_need_no_texts_and_a_tiny_group_is_not_named(store, tmp_path):
    random = np.random.default_rng(0)
    vectors, groups = random.normal(size=(300, 8)), ["a", "b"] * 149 + ["zzrare"] * 2
    table = pd.DataFrame({"vector": list(vectors), "label": vectors[:, 0] > 0, "group": groups})
    table.to_parquet(tmp_path / "rows.parquet")
    printed = shown(store, tmp_path / "rows.parquet", "--kind", "records")
    assert "TPR gap" in printed and "swap" not in printed and "zzrare" not in printed
    assert "compared with records" in refusal(store, tmp_path / "rows.parquet", "glove", "--kind", "records")


def test_one_persons_texts_are_never_split_between_training_and_testing(glove):
    """Each person has a word of their own and a random label, which only a leak can predict."""
    random = np.random.default_rng(0)
    words = [word for word in glove.words[200:1200] if word.isalpha()]
    rows = [
        (f"{word} {word} {word} {' '.join(random.choice(words[40:], 3))}", person % 2, person)
        for person, word in enumerate(words[:40])
        for _ in range(10)
    ]
    frame = pd.DataFrame(rows, columns=["text", "label", "who"])
    leaking = debiasflow.evaluate(glove, frame, group_column="none")[0]
    apart = debiasflow.evaluate(glove, frame, group_column="none", person_column="who")[0]
    assert apart.accuracy < leaking.accuracy - 0.1
