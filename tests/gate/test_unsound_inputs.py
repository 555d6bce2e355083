"""Sources and word lists that keep every exact guarantee, and are nonsense all the same."""

import numpy as np
import pandas as pd
import pytest

import debiasflow
from debiasflow import Embeddings, InputError
from support import ROOT
from support.running import publish
from support.verdicts import failed, outcomes


def bundled(file):
    """The rows of a bundled list, in lower case."""
    lines = (ROOT / "wordlists" / file).read_text("utf-8").lower().splitlines()
    rows = [line.split(",") for line in lines if line and not line.startswith("#")]
    return rows[1:] if file.endswith(".csv") else rows


def rows_of(embeddings, rows):
    return Embeddings([embeddings.words[row] for row in rows], embeddings.vectors[rows])


def test_a_source_that_lacks_most_of_each_list_fails_each_coverage(audit, glove):
    missing = {"girl", "mother", "daughter", "gal", "herself", "mary"}
    for file in ("gender_specific.txt", "professions.txt", "wordsim353.csv", "men.csv", "equalize_pairs.csv"):
        missing |= {row[0] for row in bundled(file)}
    missing -= {"she", "he", "woman", "man", "her", "his"}
    source = rows_of(glove, np.flatnonzero(~np.isin(glove.words, list(missing))))
    lists = ("definitional", "equalize", "specific", "targets", "wordsim353", "men")
    assert failed(audit(source, method="hard").metrics) >= {f"{name}_coverage" for name in lists}


def test_vectors_with_no_direction_are_rejected(audit, glove, config):
    noise = Embeddings(glove.words, np.random.default_rng(0).standard_normal(glove.vectors.shape, np.float32))
    assert "variance_explained" in failed(
        audit(noise, config=config("direction.keep_all_pairs = true")).metrics
    )


def test_dropping_most_pairs_does_not_make_the_direction_clear(audit, config):
    assert "definitional_agreement" in failed(audit(config=config("direction.min_agreement = 0.85")).metrics)


@pytest.mark.parametrize(
    ("pairs", "check"),
    [("river,tax\nmusic,steel\nbread,election", "definitional_agreement"), ("river,tax", "pole_alignment")],
)
def test_definitional_pairs_that_are_no_pairs_are_rejected(audit, lists, pairs, check):
    assert check in failed(audit(wordlists=lists(definitional_csv=f"female,male\n{pairs}\n")).metrics)


@pytest.mark.parametrize(
    "files",
    [
        {"equalize_csv": "female,male\nking,queen\nuncle,aunt\nbrother,sister\n"},
        {"definitional_csv": "female,male\nhe,she\nman,woman\nboy,girl\n", "equalize_csv": "female,male\n"},
    ],
)
def test_swapped_columns_are_refused_with_the_question(glove, lists, tmp_path, files):
    folder = lists(**files)
    with pytest.raises(InputError, match="Are the columns swapped"):
        publish(tmp_path / "store", wordlists=folder)
    with pytest.raises(InputError, match="Are the columns swapped"):
        debiasflow.debias(glove, wordlists=folder)
    assert not list(tmp_path.glob("store/runs/*"))


def test_vectors_shuffled_among_the_words_are_rejected(audit, glove):
    paired = [
        word
        for file in ("definitional_pairs.csv", "equalize_pairs.csv")
        for row in bundled(file)
        for word in row
    ]
    free = np.flatnonzero(~np.isin(glove.words, paired))
    vectors = glove.vectors.copy()
    vectors[free] = vectors[np.random.default_rng(0).permutation(free)]
    assert "similarity_floor" in failed(audit(Embeddings(glove.words, vectors)).metrics)


def test_lists_that_give_a_check_nothing_to_measure_say_so_and_block_nothing(audit, lists):
    few_pairs = "word1,word2,score\n" + "".join(
        f"{a},{b},{score}\n" for a, b, score in bundled("men.csv")[:6]
    )
    folder = lists(
        definitional_csv="female,male\nshe,he\n",
        first_names_csv="name,group\nMary,female\nJohn,male\n",
        weat_toml='[own]\nx = ["gal", "gal"]\ny = ["male", "guy"]\na = ["she"]\nb = ["he"]',
        men_csv=few_pairs,
        wordsim353_csv=few_pairs,
    )
    metrics = audit(wordlists=folder).metrics
    assert metrics["passed"]
    assert {name for name, outcome in outcomes(metrics).items() if outcome == "not measured"} == {
        *("definitional_agreement", "variance_explained", "names_balanced", "weat_own"),
        *("men", "wordsim353", "similarity_floor"),
    }


def test_a_grown_weat_score_and_an_empty_specific_list_only_warn(audit, lists):
    # In GloVe these pairs barely differ in gender, so equalizing them strengthens the association.
    test = '[own]\nx = ["female", "gal"]\ny = ["male", "guy"]\na = ["she"]\nb = ["he"]'
    metrics = audit(method="hard", wordlists=lists(weat_toml=test, specific_txt="")).metrics
    assert metrics["passed"]
    assert outcomes(metrics)["weat_own"] == outcomes(metrics)["specific_words"] == "warning"


def test_alphabetical_rows_get_no_claim_about_frequency(audit, glove):
    metrics, page = audit(rows_of(glove, np.argsort(glove.words)))
    assert metrics["passed"] and not metrics["frequency_order"]
    assert "requent words" not in page and "seem to be in order of frequency" in page


def test_a_method_that_needs_frequent_words_first_is_rejected_without_them(glove):
    [row] = debiasflow.compare(rows_of(glove, np.arange(len(glove))[::-1]), ["deep"])
    assert "frequency_order" in row["failed"]


@pytest.mark.parametrize("method", ["hard", "leace"])
def test_a_debiased_source_is_called_that_and_its_noise_is_not_ranked(audit, debiased, method):
    metrics, page = audit(debiased, method=method)
    assert metrics["passed"] and metrics["bias"]["most_biased"] == [[], []]
    assert metrics["remains"]["linear_probe"] == [] and metrics["remains"]["rbf_control"] is None
    assert "The source has nothing along the gender direction" in page and "Leaning female" not in page


def test_a_likely_group_column_is_named(audit, bios, tmp_path):
    pd.read_csv(bios).rename(columns={"group": "gender"}).to_csv(tmp_path / "texts.csv", index=False)
    with pytest.raises(InputError, match="--group-column gender"):
        audit(data=tmp_path / "texts.csv")


@pytest.mark.parametrize("line", ["gate.max_drift = true", "seed = true", "method_options.lambda = true"])
def test_true_is_no_number(audit, config, line):
    with pytest.raises(InputError, match="not true or false"):
        audit(config=config(line))
