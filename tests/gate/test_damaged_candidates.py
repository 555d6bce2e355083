"""A candidate is read back from its file, so damage on disk trips the gate."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from great_expectations.core import ExpectationSuite

import debiasflow
from debiasflow import tasks
from debiasflow.runs.values import Workspace
from support import EXCERPT, ROOT
from support.running import publish, read_json
from support.verdicts import failed


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Rows:
    """A candidate's file, in memory and open to damage."""

    def __init__(self, candidate):
        table = pq.read_table(candidate.path)
        self.words, self.vectors = table["word"].to_pylist(), np.stack(table["vector"].to_numpy())
        self.columns = {name: table[name].to_numpy().copy() for name in table.column_names[2:]}
        self.direction = candidate.subspace.basis[0]

    def __getitem__(self, word):
        return self.vectors[self.words.index(word)]

    def __setitem__(self, word, vector):
        self.vectors[self.words.index(word)] = vector

    def scramble(self, words):
        """New vectors that keep every exact guarantee."""
        chosen = np.isin(self.words, list(words)) & (self.columns["treatment"] == "neutralized")
        noise = np.random.default_rng(0).standard_normal((chosen.sum(), len(self.direction)))
        self.vectors[chosen] = unit(debiasflow.neutralize(noise, self.direction))

    def write(self, path):
        vectors = pa.FixedSizeListArray.from_arrays(self.vectors.ravel(), self.vectors.shape[1])
        pq.write_table(pa.table({"word": self.words, "vector": vectors} | self.columns), path)


def build(folder, method):
    """In a workspace of no store, so that a rejected candidate stays open for the next test."""
    inputs = tasks.download(debiasflow.RunSpec(source=EXCERPT, method=method))
    table = tasks.convert(inputs, Workspace(folder, dry_run=True))
    return tasks.equalize(tasks.neutralize(table, tasks.estimate_direction(table)))


def validate_damaged(candidate, damage):
    """The content of metrics.json. The candidate is sound again afterwards."""
    sound = shutil.copy(candidate.path, candidate.folder / "sound")
    rows = Rows(candidate)
    damage(rows)
    rows.write(candidate.path)
    try:
        tasks.validate(candidate)
    finally:
        shutil.move(sound, candidate.path)
    return json.loads((candidate.folder / "metrics.json").read_bytes(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def candidate(tmp_path_factory):
    return build(tmp_path_factory.mktemp("candidate"), "hard")


def rated_words(file):
    return (
        pd.read_csv(ROOT / "wordlists" / file, comment="#").iloc[:, :2].apply(lambda words: words.str.lower())
    )


def leave_as_it_is(rows):
    pass


def swap_two_words(rows):
    rows.words[500], rows.words[501] = rows.words[501], rows.words[500]


def lose_the_last_row(rows):
    rows.words, rows.vectors = rows.words[:-1], rows.vectors[:-1]
    rows.columns = {name: column[:-1] for name, column in rows.columns.items()}


def plant_nan(rows):
    rows["crocodile"][3] = np.nan


def plant_infinity(rows):
    rows["crocodile"][3] = np.inf


def lengthen_a_row(rows):
    rows["crocodile"] *= 1.0001


def blank_a_row(rows):
    rows["crocodile"] = 0


def call_a_neutral_word_kept(rows):
    rows.columns["treatment"][rows.words.index("crocodile")] = "kept"


def misstate_a_length(rows):
    rows.columns["source_norm"][rows.words.index("crocodile")] *= 2


def tilt_a_profession(rows):
    rows["nurse"] = unit(rows["nurse"] + 0.1 * rows.direction)


def move_a_kept_word(rows):
    rows["duchess"] = unit(rows["duchess"] + 1e-4 * rows["crocodile"])


def push_one_of_a_pair(rows):
    rows["she"] = unit(rows["she"] + 0.01 * rows.direction)


def swap_a_pair(rows):
    rows["she"], rows["he"] = rows["he"].copy(), rows["she"].copy()


def scramble_rated_words(rows):
    rows.scramble(rated_words("men.csv").iloc[:300, 0])


def scramble_unrated_words(rows):
    rated = {*rated_words("men.csv").to_numpy().flat, *rated_words("wordsim353.csv").to_numpy().flat}
    rows.scramble(set(rows.words[::3]) - rated)


@pytest.mark.parametrize(
    ("damage", "checks"),
    [
        (leave_as_it_is, set()),
        (lengthen_a_row, {"length_error"}),
        (blank_a_row, {"length_error"}),
        (tilt_a_profession, {"direct_bias", "neutral_projection", "pair_distance_gap"}),
        (move_a_kept_word, {"kept_movement"}),
        (push_one_of_a_pair, {"pair_asymmetry", "pair_distance_gap"}),
        (swap_a_pair, {"pairs_on_wrong_side"}),
        (scramble_rated_words, {"men", "wordsim353", "similarity_floor"}),
        (scramble_unrated_words, {"neighbour_overlap"}),
    ],
)
def test_damage_trips_its_checks_and_no_others(candidate, damage, checks):
    assert failed(validate_damaged(candidate, damage)) == checks


@pytest.mark.parametrize("damage", [swap_two_words, lose_the_last_row])
def test_a_broken_file_also_fails_what_could_not_be_computed(candidate, damage):
    metrics = validate_damaged(candidate, damage)
    assert failed(metrics) >= {"different_words", "neighbour_overlap", "direct_bias"}
    assert metrics["uses"] == []


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (plant_nan, "non_finite_rows"),
        (plant_infinity, "length_error"),
        (call_a_neutral_word_kept, "wrong_records"),
        (misstate_a_length, "wrong_records"),
    ],
)
def test_a_failure_names_its_word(candidate, damage, check):
    checks = {entry["name"]: entry for entry in validate_damaged(candidate, damage)["checks"]}
    assert (checks[check]["outcome"], checks[check]["words"]) == ("failed", ["crocodile"])


def test_a_method_that_adds_bias_is_rejected(tmp_path):
    def add_bias(rows):
        neutral = rows.columns["treatment"] == "neutralized"
        rows.vectors[neutral] = unit(rows.vectors[neutral] + 0.3 * rows.direction)

    assert failed(validate_damaged(build(tmp_path, "soft"), add_bias)) >= {"direct_bias", "soft_objective"}


def test_a_version_keeps_suites_that_great_expectations_reads(tmp_path):
    outcome = publish(tmp_path)
    for name in ("figures", "words"):
        suite = ExpectationSuite(**read_json(outcome, f"great_expectations/{name}_suite.json"))
        statistics = read_json(outcome, f"great_expectations/{name}_result.json")["statistics"]
        assert statistics["successful_expectations"] == len(suite.expectations) >= 5


def test_zero_rows_and_rows_along_the_direction_pass(candidate, glove, tmp_path):
    direction = candidate.subspace.basis[0]
    vectors = np.vstack([0 * direction, 3 * direction, glove.vectors])
    debiasflow.Embeddings(["<pad>", "<along>", *glove.words], vectors).write(tmp_path / "odd.parquet")
    outcome = publish(tmp_path / "store", tmp_path / "odd.parquet", method="hard")
    assert outcome.status == "published"
    assert not debiasflow.read(Path(outcome.path, "embeddings.parquet")).vectors[:2].any()
