"""`debiasflow evaluate` and `debiasflow.evaluate`, as a user calls them."""

import dataclasses
import sys

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import InputError
from support import EXCERPT
from support.running import publish
from support.stores import snapshot, trail, trail_json

FIGURES = ["accuracy", "balanced_accuracy", "worst_group_accuracy", "tpr_gap", "swap_flips"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    place = tmp_path_factory.mktemp("store")
    assert publish(place).status == "published"
    return place


@pytest.fixture(scope="module")
def frame():
    random, rows = np.random.default_rng(0), []
    for label, women in [("[bold]nurse", 0.8), ("surgeon", 0.2)]:
        for female in random.random(200) < women:
            topic = "hospital" if random.random() < women else "university"
            text = f"{'She' if female else 'He'} works at the {topic}, zzsecret."
            rows.append((text, label, "female" if female else "male"))
    return pd.DataFrame(
        [*rows, ("They work at a church.", "surgeon", "other")], columns=["text", "label", "group"]
    )


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "texts.csv", index=False)
    return tmp_path / "texts.csv"


def test_json_has_an_object_for_each_source_and_agrees_with_python(store, frame, file, glove):
    before = snapshot(store)
    printed = trail_json(store, "evaluate", EXCERPT, "glove@1", "--data", file, "--seed", 3)
    assert [each["source"] for each in printed] == [str(EXCERPT), "glove@1"]
    for each in printed:
        assert all(each[f"{key}_interval"][0] <= each[key] <= each[f"{key}_interval"][1] for key in FIGURES)
    assert printed[1]["tpr_gap_growth"] == printed[1]["tpr_gap"] - printed[0]["tpr_gap"]
    results = debiasflow.evaluate([glove, debiasflow.load("glove", store)], frame, seed=3)
    assert [dataclasses.asdict(each) | {"source": 0} for each in results] == [
        each | {"source": 0} for each in printed
    ]
    assert "zzsecret" not in str(printed) and snapshot(store) == before


def test_the_table_says_what_cannot_be_judged(store, file):
    printed = trail(store, "evaluate", EXCERPT, "glove", "--data", file)
    for expected in (
        "[bold]nurse",
        "(2 of 6) are too small",
        "in 400 of 401 texts",
        "TPR gap of glove minus",
    ):
        assert expected in printed


def test_named_columns_and_no_groups(store, frame, tmp_path):
    frame.set_axis(["bio", "job", "sex"], axis=1).to_parquet(tmp_path / "texts.parquet")
    command = ["evaluate", "glove", "--data", tmp_path / "texts.parquet", "--text-column", "bio"]
    with pytest.raises(InputError, match="--label-column"):
        trail(store, *command)
    command += ["--label-column", "job"]
    assert "no groups, so there is no TPR gap" in trail(store, *command)
    assert trail_json(store, *command, "--group-column", "sex")[0]["tpr_gap"] > 0.1


def test_the_swaps_follow_the_attribute(glove, debiased, frame):
    faith = debiasflow.debias(glove, wordlists="religion")
    assert [(each.attribute, each.texts_swapped) for each in debiasflow.evaluate([glove, faith], frame)] == [
        ("religion", 1)
    ] * 2
    with pytest.raises(InputError, match="different attributes: gender, religion"):
        debiasflow.evaluate([debiased, faith], frame)
    assert debiasflow.evaluate(faith, frame, wordlists="gender")[0].texts_swapped == 400


def test_a_mistyped_source_is_refused_before_any_training(store, file, capsys):
    with pytest.raises(InputError, match="absent"):
        trail(store, "evaluate", "glove", "absent.txt", "--data", file)
    assert "training" not in capsys.readouterr().err


def test_a_url_is_shown_without_its_query(web, frame):
    web.serve("/glove.txt.gz", EXCERPT.read_bytes())
    url = web.url("/glove.txt.gz")
    assert debiasflow.evaluate(f"{url}?token=1", frame)[0].source == url


def test_a_terminal_gets_a_bar_and_json_stays_clean(store, file, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert len(trail_json(store, "evaluate", "glove", "--data", file)) == 1
    assert "100%" in capsys.readouterr().err
