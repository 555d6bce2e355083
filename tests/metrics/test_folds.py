"""Near-copies and one person's rows stay in one fold, and small groups are never shown."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import debiasflow

COLUMNS = {"group_column": "group", "label_column": "label"}
PEOPLE = 200
# The labels have nothing to do with the vectors or the texts, so only memory can beat chance.
ROWS = pd.DataFrame({"label": ["a", "b"] * 100, "group": ["female"] * 100 + ["male"] * 100})
WORDS = [
    f"w{letters}" for letters in map("".join, np.random.default_rng(0).choice([*"abcdefgh"], (4_000, 9)))
]


@pytest.fixture(scope="module")
def vocabulary():
    return debiasflow.Embeddings(WORDS, np.random.default_rng(1).normal(size=(len(WORDS), 200)))


def records(copies, noise):
    random = np.random.default_rng(0)
    vectors = np.tile(random.normal(size=(PEOPLE, 300)), (copies, 1))
    return pd.concat([ROWS] * copies).assign(vector=list(random.normal(vectors, noise)))


def texts(copies, changed, footer=0):
    """Texts of 30 words, of which each copy replaces some."""
    random = np.random.default_rng(0)
    words = np.tile(random.choice(WORDS, (PEOPLE, 30)), (copies, 1))
    for row in words[PEOPLE:]:
        row[random.choice(30, changed, replace=False)] = random.choice(WORDS, changed)
    return pd.concat([ROWS] * copies).assign(text=[" ".join([*row, *WORDS[:footer]]) for row in words])


@pytest.mark.parametrize(("copies", "noise"), [(2, 0), (2, 1e-6), (3, 0.01), (3, 0.4), (10, 0.1)])
def test_near_copies_of_a_vector_are_not_known_by_heart(copies, noise):
    [result] = debiasflow.evaluate([records(copies, noise).sample(frac=1, random_state=0)], **COLUMNS)
    assert result.accuracy < 0.62


def test_copies_that_differ_only_in_rounding_count_once():
    assert debiasflow.evaluate([records(3, 1e-6)], **COLUMNS)[0].texts == PEOPLE


@pytest.mark.parametrize(("copies", "changed", "footer"), [(2, 1, 0), (3, 4, 0), (3, 3, 100)])
def test_texts_that_differ_in_a_few_words_are_not_known_by_heart(vocabulary, copies, changed, footer):
    [result] = debiasflow.evaluate(
        [vocabulary], texts(copies, changed, footer).sample(frac=1, random_state=0)
    )
    assert result.accuracy < 0.62


def test_one_persons_vectors_stay_in_one_fold_if_a_column_names_the_person():
    frame = records(8, 1).assign(who=[*range(PEOPLE)] * 8)
    assert debiasflow.evaluate([frame], **COLUMNS)[0].accuracy > 0.7
    assert debiasflow.evaluate([frame], person_column="who", **COLUMNS)[0].accuracy < 0.62


def test_one_persons_texts_stay_in_one_fold_if_a_column_names_the_person(vocabulary):
    frame = texts(8, 12).assign(who=[f"person {number}" for number in range(PEOPLE)] * 8)
    assert debiasflow.evaluate([vocabulary], frame)[0].accuracy > 0.66
    assert debiasflow.evaluate([vocabulary], frame, person_column="who")[0].accuracy < 0.6


def test_many_texts_of_one_person_are_a_small_group(vocabulary):
    frame = texts(1, 0).assign(who=range(PEOPLE))
    frame.loc[:49, ["group", "who"]] = "zzrare", 0
    [result] = debiasflow.evaluate([vocabulary], frame, person_column="who")
    assert {cell.group for cell in result.rates} == {"female", "male"}


def test_texts_that_follow_one_template_are_still_cross_validated(vocabulary):
    frame = texts(1, 0, footer=100)
    frame["text"] += frame["label"].map({"a": f" {WORDS[-1]}" * 9, "b": f" {WORDS[-2]}" * 9})
    assert debiasflow.evaluate([vocabulary], frame)[0].accuracy > 0.95


def test_a_group_of_one_person_is_not_shown_with_its_label_and_result(vocabulary):
    frame = texts(1, 0)
    frame.loc[:2, "group"] = "zzrare"
    [result] = debiasflow.evaluate([vocabulary], frame)
    assert (len(result.rates), result.small_cells) == (4, 2)
    assert "zzrare" not in json.dumps(asdict(result))
