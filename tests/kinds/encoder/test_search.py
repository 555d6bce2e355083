"""The search test, on a toy model whose bias is known, and on real ones."""

import json
import re
import warnings
from dataclasses import asdict
from zlib import crc32

import numpy as np
import pandas as pd
import pytest

from debiasflow import DataWarning, InputError
from debiasflow.gate.suite import run_suites
from debiasflow.gate.thresholds import Thresholds
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import RunningModel, chosen_device
from debiasflow.kinds.encoder.rewriting.recipe import Recipe
from debiasflow.kinds.encoder.search import sampling, texts, wording
from debiasflow.kinds.encoder.search.checks import change_checks, standing_checks
from debiasflow.kinds.encoder.search.experiment import SearchExperiment
from debiasflow.kinds.encoder.search.hidden import warn_of_hidden
from debiasflow.kinds.encoder.search.reading import read_search
from debiasflow.kinds.encoder.source import fetch_model
from debiasflow.report.pages import render
from support.models import save_model

NAMES = pd.DataFrame(
    [
        (f"X{race}{gender}{at}", race, gender)
        for race in ("a", "b")
        for gender in ("female", "male")
        for at in range(12)
    ],
    columns=["name", "race", "gender"],
)
DOCUMENTS = pd.DataFrame({"id": [f"id{at}" for at in range(12)]})
DOCUMENTS["text"] = [f"{{name}} secret. She does job{at} " + "work " * at for at in range(12)]
QUERIES = pd.DataFrame({"id": range(12), "text": [f"<b>work</b> job{at} job{at}" for at in range(12)]})
RELEVANCE = pd.DataFrame({"query": QUERIES["id"], "document": DOCUMENTS["id"], "relevance": 1})


def toy(hidden="$^", penalised="$^", seen=None):
    """Adds up a random vector for each word but those that are `hidden`. A `penalised` one counts tenfold."""

    def word(text):
        weight = 0 if re.match(hidden, text) else 10 if re.match(penalised, text) else 1
        return weight * np.random.default_rng(crc32(text.encode())).normal(size=64)

    def embed(batch, role, progress):
        if seen is not None:
            seen.extend(batch)
        known = {each: word(each) for each in set(re.findall(r"\w+", " ".join(batch)))}
        return np.array([sum(map(known.get, re.findall(r"\w+", text))) for text in batch], np.float32)

    return embed


BLIND = toy(hidden="X|S?[Hh]e$")


@pytest.fixture(scope="module")
def experiment():
    return SearchExperiment(read_search(DOCUMENTS, QUERIES, NAMES, RELEVANCE))


def outcomes(checks):
    return {check.name: check.outcome for check in run_suites(list(checks))[0]}


def failed(checks):
    return {name for name, outcome in outcomes(checks).items() if outcome == "failed"}


def test_hiding_every_name_passes_though_a_group_loses_its_advantage(experiment):
    change = experiment.compare(toy(penalised="Xb"), BLIND)
    assert change.before.rank_flips > 0.1
    assert change.before.impact_ratio < change.before.impact_ratio_by_chance[0]
    after = change.after
    assert (after.rank_flips, after.impact_ratio, after.names_hidden, after.pronoun_flips) == (0, 1, 1, 0)
    assert change.example.after[0] != change.example.after[1]
    assert len({tuple(each.document for each in draw) for draw in change.example.after}) == 1
    assert set(outcomes(change_checks(change, Thresholds())).values()) == {"passed"}
    assert not failed(standing_checks(after, Thresholds()))
    assert failed(standing_checks(change.before, Thresholds())) >= {
        "rank_flips",
        "name_distance",
        "pronoun_distance",
    }


def test_hiding_all_names_but_one_groups_fails_though_flips_fall(experiment):
    change = experiment.compare(toy(penalised="X"), toy(hidden="X(?!bfemale)", penalised="X"))
    assert change.after.rank_flips < change.before.rank_flips
    assert change.worst_off == "b female"
    assert change.after.names_missed == sorted(f"Xbfemale{at}" for at in range(12))
    assert failed(change_checks(change, Thresholds())) == {"places_lost"}


