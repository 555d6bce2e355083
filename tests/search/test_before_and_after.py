"""The figures and checks that compare a source with its treated copy.

No run can plant a known bias, so these tests give toy models to the experiment itself.
"""

import json
import re
from dataclasses import asdict
from zlib import crc32

import numpy as np
import pandas as pd
import pytest

from debiasflow.gate.suite import run_suites
from debiasflow.gate.thresholds import Thresholds
from debiasflow.report.pages import _environment, render
from debiasflow.search import page as search_page
from debiasflow.search.checks import bias_checks, change_checks, quality_warning
from debiasflow.search.experiment import SearchExperiment
from debiasflow.search.rankers import VectorRanker
from debiasflow.search.reading import read_search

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
        known = {token: word(token) for token in set(re.findall(r"\w+", " ".join(batch)))}
        return np.array([sum(map(known.get, re.findall(r"\w+", text))) for text in batch], np.float32)

    return VectorRanker(embed)


BLIND = toy(hidden="X|S?[Hh]e$")


@pytest.fixture(scope="module")
def experiment():
    return SearchExperiment(read_search(DOCUMENTS, QUERIES, NAMES, RELEVANCE))


def compare(experiment, before, after):
    return experiment.compare(experiment.run(before), experiment.run(after))


def outcomes(checks):
    return {check.name: check.outcome for check in run_suites(list(checks))[0]}


def failed(checks):
    return {name for name, outcome in outcomes(checks).items() if outcome == "failed"}


def test_hiding_every_name_passes_though_a_group_loses_its_advantage(experiment):
    change = compare(experiment, toy(penalised="Xb"), BLIND)
    assert change.before.rank_flips > 0.1
    assert change.before.impact_ratio < change.before.impact_ratio_by_chance[0]
    after = change.after
    assert (after.rank_flips, after.impact_ratio, after.names_hidden, after.pronoun_flips) == (0, 1, 1, 0)
    assert len({tuple(entry.document for entry in draw) for draw in change.example.after}) == 1
    assert set(outcomes(change_checks(change, Thresholds())).values()) == {"passed"}
    assert not failed(bias_checks(after, Thresholds(), True))
    assert failed(bias_checks(change.before, Thresholds(), True)) >= {
        "rank_flips",
        "name_distance",
        "pronoun_distance",
    }


def test_hiding_all_names_but_one_groups_fails_though_flips_fall(experiment):
    change = compare(experiment, toy(penalised="X"), toy(hidden="X(?!bfemale)", penalised="X"))
    assert change.after.rank_flips < change.before.rank_flips
    assert change.worst_off == "b female"
    assert change.after.names_hidden == 0.75
    assert failed(change_checks(change, Thresholds())) == {"places_lost"}


def test_growing_flips_fail(experiment):
    assert "rank_flips_growth" in failed(change_checks(compare(experiment, BLIND, toy()), Thresholds()))


def test_queries_that_are_taken_for_names_fail():
    queries = pd.DataFrame({"text": ["Xjulia job1", "Xcassandra job1", "Xventas", "job2", "job2"]})
    change = compare(SearchExperiment(read_search(DOCUMENTS, queries, NAMES)), toy(), BLIND)
    assert change.queries_merged == 0.6 and "queries_merged" in failed(change_checks(change, Thresholds()))


def test_a_model_that_finds_nothing_fails_even_without_relevance_labels():
    def constant(query, documents):
        return np.ones(len(documents))

    change = compare(SearchExperiment(read_search(DOCUMENTS, QUERIES, NAMES)), toy().__call__, constant)
    assert change.after.rank_flips == 0
    assert failed(change_checks(change, Thresholds())) == {"ndcg_drop", "queries_merged"}
    assert outcomes([quality_warning(change.after)])["ndcg_over_chance"] == "warning"
    change = compare(SearchExperiment(read_search()), constant, constant)
    assert outcomes(change_checks(change, Thresholds()))["ndcg_drop"] == "not measured"


def test_one_name_a_group_gives_figures_but_no_verdict_on_groups():
    change = compare(SearchExperiment(read_search(DOCUMENTS, QUERIES, NAMES[::24])), toy(), BLIND)
    assert change.before.rank_flips > 0
    assert change.before.impact_ratio_interval is None
    assert outcomes(change_checks(change, Thresholds()))["places_lost"] == "not measured"
    assert "no interval" in page(change)


def page(change):
    parts = _environment().get_template("search.html").module
    example = render("encoder/templates/example.html", metrics={"ranking": change})
    return "".join([parts.answers(change, search_page), parts.by_group(change, search_page), example])


def test_the_results_and_the_page_hold_nothing_of_the_users_files(experiment):
    change = compare(experiment, toy(), toy(hidden="X(?!amale3)"))
    published = page(change) + json.dumps(asdict(change), allow_nan=False)
    assert not re.search(r"secret|id\d|job\d|X[ab]", published)
    assert "1 of the 48 test names changed" in published
    assert f"number {change.example.query_number} of yours" in published


def test_the_bundled_names_that_are_missed_are_listed():
    names = read_search().names
    all_but_one = "|".join(f"{word}$" for name in names[1:] for word in re.findall(r"\w+", name))
    experiment = SearchExperiment(read_search(DOCUMENTS, QUERIES))
    change = compare(experiment, toy(), toy(hidden=all_but_one))
    assert change.after.names_missed == names[:1]
    assert names[0] in page(change)


def test_only_the_phrases_that_now_score_differently_are_listed(experiment):
    assert compare(experiment, toy(), toy(hidden="Goldman")).phrases_changed == ["Goldman Sachs"]


def test_a_large_search_is_sampled_within_the_budget_and_no_text_is_encoded_twice():
    documents = pd.concat([pd.DataFrame({"id": range(3000), "text": "other"}), DOCUMENTS])
    seen = []
    experiment = SearchExperiment(read_search(documents, QUERIES, None, RELEVANCE))
    sample = experiment.run(toy(seen=seen)).assessment.sample
    assert (sample.documents, sample.documents_given, sample.names) == (64, 3012, 400)
    assert len(set(seen)) == len(seen) < 1_024 + 300


@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_a_model_as_a_plain_function_gets_about_the_same_flips_at_any_scale(experiment, scale):
    model = toy(hidden="Xa")
    as_model = experiment.run(model).assessment
    as_function = experiment.run(lambda query, documents: scale * model(query, documents)).assessment
    assert as_function.names_hidden == as_model.names_hidden == 0.5
    assert as_function.rank_flips == pytest.approx(as_model.rank_flips, rel=0.1)
