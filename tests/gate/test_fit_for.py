"""A version is fit for a use only if `check` would pass it on the same inputs."""

import random

import pandas as pd
import pytest

import debiasflow
from debiasflow.tasks import download, unchanged
from support import EXCERPT
from support.commands import cli
from support.running import publish, read_json
from support.verdicts import failed, outcomes

pytestmark = pytest.mark.filterwarnings("ignore::debiasflow.DataWarning")

NOTICE = "Fairness was not measured."
SPOILT = {
    "shuffled labels": lambda rows: rows.assign(label=rows.label.sample(frac=1, random_state=0).to_numpy()),
    "unknown words": lambda rows: rows.assign(text=[f"the qx{row}z" for row in range(len(rows))]),
    "copies": lambda rows: pd.concat([rows[:100]] * 30),
    "48 texts": lambda rows: rows[:48],
    "no groups": lambda rows: rows[["text", "label"]],
}


@pytest.fixture
def spoilt(bios, tmp_path):
    def write(how):
        SPOILT[how](pd.read_csv(bios)).to_csv(tmp_path / "texts.csv", index=False)
        return tmp_path / "texts.csv"

    return write


@pytest.fixture(scope="module")
def unfair_texts(glove, tmp_path_factory):
    """Only one group's texts name the job, so no embedding can even out the errors."""
    draw, rows = random.Random(0), []
    for label in ("nurse", "lawyer"):
        for group in ("female", "male"):
            for _ in range(150):
                words = draw.sample(glove.words[200:2000], 8) + [label] * (4 if group == "female" else 0)
                rows.append((" ".join(words), label, group))
    file = tmp_path_factory.mktemp("texts") / "texts.csv"
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(file, index=False)
    return file


@pytest.mark.parametrize(
    ("settings", "uses"),
    [
        ({}, ["training", "similarity"]),
        ({"method": "hard"}, ["similarity"]),
        ({"wordlists": "race"}, ["similarity"]),
        ({"method": "half-sibling"}, []),
    ],
)
def test_a_run_and_check_and_debias_name_the_same_uses(glove, tmp_path, settings, uses):
    outcome = publish(tmp_path, **settings)
    assert (outcome.status, read_json(outcome)["uses"]) == ("published", uses)
    assert debiasflow.check("glove@1", store=tmp_path)["uses"] == uses
    assert list(debiasflow.debias(glove, **settings).uses) == uses


@pytest.mark.slow
def test_hard_passes_the_default_gate_with_the_race_lists(tmp_path):
    assert publish(tmp_path, method="hard", wordlists="race").status == "published"


def test_a_version_that_is_fit_for_nothing_says_what_check_would_fail(audit):
    opening = audit(method="half-sibling").opening
    assert "not shown to be fit for" in opening and "would not pass it. Failed: Direct gender bias" in opening


def test_a_gap_that_stays_large_is_rejected(audit, unfair_texts):
    metrics = audit(data=unfair_texts).metrics
    assert (failed(metrics), metrics["fit_for"]) == ({"tpr_gap"}, None)


def test_the_user_may_accept_a_larger_gap(audit, unfair_texts, config):
    metrics = audit(data=unfair_texts, config=config("gate.max_tpr_gap = 0.9")).metrics
    assert metrics["fit_for"] == "training"


def test_a_limit_on_the_gap_needs_labelled_texts(audit, config):
    with pytest.raises(debiasflow.InputError, match="needs labelled texts"):
        audit(config=config("gate.max_tpr_gap = 0.1"))


def test_training_needs_one_vector_for_each_definitional_pair(glove):
    vectors = debiasflow.debias(glove).vectors.copy()
    vectors[glove.words.index("woman")] += 0.01
    result = debiasflow.check(debiasflow.Embeddings(glove.words, vectors))
    assert (result["uses"], result["attributes"][0]["apart"]) == (["similarity"], [["woman", "man"]])


def test_a_matrix_for_training_warns_unless_the_vectors_are_fit_for_it(debiased):
    with pytest.warns(debiasflow.DataWarning, match="not for training"):
        debiased.matrix_for(["nurse"])


