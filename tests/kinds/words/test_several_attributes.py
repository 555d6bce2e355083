"""Gender and religion in one version."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import debiasflow
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.runs.config import load_spec
from support import EXCERPT
from support.running import publish
from support.stores import trail, trail_json

BOTH = ["gender", "religion"]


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
    folder = Path(trail_json(store, "history")[-1]["path"])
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
    rows = trail_json(store, "history", "--html", tmp_path / "history.html")
    assert [row["attributes"] for row in rows] == [["gender"], ["religion"], BOTH]
    assert trail_json(store, "diff", "glove@1", "glove@2")["settings"]["attributes"] == [
        ["gender"],
        ["religion"],
    ]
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
    assert "toward muslim" in trail(store, "bias", EXCERPT, "terrorist", "--wordlists", "religion")
    page = Path(trail_json(store, "history")[1]["path"], "report.html").read_text(encoding="utf-8")
    assert "christian or muslim" not in page and "Leaning muslim" in page


@pytest.mark.slow
def test_the_config_file_and_the_flag_take_several(tmp_path, store):
    (tmp_path / "own").mkdir()
    (tmp_path / "config.toml").write_text('wordlists = ["religion", "own"]')
    assert load_spec(tmp_path / "config.toml", {}).wordlists == ("religion", str(tmp_path / "own"))
    flags = ["--wordlists", "gender", "--wordlists", "religion"]
    [row] = trail_json(store, "compare", EXCERPT, *flags, "--method", "hard", "--out", tmp_path / "page.html")
    assert row["attributes"] == BOTH and row["linear_probe"] == max(
        row[f"linear_probe.{name}"] for name in BOTH
    )
    with pytest.raises(debiasflow.InputError, match="about one attribute"):
        trail(store, "bias", EXCERPT, *flags)


def test_what_cannot_be_treated_jointly_is_refused(glove, tmp_path):
    with pytest.raises(debiasflow.InputError, match=r"one attribute at a time.*hard, blind"):
        debiasflow.debias(glove, "deep", wordlists=BOTH)
    with pytest.raises(debiasflow.InputError, match="Two sets of word lists describe gender"):
        debiasflow.debias(glove, wordlists=["gender", "gender"])
    (tmp_path / "attribute.toml").write_text('name = "other"\ngroups = ["a", "b"]')
    (tmp_path / "targets.txt").write_text("nurse")
    (tmp_path / "definitional.csv").write_text("a,b\nyoung,old\ngirl,elder")
    with pytest.raises(debiasflow.InputError, match="'girl' is equalized for two attributes"):
        debiasflow.debias(glove, "hard", wordlists=["gender", tmp_path])
    pairs = "".join(f"{','.join(pair.words)}\n" for pair in load_wordlists().definitional)
    (tmp_path / "definitional.csv").write_text(f"a,b\n{pairs}")
    with pytest.raises(debiasflow.InputError, match="can't be told apart"):
        debiasflow.debias(glove, wordlists=["gender", tmp_path])
