"""Gender and religion in one version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import debiasflow
from support import EXCERPT, ROOT
from support.commands import cli, cli_json
from support.running import publish

BOTH = ["gender", "religion"]
FLAGS = ["--wordlists", "gender", "--wordlists", "religion"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """glove@1 treats gender, glove@2 religion, and glove@3 both."""
    place = tmp_path_factory.mktemp("store")
    for lists in ("gender", "religion", BOTH[::-1]):
        assert publish(place, method="hard", wordlists=lists).status == "published"
    return place


@pytest.fixture(scope="module")
def both(store):
    return debiasflow.load("glove@3", store)


@pytest.fixture(scope="module")
def hard(glove):
    return debiasflow.debias(glove, "hard", wordlists=BOTH)


@pytest.mark.parametrize("method", ["hard", "blind"])
def test_the_order_makes_no_difference(glove, method):
    one, other = (debiasflow.debias(glove, method, wordlists=lists) for lists in (BOTH, BOTH[::-1]))
    assert_array_equal(one.vectors, other.vectors)


@pytest.mark.slow
def test_a_run_gives_what_debias_gives_and_can_be_made_again(glove, hard, both, store):
    assert_allclose(both.vectors, hard.vectors, atol=1e-6)
    assert_allclose(both.debias_new(glove).vectors, both.vectors, atol=1e-6)
    assert publish(store, method="hard", wordlists=BOTH).status == "unchanged"
    assert debiasflow.Store(store).reproduce("glove@3").identical
    restored = debiasflow.load("glove@3", store, restore_lengths=True)
    assert np.linalg.norm(restored["table"]) == pytest.approx(np.linalg.norm(glove["table"]))


@pytest.mark.parametrize(
    ("word", "equal", "unequal"),
    [
        ("mosque", ("she", "he"), ("muslim", "christian")),
        ("actress", ("muslim", "christian"), ("she", "he")),
        ("queen", ("torah", "bible"), ("she", "he")),
        ("rabbi", ("woman", "man"), ("jew", "muslim")),
    ],
)
def test_a_word_keeps_its_own_attribute_and_loses_the_other(hard, word, equal, unequal):
    def gap(pair):
        return abs(debiasflow.similarity(hard, word, pair[0]) - debiasflow.similarity(hard, word, pair[1]))

    assert gap(equal) < 1e-5 and gap(unequal) > 0.05


@pytest.mark.slow
def test_each_attribute_has_its_own_figures_and_checks(store, both):
    folder = Path(cli_json("history", "--store", store)[-1]["path"])
    metrics = json.loads((folder / "metrics.json").read_bytes())
    assert [part["attribute"]["name"] for part in [metrics, *metrics["further_attributes"]]] == BOTH
    passed = {check["name"] for check in metrics["checks"] if check["outcome"] == "passed"}
    assert passed >= {f"{check}.{name}" for name in BOTH for check in ("direct_bias", "pair_distance_gap")}
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<title>Gender and religion bias report" in page and "What remains: religion" in page
    for name in BOTH:
        assert debiasflow.direct_bias(both, ["nurse", "terrorist"], wordlists=name) < 1e-6


@pytest.mark.slow
def test_blind_gives_every_attributes_counterparts_one_vector(tmp_path):
    assert publish(tmp_path, wordlists=BOTH).status == "published"
    blind = debiasflow.load("glove", tmp_path)
    for first, second in [("she", "he"), ("mosque", "church"), ("jew", "muslim")]:
        assert_array_equal(blind[first], blind[second])
    assert not np.array_equal(blind["she"], blind["mosque"])


@pytest.mark.slow
def test_history_and_diff_name_the_attributes_and_keep_their_figures_apart(store, tmp_path):
    rows = cli_json("history", "--store", store, "--html", tmp_path / "history.html")
    assert [row["attributes"] for row in rows] == [["gender"], ["religion"], BOTH]
    changes = cli_json("diff", "glove@1", "glove@2", "--store", store)
    assert changes["settings"]["attributes"] == [["gender"], ["religion"]]
    page = (tmp_path / "history.html").read_text(encoding="utf-8")
    assert "<title>Version history: gender and religion" in page
    assert "target words: gender. version 1: 0.000; version 3: 0.000." in page
    assert "target words: religion. version 2: 0.000; version 3: 0.000." in page


@pytest.mark.slow
def test_a_word_leans_toward_the_group_that_the_data_says(glove, store):
    leans = debiasflow.leans(
        glove, ["christian", "church", "bible", "mosque", "torah", "terrorist"], wordlists="religion"
    )
    assert [max(lean, key=lean.get) for lean in leans.values()] == [
        *["christian"] * 3,
        "muslim",
        "jewish",
        "muslim",
    ]
    assert "toward muslim" in cli("bias", EXCERPT, "terrorist", "--wordlists", "religion").stdout
    page = Path(cli_json("history", "--store", store)[1]["path"], "report.html").read_text(encoding="utf-8")
    assert "christian or muslim" not in page and "Leaning muslim" in page


def test_the_config_file_takes_several_and_a_folder_beside_it(glove, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "targets.txt").write_text("nurse")
    (tmp_path / "config.toml").write_text('wordlists = ["religion", "own"]')
    gender, religion = debiasflow.check(glove, config=tmp_path / "config.toml")["attributes"]
    assert (gender["targets"], religion["name"]) == (1, "religion")


@pytest.mark.slow
def test_a_figure_without_an_attribute_is_the_worst_of_them(tmp_path):
    [row] = cli_json("compare", EXCERPT, *FLAGS, "--method", "hard", cwd=tmp_path)
    assert row["linear_probe"] == max(row["linear_probe.gender"], row["linear_probe.religion"])


def test_a_question_is_about_one_attribute():
    assert "about one attribute" in cli("bias", EXCERPT, *FLAGS, status=2).stderr


@pytest.mark.parametrize(
    ("method", "wordlists", "message"),
    [
        ("deep", BOTH, r"one attribute at a time.*hard, blind"),
        ("blind", ["gender", "gender"], "Two sets of word lists describe gender"),
    ],
)
def test_what_cannot_be_treated_jointly_is_refused(glove, method, wordlists, message):
    with pytest.raises(debiasflow.InputError, match=message):
        debiasflow.debias(glove, method, wordlists=wordlists)


@pytest.fixture
def other_lists(tmp_path):
    (tmp_path / "attribute.toml").write_text('name = "other"\ngroups = ["female", "male"]')
    (tmp_path / "targets.txt").write_text("nurse")
    return tmp_path


def test_a_word_is_equalized_for_only_one_attribute(glove, other_lists):
    (other_lists / "definitional.csv").write_text("female,male\nyoung,old\ngirl,elder")
    with pytest.raises(debiasflow.InputError, match="'girl' is equalized for two attributes"):
        debiasflow.debias(glove, "hard", wordlists=["gender", other_lists])


def test_attributes_with_one_direction_are_refused(glove, other_lists):
    shutil.copy(ROOT / "wordlists" / "definitional_pairs.csv", other_lists)
    with pytest.raises(debiasflow.InputError, match="can't be told apart"):
        debiasflow.debias(glove, wordlists=["gender", other_lists])