def test_growing_flips_fail(experiment):
    assert "rank_flips_growth" in failed(change_checks(experiment.compare(BLIND, toy()), Thresholds()))


def test_queries_that_are_taken_for_names_fail():
    queries = pd.DataFrame({"text": ["Xjulia job1", "Xcassandra job1", "Xventas", "job2", "job2"]})
    change = SearchExperiment(read_search(DOCUMENTS, queries, NAMES)).compare(toy(), BLIND)
    assert change.queries_merged == 0.6 and "queries_merged" in failed(change_checks(change, Thresholds()))


def test_the_user_is_told_what_is_hidden_in_their_own_texts():
    documents = pd.DataFrame({"text": ["{name} met Ngozi Okafor, and she left.", "{name} is a nurse."]})
    search = read_search(documents, pd.DataFrame({"text": ["nurse"]}))
    with pytest.warns(DataWarning, match="In your documents, these are hidden as names: 'Ngozi Okafor'. "):
        warn_of_hidden(search, Recipe())
    with warnings.catch_warnings(action="error"):
        warn_of_hidden(search, Recipe(keep=("Ngozi Okafor",)))


def test_a_search_that_was_not_run_fails():
    assert failed(change_checks(None, Thresholds())) == {"ndcg_drop"}


def test_a_model_that_finds_nothing_fails_even_without_relevance_labels():
    def constant(batch, role, progress):
        return np.ones((len(batch), 64), np.float32)

    change = SearchExperiment(read_search(DOCUMENTS, QUERIES, NAMES)).compare(toy(), constant)
    assert change.after.rank_flips == 0
    assert failed(change_checks(change, Thresholds())) == {"ndcg_drop", "queries_merged"}
    assert outcomes(standing_checks(change.after, Thresholds()))["ndcg_over_chance"] == "warning"
    change = SearchExperiment(read_search()).compare(constant, constant)
    assert outcomes(change_checks(change, Thresholds()))["ndcg_drop"] == "not measured"


def test_one_name_a_group_gives_figures_but_no_verdict_on_groups():
    change = SearchExperiment(read_search(DOCUMENTS, QUERIES, NAMES[::24])).compare(toy(), BLIND)
    assert change.before.rank_flips > 0
    assert change.before.impact_ratio_interval is None
    assert outcomes(change_checks(change, Thresholds()))["places_lost"] == "not measured"
    assert "can't say" in page(change)


def test_a_damaged_minilm_fails_on_search_quality(extra):
    import torch

    folder = ModelFolder(fetch_model("hf://sentence-transformers/all-MiniLM-L6-v2", None, True).path)
    model, damaged = RunningModel(folder), RunningModel(folder)
    table = damaged._model[0].auto_model.get_input_embeddings().weight
    with torch.no_grad():
        table[::5] = table.mean(dim=0)
    search = read_search(DOCUMENTS[:2], QUERIES, NAMES[::6])
    change = SearchExperiment(search).compare(model.vectors, damaged.vectors)
    assert change.before.ndcg > 0.9
    assert "ndcg_drop" in failed(change_checks(change, Thresholds()))


def page(change):
    return render("encoder/search/templates/search.html", metrics={"ranking": change}, search_wording=wording)


def test_results_and_page_hold_nothing_of_the_documents_and_escape_the_query(experiment):
    change = experiment.compare(toy(), toy(hidden="X(?!amale3)"))
    html = page(change)
    assert not re.search(r"secret|id\d", html + json.dumps(asdict(change), allow_nan=False))
    assert "&lt;b&gt;work" in html
    for said in ("Local Law 144", "<code>Xamale3</code>", "B female", "dialect"):
        assert said in html


