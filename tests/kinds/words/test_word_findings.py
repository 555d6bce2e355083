"""The figures of single words in a run's metrics agree with the answers of the public questions."""

import numpy as np
import pytest

import debiasflow
from support import EXCERPT
from support.running import publish, read_json


@pytest.fixture(scope="module")
def bias(tmp_path_factory):
    return read_json(publish(tmp_path_factory.mktemp("store"), method="hard"))["bias"]


def test_the_histogram_counts_every_word(bias, glove):
    leans = glove.vectors @ debiasflow.direction(glove) / np.linalg.norm(glove.vectors, axis=1)
    assert bias["histogram"]["before"] == pytest.approx(np.histogram(leans, 81, (-1, 1))[0], abs=2)
    assert sum(bias["histogram"]["after"]) == len(glove)


def test_the_words_for_review_have_their_own_leans(bias, glove):
    female, male = bias["most_biased"]
    for word, lean in (female[0], male[-1]):
        assert debiasflow.leans(glove, [word])[word]["female"] == pytest.approx(lean, abs=1e-5)
    assert female[0][1] > female[-1][1] > 0 > male[-1][1] > male[0][1]


def test_analogous_pairs_no_longer_follow_she_and_he(bias):
    pairs = bias["analogies"]["pairs"]
    assert pairs[0]["before"] > 0.4
    assert [pair["after"] for pair in pairs] == pytest.approx([0] * 10, abs=1e-5)


def test_a_changed_analogy_has_the_answers_of_the_source_and_of_the_result(bias, glove, debiased):
    changed = bias["analogies"]["completions"][0]
    for stage, vectors in (("before", glove), ("after", debiased)):
        assert debiasflow.analogy(vectors, *changed["question"])[0][0] == changed[stage]


def test_common_jobs_that_the_lists_lack_can_be_looked_up(bias):
    assert "engineer" in [lean["word"] for lean in bias["others"]]


def test_the_report_names_specific_words_that_a_short_list_lacks(tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "specific.txt").write_text("actress\n")
    metrics = debiasflow.audit(EXCERPT, tmp_path / "page.html", method="hard", wordlists=tmp_path / "lists")
    assert {"wife", "bride", "widow"} & set(metrics["bias"]["look_specific"])
    assert "look most like the ones on the specific list" in (tmp_path / "page.html").read_text("utf-8")
