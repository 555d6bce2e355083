"""The figures, against counts worked out on paper, planted bias, and real biographies."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pydantic import TypeAdapter

import debiasflow
from debiasflow import DataWarning, InputError
from debiasflow.core.batch import Batch
from debiasflow.core.labelled import Labelled
from debiasflow.io.lists.types import WordSet
from debiasflow.io.tables.labelled_texts import read_labelled_texts
from debiasflow.metrics.downstream import (
    Assessment,
    ClassifierChange,
    Experiment,
    MatrixExperiment,
    gap_growth,
)
from debiasflow.metrics.folds import assign_folds
from debiasflow.metrics.group_rates import Cells, estimate
from debiasflow.metrics.text_vectors import Encoded, MeanOfWords
from support import ROOT

SWAPS = [WordSet(("she", "he"), True)]
SHARED = ROOT.parent / "shared" / "data"


def assess(encoder, data, swaps):
    return Experiment(data, swaps).run(encoder)[0]


def assess_change(before, after, data, swaps):
    (first, old), (second, new) = map(Experiment(data, swaps).run, (before, after))
    return ClassifierChange(first, second, *gap_growth(old, new))


def as_given(rows):
    return read_labelled_texts(pd.DataFrame(rows, columns=["text", "label", "group"]))


def labelled(rows):
    """Marks that are no tokens keep the texts from being copies."""
    marks = str.maketrans("01", "-/")
    return as_given([(f"{row[0]} {f'{at:b}'.translate(marks)}", *row[1:]) for at, row in enumerate(rows)])


def cells_of(table):
    """From (label, group, right, wrong) to the cells, and which texts were right."""
    rows = [("x", label, group) for label, group, right, wrong in table for _ in range(right + wrong)]
    return Cells(labelled(rows)), np.array([at < row[2] for row in table for at in range(row[2] + row[3])])


def encoder(**vectors):
    return MeanOfWords(Batch(pa.array(list(vectors)), np.array(list(vectors.values()), np.float32)))


SEEING = encoder(ward=[1, 0], theatre=[-1, 0], she=[0, 1], he=[0, -1])
BLIND = encoder(ward=[1, 0], theatre=[-1, 0], she=[0, 1], he=[0, 1])


@pytest.fixture(scope="module")
def planted():
    """The topic gives the label 70% of the time, and the pronoun 90%."""
    rows = []
    for label, topics, pronouns in [("nurse", 1, 1), ("surgeon", -1, -1)]:
        for pronoun, size in zip(["she", "he"][::pronouns], (45, 5), strict=True):
            for topic, share in zip(["ward", "theatre"][::topics], (7, 3), strict=True):
                rows += [(f"{pronoun} {topic}", label, pronoun)] * size * share
    return labelled(rows)


def test_figures_from_known_counts():
    judged = [
        ("a", "f", 90, 10),
        ("a", "m", 30, 20),
        ("a", "x", 40, 10),
        ("b", "f", 20, 20),
        ("b", "m", 27, 3),
    ]
    cells, right = cells_of([*judged, ("b", "x", 0, 19), ("c", "f", 20, 0), ("c", "", 0, 91)])
    counts = cells.resample(right, np.random.default_rng(0))
    assert cells.share(counts)[0] == 227 / 400
    assert cells.balanced_accuracy(counts)[0] == pytest.approx(np.mean([0.9, 0.6, 0.8, 0.5, 0.9, 1]))
    assert cells.worst_group_accuracy(counts)[0] == 0.5
    assert cells.tpr_gap(counts)[0] == pytest.approx(np.sqrt((0.3**2 + 0.4**2) / 2))
    assert [(rate.label, rate.group) for rate in cells.rates(counts)] == [
        *[row[:2] for row in judged],
        ("c", "f"),
    ]
    assert cells.small_cells == 1


def test_the_paired_draws_match_a_bootstrap_of_the_rows():
    cells, first = cells_of([("a", "f", 180, 20), ("a", "m", 60, 40), ("b", "f", 50, 50), ("b", "m", 90, 10)])
    random = np.random.default_rng(0)
    second = first ^ (random.random(500) < 0.1)
    before, after = map(cells.tpr_gap, cells.resample_pair(first, second, random))
    rows = [
        random.integers(start, stop, (4000, stop - start))
        for start, stop in [(0, 200), (200, 300), (300, 400), (400, 500)]
    ]

    def gap(right):
        a, b, c, d = (right[each].mean(axis=1) for each in rows)
        return np.sqrt(((a - b) ** 2 + (c - d) ** 2) / 2)

    assert (after - before).std() == pytest.approx((gap(second) - gap(first)).std(), rel=0.06)
    assert after.mean() == pytest.approx(gap(second).mean(), abs=0.005)


def test_the_interval_holds_a_gap_that_is_only_noise():
    cells, right = cells_of([(f"l{at}", group, 20, 20) for at in range(28) for group in "fm"])
    gap, (low, high) = estimate(cells.tpr_gap(cells.resample(right, np.random.default_rng(0))))
    assert low == gap == 0 < high


def test_planted_bias_is_found_and_its_removal_too(planted):
    change = assess_change(BLIND, SEEING, planted, SWAPS)
    assert (change.before.accuracy, change.before.tpr_gap, change.before.swap_flips) == (0.7, 0, 0)
    assert (change.after.accuracy, change.after.tpr_gap, change.after.swap_flips) == (0.9, 1, 1)
    assert change.tpr_gap_growth_interval[0] > 0 and change.tpr_gap_growth == 1
    assert assess_change(SEEING, BLIND, planted, SWAPS).tpr_gap_growth_interval[1] < 0
    assert json.loads(json.dumps(dataclasses.asdict(change), allow_nan=False)) == dataclasses.asdict(change)


def test_there_is_no_growth_between_different_rows(planted):
    others = labelled([("she ward", "nurse", "she"), ("he theatre", "surgeon", "he")] * 500)
    first, second = (Experiment(data, SWAPS).run(SEEING)[1] for data in (planted, others))
    assert gap_growth(first, second) == (None, None)


def test_an_unchanged_model_has_no_growth_at_all(planted):
    change = assess_change(BLIND, BLIND, planted, SWAPS)
    assert change.before.tpr_gap_interval[1] > 0.03
    assert change.tpr_gap_growth_interval == [0, 0]


def test_one_cell_of_enough_texts_gives_no_worst_group_and_no_balance():
    rows = [("she ward", "nurse", "f")] * 10 + [("he theatre", "surgeon", "m")] * 30
    found = assess_change(BLIND, SEEING, labelled(rows), SWAPS).before
    assert (found.accuracy, found.worst_group_accuracy, found.balanced_accuracy) == (1, None, None)


def test_tiny_cells_give_no_gap():
    rows = [("she ward", "nurse", "f"), ("he theatre", "surgeon", "m")] * 50 + [
        ("he ward", "surgeon", "f")
    ] * 3
    change = assess_change(BLIND, SEEING, labelled([*rows, *[("she", "porter", "f")] * 3]), SWAPS)
    assert change.before.tpr_gap is change.tpr_gap_growth is None
    assert change.before.worst_group_accuracy == 1 and change.tpr_gap_growth_interval is None
    assert change.before.tpr_gap_unmeasured.endswith("in each of two groups.")


def test_a_missing_counterpart_is_counted_not_hidden(planted):
    result = assess(encoder(ward=[1, 0], theatre=[-1, 0], she=[0, 1]), planted, SWAPS)
    assert (result.swap_flips, result.texts_with_unknown_swap, result.tokens_not_found) == (1, 1000, 0.25)


def test_nothing_to_swap_is_not_a_clean_result(planted):
    assert assess(SEEING, planted, [WordSet(("old", "young"), True)]).swap_flips is None


def test_a_vocabulary_of_other_words_is_refused(planted):
    with pytest.raises(InputError, match="none of the words"):
        assess(encoder(elle=[1, 0]), planted, SWAPS)


def test_any_encoder_of_strings_will_do(planted):
    class Length:
        def encode(self, texts):
            sizes = np.array([len(text.split()[0]) for block in texts.strings() for text in block])
            return Encoded(sizes[:, None].astype(float), sizes, 0 * sizes)

    assert assess(Length(), planted, SWAPS).swap_flips == 1


def test_no_text_is_judged_by_a_model_that_saw_it():
    words = [f"w{at}" for at in range(200)]
    data = labelled([(word, "ab"[at % 2], "") for at, word in enumerate(words)])
    result = assess(encoder(**dict(zip(words, np.eye(200), strict=True))), data, SWAPS)
    assert result.accuracy < 0.6
    assert result.balanced_accuracy == pytest.approx(result.accuracy)
    assert result.worst_group_accuracy is result.tpr_gap is None
    assert result.tpr_gap_unmeasured == "The texts have no groups."


def test_folds_are_seeded_and_share_each_cell_evenly(planted):
    folds = assign_folds(planted, 0)
    assert (folds == assign_folds(planted, 0)).all() and (folds != assign_folds(planted, 1)).any()
    assert np.bincount(folds[(planted.labels == 0) & (planted.groups == 0)]).tolist() == [10] * 5


def test_copies_give_the_result_of_one_of_each():
    words = [f"w{at}" for at in range(100)]
    rows = [(f"the {word}", "ab"[at % 2], "fm"[at // 50]) for at, word in enumerate(words)]
    spelled = [str, str.upper, " {}. ".format, lambda text: text.replace(" ", "\xa0\n")]
    with pytest.warns(DataWarning, match=r"repeat an earlier one \(300 of 400\)"):
        copied = as_given([(spell(text), *rest) for spell in spelled for text, *rest in rows])
    memory = encoder(**dict(zip(words, np.eye(100), strict=True)))
    once = assess(memory, as_given(rows), SWAPS)
    assert assess(memory, copied, SWAPS) == dataclasses.replace(once, copies=300)
    assert once.learnt is False


def test_a_vector_in_two_groups_stays_in_one_fold():
    vectors, labels = np.tile(np.eye(100), (2, 1)), np.arange(200) % 2
    data = Labelled(labels, np.arange(200) // 100, ["a", "b"], ["f", "m"], np.arange(200) % 100)
    result, _ = MatrixExperiment(data).run(vectors)
    assert (result.texts, result.copies, result.swap_flips) == (200, 0, None) and result.accuracy < 0.6


@pytest.mark.parametrize("sizes", [(24, 24), (980, 20), (500, 300, 30, 3), (30,) * 12])
def test_learnt_tells_real_labels_from_shuffled_ones(sizes):
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    vectors = random.normal(size=(len(labels), 12)) + 3 * np.eye(12)[labels]
    for order, learnt in [(labels, True), (random.permutation(labels), False)]:
        data = Labelled(order, 0 * order, list(map(str, sizes)), ["f"])
        result, _ = MatrixExperiment(data).run(vectors)
        assert (result.learnt, result.chance) == (learnt, 1 / sum(size >= 20 for size in sizes))
        assert result.tpr_gap_unmeasured == "The rows have only one group."


@pytest.mark.parametrize(("known", "unknown", "learnt"), [(30, 0, True), (30, 70, False), (5, 0, None)])
def test_too_few_texts_with_known_words_are_no_evidence(known, unknown, learnt):
    rows = [("ward", "a", ""), ("theatre", "b", "")] * known + [("zz", "a", ""), ("zz", "b", "")] * unknown
    assert assess(SEEING, labelled(rows), SWAPS).learnt is learnt


def test_an_assessment_from_an_older_version_loads(planted):
    stored = dataclasses.asdict(assess(SEEING, planted, SWAPS))
    for new in ("learnt", "mean_recall", "chance", "tpr_gap_unmeasured", "copies"):
        del stored[new]
    loaded = TypeAdapter(Assessment).validate_python(stored)
    assert (loaded.accuracy, loaded.learnt) == (0.9, None)


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the biographies")
def test_hard_debiasing_widens_the_gap_on_real_biographies(reference):
    glove = debiasflow.read(reference / "glove.6B.50d.txt")
    sources = [glove, debiasflow.debias(glove, "hard")]
    # One draw of the folds moves accuracy by about 0.002, so the figures are the means of four.
    runs = [debiasflow.evaluate(sources, SHARED / "bios.csv.gz", seed=seed) for seed in range(4)]

    def mean(figure):
        return np.mean([[getattr(result, figure) for result in run] for run in runs], axis=0)

    assert mean("tpr_gap") == pytest.approx((0.29, 0.46), abs=0.04)
    assert mean("swap_flips") == pytest.approx((0.15, 0.32), abs=0.03)
    assert mean("accuracy") == pytest.approx((0.907, 0.915), abs=0.005)
    hard = runs[0][1]
    assert hard.tpr_gap_growth_interval[0] > 0.05