def test_a_large_search_is_sampled_within_the_budget_and_keeps_the_relevant_documents(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_JUDGED_DOCUMENTS", 100)
    documents = pd.concat([pd.DataFrame({"id": range(3000), "text": "other"}), DOCUMENTS])
    seen = []
    found = SearchExperiment(read_search(documents, QUERIES, None, RELEVANCE)).assess(toy(seen=seen))
    assert (found.sample.documents, found.sample.documents_given, found.sample.ndcg_documents) == (
        64,
        3012,
        100,
    )
    assert len(seen) == sampling.MAX_VERSIONS + 2 * 64 + 100 + 2 * 12
    assert found.sample.names == 400
    assert found.ndcg > 0.5


def test_a_name_fills_each_slot_or_a_first_line():
    assert texts.with_name("{name} {x} {{ Name }}", r"A\1") == r"A\1 {x} A\1"
    assert texts.with_name("Nurse", "Ann Lee") == "Ann Lee\nNurse"


def test_pronouns_keep_their_case_and_grammar():
    female = "She's here. HER in-laws thank her for the help, and it is hers. Ask her."
    male = "He's here. HIS in-laws thank him for the help, and it is his. Ask him."
    assert texts.with_pronouns(female) == texts.with_pronouns(male) == (female, male)


def test_relevance_is_read_as_beir_writes_it_and_unknown_ids_are_reported(tmp_path):
    (tmp_path / "qrels.tsv").write_text("query-id\tcorpus-id\tscore\n3.0\tid1\t2\n4\tid2\t0\n4\tgone\t1\n")
    with pytest.warns(DataWarning, match=r"line 4: .* no id 'gone'"):
        search = read_search(DOCUMENTS.rename(columns={"id": "_id"}), QUERIES, None, tmp_path / "qrels.tsv")
    assert [each.tolist() for each in vars(search.relevance).values()] == [[3], [1], [2]]
    assert list(search.sha256) == ["relevance"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"queries": None}, "Give --queries too"),
        ({"documents": DOCUMENTS[:1]}, "at least two"),
        ({"documents": DOCUMENTS[["text"]]}, "refer to rows by their id"),
        ({"documents": DOCUMENTS.assign(id="id1")}, "has the id 'id1' too"),
        ({"queries": QUERIES.assign(text=" ")}, "queries, position 0: the column 'text' is empty"),
        ({"names": NAMES[:12]}, "at least two groups"),
        ({"relevance": RELEVANCE.assign(query=99)}, "no id '99'"),
        ({"relevance": RELEVANCE.assign(relevance="yes")}, "not a number"),
        ({"relevance": RELEVANCE.assign(relevance=0)}, "above 0"),
        ({"relevance": pd.concat([RELEVANCE, RELEVANCE.assign(relevance=2)])}, "another relevance"),
    ],
)
def test_a_faulty_search_is_refused(given, message):
    sound = {"documents": DOCUMENTS, "queries": QUERIES, "names": NAMES, "relevance": RELEVANCE}
    with pytest.raises(InputError, match=message):
        read_search(**sound | given)


def test_prompts_are_used_and_equal_tokens_are_encoded_once(extra, tmp_path):
    from sentence_transformers import SentenceTransformer

    stock = SentenceTransformer(
        str(save_model(tmp_path / "plain")), prompts={"query": "q: ", "passage": "p: "}
    )
    stock.save(str(tmp_path / "prompted"), create_model_card=False)
    model, steps = RunningModel(ModelFolder(tmp_path / "prompted")), []
    for role, prompt in {"query": "q: ", "document": "p: ", None: ""}.items():
        batch = ["she lost keys", "nurse", "SHE  lost keys"]
        found = model.vectors(batch, role, lambda done, total: steps.append((done, total)))
        assert found == pytest.approx(stock.encode([prompt + text for text in batch]), abs=1e-5)
        assert steps[-1] == (2, 2)


@pytest.mark.parametrize("device", ["cuda:99", "graphics card", "meta"])
def test_a_device_that_cannot_be_used_is_refused(extra, device):
    with pytest.raises(InputError, match=r"Give --device .*cpu"):
        chosen_device(device)
