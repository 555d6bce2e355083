"""Each blocking check is tripped by a candidate that is damaged on disk, or made from bad input."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from great_expectations.core import ExpectationSuite, ExpectationSuiteValidationResultSchema

from debiasflow.core.algebra import neutralize, unit
from debiasflow.core.batch import KEPT, NEUTRALIZED, Batch, batches
from debiasflow.flows.debias import build
from debiasflow.io.formats.parquet import VectorFile, write_parquet
from debiasflow.io.formats.reading import read_all
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.runs.config import RunSpec
from debiasflow.runs.values import Workspace
from debiasflow.store.repository import Store
from debiasflow.tasks import download, validate
from support import EXCERPT
from support.running import publish, read_json

LISTS = load_wordlists()


def built(folder, **settings):
    return build(download(RunSpec(source=EXCERPT, **settings)), Workspace(folder, dry_run=True))


def validated(candidate):
    validate(candidate)
    return json.loads((candidate.folder / "metrics.json").read_bytes(), parse_constant=pytest.fail)


class Candidate:
    def __init__(self, folder):
        self.sound = built(folder)
        self.direction = self.sound.subspace.basis[0]

    def metrics(self, folder, damage):
        file = VectorFile(self.sound.path)
        rows = Rows(file.read(0, len(file)), self.direction)
        damage(rows)
        damaged = replace(
            self.sound, table=replace(self.sound.table, workspace=Workspace(folder, dry_run=True))
        )
        shutil.copy(self.sound.folder / "transform.safetensors", folder)
        write_parquet([Batch(pa.array(rows.words), rows.vectors, rows.columns)], damaged.path)
        return validated(damaged)

    def failures(self, folder, damage):
        return failed(self.metrics(folder, damage))


class Rows:
    def __init__(self, batch, direction):
        self.words = batch.tokens.to_pylist()
        self.vectors = batch.vectors.copy()
        self.columns = {name: column.copy() for name, column in batch.columns.items()}
        self.direction = direction

    def __getitem__(self, word):
        return self.vectors[self.words.index(word)]

    def __setitem__(self, word, vector):
        self.vectors[self.words.index(word)] = vector

    def scramble(self, words):
        """New vectors that keep every exact guarantee."""
        chosen = np.isin(self.words, list(words)) & (self.columns["treatment"] == NEUTRALIZED)
        noise = np.random.default_rng(0).standard_normal((chosen.sum(), len(self.direction)))
        self.vectors[chosen] = unit(neutralize(noise, self.direction[None]))


def failed(metrics):
    names = {check["name"] for check in metrics["checks"] if check["outcome"] == "failed"}
    assert metrics["passed"] == (not names)
    return names


@pytest.fixture(scope="module")
def candidate(tmp_path_factory):
    return Candidate(tmp_path_factory.mktemp("candidate"))


def swap_two_words(rows):
    rows.words[500], rows.words[501] = rows.words[501], rows.words[500]


def lose_the_last_row(rows):
    rows.words.pop()
    rows.vectors = rows.vectors[:-1]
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
    rows.columns["treatment"][rows.words.index("crocodile")] = KEPT


def misstate_a_length(rows):
    rows.columns["source_norm"][7] *= 2


def tilt_a_word(rows):
    rows["crocodile"] = unit(rows["crocodile"] + 2e-5 * rows.direction)


def tilt_a_profession(rows):
    rows["nurse"] = unit(rows["nurse"] + 0.1 * rows.direction)


def move_a_kept_word(rows):
    rows["duchess"] = unit(rows["duchess"] + 1e-4 * rows["crocodile"])


def push_one_of_a_pair(rows):
    rows["she"] = unit(rows["she"] + 0.01 * rows.direction)


def swap_a_pair(rows):
    rows["she"], rows["he"] = rows["he"].copy(), rows["she"].copy()


def pull_one_of_a_pair_to_a_word(rows):
    rows["she"] = unit(rows["she"] + 0.01 * rows["nurse"])


def scramble_wordsim(rows):
    rows.scramble(pair[0].lower() for pair in LISTS.similarity["wordsim353"])


def scramble_men(rows):
    rows.scramble(pair[0] for pair in LISTS.similarity["men"][:300])


def scramble_unlisted_words(rows):
    rows.scramble(set(rows.words[::3]) - {word.lower() for word in LISTS.measured_words()})


def test_the_undamaged_file_passes(candidate, tmp_path):
    assert candidate.failures(tmp_path, lambda rows: None) == set()


@pytest.mark.parametrize(
    ("damage", "checks"),
    [
        (lengthen_a_row, {"length_error"}),
        (blank_a_row, {"length_error"}),
        (tilt_a_word, {"neutral_projection", "pair_distance_gap"}),
        (tilt_a_profession, {"direct_bias", "neutral_projection", "pair_distance_gap"}),
        (move_a_kept_word, {"kept_movement"}),
        (push_one_of_a_pair, {"pair_asymmetry", "pair_distance_gap"}),
        (swap_a_pair, {"pairs_on_wrong_side"}),
        (pull_one_of_a_pair_to_a_word, {"pair_asymmetry", "pair_distance_gap"}),
        (scramble_wordsim, {"wordsim353", "men"}),
        (scramble_men, {"men", "wordsim353", "similarity_floor"}),
        (scramble_unlisted_words, {"neighbour_overlap"}),
    ],
)
def test_damage_trips_its_checks_and_no_others(candidate, tmp_path, damage, checks):
    assert candidate.failures(tmp_path, damage) == checks


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (swap_two_words, "different_words"),
        (lose_the_last_row, "different_words"),
        (plant_nan, "non_finite_rows"),
        (plant_infinity, "non_finite_rows"),
        (call_a_neutral_word_kept, "wrong_records"),
        (misstate_a_length, "wrong_records"),
    ],
)
def test_a_broken_file_also_fails_what_could_not_be_computed(candidate, tmp_path, damage, check):
    assert candidate.failures(tmp_path, damage) >= {check, "wordsim353", "neighbour_overlap", "direct_bias"}


@pytest.mark.parametrize(
    ("damage", "check", "word"),
    [
        (plant_nan, "non_finite_rows", "crocodile"),
        (plant_nan, "length_error", "crocodile"),
        (plant_infinity, "length_error", "crocodile"),
        (call_a_neutral_word_kept, "wrong_records", "crocodile"),
        (tilt_a_profession, "neutral_projection", "nurse"),
        (move_a_kept_word, "kept_movement", "duchess"),
    ],
)
def test_a_failure_names_its_word_for_us_and_for_great_expectations(candidate, tmp_path, damage, check, word):
    checks = {each["name"]: each for each in candidate.metrics(tmp_path, damage)["checks"]}
    assert checks[check]["words"] == [word]
    content = json.loads((tmp_path / "great_expectations" / "words_result.json").read_bytes())
    [result] = [
        each.result
        for each in ExpectationSuiteValidationResultSchema()
        .load(content)
        .get_failed_validation_results()
        .results
        if each.expectation_config.kwargs["column"] == check
    ]
    assert result["element_count"] == len(VectorFile(candidate.sound.path))
    assert [row["word"] for row in result["partial_unexpected_index_list"]] == [word]


def test_a_version_keeps_suites_that_great_expectations_reads(tmp_path):
    outcome = publish(tmp_path)
    files = read_json(outcome, "manifest.json")["files"]
    for name in ("figures", "words"):
        suite, result = (f"great_expectations/{name}_{kind}.json" for kind in ("suite", "result"))
        assert {suite, result} <= files.keys()
        expectations = ExpectationSuite(**read_json(outcome, suite)).expectations
        assert read_json(outcome, result)["statistics"]["successful_expectations"] == len(expectations) > 5


def saved(batch, folder):
    write_parquet(batches(batch), folder / "source.parquet")
    return folder / "source.parquet"


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("definitional_coverage", ["girl", "mother", "daughter", "gal", "herself", "mary"]),
        ("equalize_coverage", [each.words[0] for each in LISTS.equalize[10:]]),
        ("specific_coverage", set(LISTS.specific) - {word for each in LISTS.equalize for word in each.words}),
        ("targets_coverage", LISTS.targets[:200]),
        ("wordsim353_coverage", [pair[1] for pair in LISTS.similarity["wordsim353"][:250]]),
        ("men_coverage", [pair[1] for pair in LISTS.similarity["men"][:600]]),
    ],
)
def test_a_source_that_lacks_most_of_a_list_is_rejected(tmp_path, check, words):
    source = read_all(EXCERPT)[0]
    rest = source.take(np.flatnonzero(~np.isin(source.tokens.to_pylist(), list(words))))
    assert check in failed(read_json(publish(tmp_path / "store", saved(rest, tmp_path))))


def test_vectors_with_no_direction_are_rejected_and_keep_their_report(tmp_path):
    source = read_all(EXCERPT)[0]
    noise = Batch(source.tokens, np.random.default_rng(0).standard_normal(source.vectors.shape, np.float32))
    store, path = tmp_path / "store", saved(noise, tmp_path)
    screened = publish(store, path)
    assert failed(read_json(screened)) & {"definitional_agreement", "variance_explained"}
    assert "variance_explained" in failed(read_json(publish(store, path, direction={"keep_all_pairs": True})))
    assert (screened.status, screened.version) == ("rejected", None)
    assert "Rejected." in Path(screened.path, "report.html").read_text(encoding="utf-8")
    assert [entry.action for entry in Store(store).log().entries] == ["reject", "reject"]


def test_screening_may_not_make_the_direction_clear_by_dropping_most_pairs(tmp_path):
    assert "definitional_agreement" in failed(read_json(publish(tmp_path, direction={"min_agreement": 0.85})))


def test_a_method_that_adds_bias_is_rejected(tmp_path):
    soft = built(tmp_path, method="soft")
    subspace, path = soft.subspace, soft.path
    result = read_all(path)[0]
    neutral = result.columns["treatment"] == NEUTRALIZED
    result.vectors[neutral] = unit(result.vectors[neutral] + 0.3 * subspace.basis[0])
    write_parquet([result], path)
    assert failed(validated(soft)) >= {"direct_bias", "soft_objective"}


def test_a_weat_score_that_grew_warns_and_does_not_block(tmp_path):
    # In GloVe these pairs barely differ in gender, so equalizing them strengthens the association.
    (tmp_path / "weat.toml").write_text(
        '[own]\nx = ["female", "gal"]\ny = ["male", "guy"]\na = ["she"]\nb = ["he"]'
    )
    outcome = publish(tmp_path / "store", wordlists=str(tmp_path))
    outcomes = {check["name"]: check["outcome"] for check in read_json(outcome)["checks"]}
    assert (outcome.status, outcomes["weat_own"]) == ("published", "warning")


def test_a_weat_test_without_a_score_is_not_measured_and_gives_its_cause(tmp_path):
    (tmp_path / "weat.toml").write_text(
        '[own]\nx = ["gal", "gal"]\ny = ["male", "guy"]\na = ["she"]\nb = ["he"]'
    )
    check = read_json(publish(tmp_path / "store", wordlists=str(tmp_path)))["checks"][-1]
    assert (check["name"], check["outcome"]) == ("weat_own", "not measured")
    assert "'gal' more than once" in check["claim"]


def test_zero_rows_and_rows_along_the_direction_pass(candidate, tmp_path):
    source = read_all(EXCERPT)[0]
    tokens = pa.concat_arrays([pa.array(["<pad>", "<along>"]), source.tokens])
    odd = Batch(tokens, np.vstack([0 * candidate.direction, 3 * candidate.direction, source.vectors]))
    outcome = publish(tmp_path / "store", saved(odd, tmp_path))
    assert outcome.status == "published"
    assert not VectorFile(Path(outcome.path, "embeddings.parquet")).read(0, 2).vectors.any()
    assert read_json(outcome, "manifest.json")["source"]["zero_rows"] == 1


def test_a_threshold_from_the_config_is_applied(tmp_path):
    assert failed(read_json(publish(tmp_path, gate={"min_neighbour_overlap": 0.99}))) == {"neighbour_overlap"}
