"""Inputs that keep every exact guarantee, and are nonsense all the same."""

from pathlib import Path

import numpy as np
import pytest

import debiasflow
from debiasflow import Embeddings, InputError
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.metrics.row_order import in_frequency_order
from debiasflow.runs.config import load_spec
from support import EXCERPT
from support.running import publish, read_json


def outcomes(metrics, outcome):
    return {check["name"] for check in metrics["checks"] if check["outcome"] == outcome}


def audited(source, folder, **options):
    metrics = debiasflow.audit(source, folder / "report.html", **options)
    return metrics, (folder / "report.html").read_text(encoding="utf-8")


def reordered(embeddings, rows):
    return Embeddings([embeddings.words[row] for row in rows], embeddings.vectors[rows])


def lists(folder, **files):
    (folder / "lists").mkdir()
    for name, content in files.items():
        (folder / "lists" / name.replace("_", ".")).write_text(content)
    return folder / "lists"


@pytest.mark.parametrize(
    ("pairs", "check"),
    [("river,tax\nmusic,steel\nbread,election", "definitional_agreement"), ("river,tax", "pole_alignment")],
)
def test_definitional_pairs_that_are_no_pairs_are_rejected(tmp_path, pairs, check):
    folder = lists(tmp_path, definitional_csv=f"female,male\n{pairs}\n")
    assert check in outcomes(read_json(publish(tmp_path / "store", wordlists=folder)), "failed")


@pytest.mark.parametrize(
    "files",
    [
        {"equalize_csv": "female,male\nking,queen\nuncle,aunt\nbrother,sister\n"},
        {"definitional_csv": "female,male\nhe,she\nman,woman\nboy,girl\n", "equalize_csv": "female,male\n"},
    ],
)
def test_swapped_columns_are_refused_with_the_question(glove, tmp_path, files):
    folder = lists(tmp_path, **files)
    with pytest.raises(InputError, match="Are the columns swapped"):
        publish(tmp_path / "store", wordlists=folder)
    with pytest.raises(InputError, match="Are the columns swapped"):
        debiasflow.debias(glove, wordlists=folder)
    assert not list(tmp_path.glob("store/runs/*"))


def test_vectors_shuffled_among_the_words_are_rejected_by_a_floor_that_users_can_set(glove, tmp_path):
    paired = {
        word.lower()
        for each in load_wordlists().definitional + load_wordlists().equalize
        for word in each.words
    }
    free = np.flatnonzero(~np.isin(glove.words, list(paired)))
    vectors = glove.vectors.copy()
    vectors[free] = vectors[np.random.default_rng(0).permutation(free)]
    Embeddings(glove.words, vectors).write(file := tmp_path / "shuffled.parquet")
    assert "similarity_floor" in outcomes(read_json(publish(tmp_path / "store", file)), "failed")
    lenient = read_json(publish(tmp_path / "store", file, gate={"min_similarity": -1}))
    assert "similarity_floor" in outcomes(lenient, "passed")


def test_an_empty_specific_list_warns(tmp_path):
    outcome = publish(tmp_path / "store", wordlists=lists(tmp_path, specific_txt=""))
    assert outcome.status == "published"
    assert "specific_words" in outcomes(read_json(outcome), "warning")


def test_row_order_is_noticed(glove):
    def ordered(rows):
        return in_frequency_order(reordered(glove, rows)._batch.tokens)

    rows = np.arange(len(glove))
    assert ordered(rows) and ordered(rows[:2000]) and ordered(rows[300:])
    assert not ordered(rows[::-1]) and not ordered(np.argsort(glove.words))
    assert not any(ordered(np.random.default_rng(seed).permutation(rows)) for seed in range(20))


@pytest.mark.parametrize("file", ["glove.6B.50d.txt", "word2vec-26k.bin"])
def test_the_published_files_count_as_in_frequency_order(reference, file):
    assert in_frequency_order(debiasflow.read(reference / file)._batch.tokens)


def test_alphabetical_rows_get_no_claim_about_frequency_and_deep_is_rejected(glove, tmp_path):
    alphabetical = reordered(glove, np.argsort(glove.words))
    metrics, page = audited(alphabetical, tmp_path)
    assert metrics["passed"] and not metrics["frequency_order"]
    assert "requent words" not in page and "seem to be in order of frequency" in page
    assert "frequency_order" in debiasflow.compare(alphabetical, ["deep"])[0]["failed"]


@pytest.mark.parametrize("method", ["hard", "leace"])
def test_a_debiased_source_is_called_that_and_its_noise_is_not_ranked(debiased, tmp_path, method):
    metrics, page = audited(debiased, tmp_path, method=method)
    assert metrics["passed"] and metrics["bias"]["already_neutral"]
    assert metrics["bias"]["most_biased"] == [[], []] and not metrics["remains"]["linear_probe"]
    assert "The source has nothing along the gender direction" in page and "Leaning female" not in page


@pytest.mark.parametrize(
    "line",
    ["gate.max_drift = true", "seed = true", "direction.components = true", "method_options.lambda = true"],
)
def test_true_is_no_number(tmp_path, line):
    (tmp_path / "config.toml").write_text(f"source = '{EXCERPT}'\n{line}")
    with pytest.raises(InputError, match=r"line 2: .*not true or false"):
        load_spec(tmp_path / "config.toml", {})


def test_a_benchmark_of_a_few_pairs_is_not_measured_and_blocks_nothing(tmp_path):
    few = "word1,word2,score\n" + "".join(
        f"{a},{b},{n}\n" for n, (a, b, _) in enumerate(load_wordlists().similarity["men"][:6])
    )
    outcome = publish(tmp_path / "store", wordlists=lists(tmp_path, men_csv=few, wordsim353_csv=few))
    assert outcome.status == "published"
    assert outcomes(read_json(outcome), "not measured") == {"men", "wordsim353", "similarity_floor"}
    assert "similarity ratings was not measured" in Path(outcome.path, "report.html").read_text(
        encoding="utf-8"
    )