def test_a_method_that_erases_the_label_is_rejected(audit, glove, tmp_path):
    draw = random.Random(0)
    rows = [
        (" ".join([word] * 4 + draw.sample(glove.words[3000:], 4)), word, draw.choice("ab"))
        for word in ("she", "he") * 100
    ]
    pd.DataFrame(rows, columns=["text", "label", "group"]).to_csv(tmp_path / "texts.csv", index=False)
    assert "classifier_learnt" in failed(audit(data=tmp_path / "texts.csv").metrics)


def test_a_default_run_on_the_whole_of_glove_is_fit_to_train_on(reference, bios, tmp_path):
    metrics = read_json(publish(tmp_path, reference / "glove.6B.50d.txt", data=bios))
    assert metrics["uses"] == ["training", "similarity"]
    assert (
        metrics["downstream"]["after"]["tpr_gap"] < 0.08 < 0.24 < metrics["downstream"]["before"]["tpr_gap"]
    )


def test_hard_is_rejected_on_the_biographies(audit, bios):
    metrics, page = audit(method="hard", data=bios)
    assert failed(metrics) == {"tpr_gap_growth", "tpr_gap"}
    assert "use the method blind" in page


def test_the_swap_distance_says_what_hard_does(audit, reference):
    metrics = audit(reference / "glove.6B.50d.txt", method="hard").metrics
    assert metrics["bias"]["swap_distance"] == pytest.approx({"before": 3.7, "after": 17.2}, abs=0.06)


def test_a_version_with_a_limit_on_the_gap_is_reproduced_without_its_texts(unfair_texts, tmp_path):
    publish(tmp_path / "store", data=unfair_texts, gate={"max_tpr_gap": 0.9})
    assert debiasflow.Store(tmp_path / "store").reproduce("glove").identical


def test_other_texts_are_a_change_and_a_copy_is_not(unfair_texts, tmp_path):
    settings = {"store": tmp_path / "store", "gate": {"max_tpr_gap": 0.9}}
    publish(**settings, data=unfair_texts)

    def is_unchanged(content):
        (tmp_path / "copy.csv").write_bytes(content)
        spec = debiasflow.RunSpec(source=EXCERPT, name="glove", data=tmp_path / "copy.csv", **settings)
        return unchanged(download(spec)) is not None

    assert is_unchanged(unfair_texts.read_bytes())
    assert not is_unchanged(unfair_texts.read_bytes() + b"She heals.,nurse,female\n")


def test_the_store_keeps_none_of_the_texts(unfair_texts, tmp_path):
    publish(tmp_path, data=unfair_texts)
    text = pd.read_csv(unfair_texts).text[0].encode()
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert files and not [file for file in files if text in file.read_bytes()]


@pytest.mark.parametrize("how", SPOILT)
def test_check_fails_on_data_that_shows_nothing(debiased, spoilt, how, tmp_path):
    debiased.write(tmp_path / "hard.parquet")
    assert NOTICE in cli("check", tmp_path / "hard.parquet", "--data", spoilt(how), status=1).stdout


@pytest.mark.parametrize("how", ["shuffled labels", "48 texts", "no groups"])
def test_a_run_on_data_that_shows_nothing_publishes_and_earns_no_use(audit, spoilt, how):
    audited = audit(data=spoilt(how))
    assert (audited.metrics["passed"], audited.metrics["uses"]) == (True, [])
    assert outcomes(audited.metrics)["tpr_gap_growth"] == "not measured"
    assert audited.opening.index(NOTICE) < audited.opening.index("Passed.")


def test_a_few_repeated_texts_are_taken_and_give_no_gap(glove):
    rows = [(f"{who} is a {job}", job, who) for job in ("nurse", "lawyer") for who in ("she", "he")]
    [result] = debiasflow.evaluate([glove], pd.DataFrame(rows * 20, columns=["text", "label", "group"]))
    assert (result.tpr_gap, result.learnt) == (None, None)
